#include "core/kernel/kernel.h"

extern const KernelTable kernels_portable;
extern const KernelTable kernels_avx2;
extern const KernelTable kernels_avx512;

const KernelTable *kernels = &kernels_portable;

const KernelTable *get_kernel_table(KernelVariant choice) {
    bool is_automatic = choice == KERNEL_BEST;
#ifdef __x86_64__
    if ((is_automatic || choice == KERNEL_AVX512) && __builtin_cpu_supports("x86-64-v4"))
        return &kernels_avx512;
    if ((is_automatic || choice == KERNEL_AVX2) && __builtin_cpu_supports("x86-64-v3"))
        return &kernels_avx2;
#endif
    return is_automatic || choice == KERNEL_PORTABLE ? &kernels_portable : nullptr;
}
