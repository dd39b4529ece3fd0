/* Library initialization: the settings and the planner and executor hooks. */
#include "pg/support/pg.h"

#include "utils/guc.h"

#include "core/kernel/kernel.h"
#include "pg/support/progress_setting.h"
#include "pg/support/shared_files.h"
#include "scan/executor/whole_row.h"
#include "scan/fused_scan.h"
#include "scan/planner/widening_hooks.h"
#include "scan/rewrite/hook.h"

PG_MODULE_MAGIC;

static int kernel_variant = KERNEL_BEST;

static bool check_kernel(int *variant, void **, GucSource) {
    if (get_kernel_table((KernelVariant)*variant) != nullptr)
        return true;
    GUC_check_errdetail("This CPU does not support that instruction set.");
    return false;
}

static void assign_kernel(int variant, void *) {
    kernels = get_kernel_table((KernelVariant)variant);
}

void _PG_init(void) {
    static const struct config_enum_entry kernel_options[] = {
        {"auto", KERNEL_BEST, false},
        {"avx512", KERNEL_AVX512, false},
        {"avx2", KERNEL_AVX2, false},
        {"portable", KERNEL_PORTABLE, false},
        {},
    };
    DefineCustomEnumVariable("linreg.kernel", "Sets the instruction set of linreg's inner loops.",
                             "Every choice gives the same results.", &kernel_variant, KERNEL_BEST,
                             kernel_options, PGC_USERSET, 0, check_kernel, assign_kernel, nullptr);
    define_progress_setting();
    fused_scan_install();
    install_widening_hook();
    install_row_rewrite();
    install_whole_row_hook();
    install_shared_file_hooks();
    MarkGUCPrefixReserved("linreg");
}
