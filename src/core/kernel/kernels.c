/* One variant of the kernels. The Makefile compiles this file once per instruction set. */
#include "core/kernel/algebra.h"
#include "core/kernel/block.h"
#include "core/kernel/cells.h"
#include "core/kernel/dot_products.h"
#include "core/kernel/elementwise_loops.h"
#include "core/kernel/levels.h"
#include "core/kernel/rowwise.h"
#include "core/kernel/sparse.h"

#define CONCATENATE(prefix, variant) prefix##variant
#define TABLE_SYMBOL(variant) CONCATENATE(kernels_, variant)
#define STRINGIFY(variant) #variant
#define VARIANT_NAME(variant) STRINGIFY(variant)

extern const KernelTable TABLE_SYMBOL(KERNEL_VARIANT);

const KernelTable TABLE_SYMBOL(KERNEL_VARIANT) = {
    .name = VARIANT_NAME(KERNEL_VARIANT),
    .add_block = add_block,
    .add_sparse_block = add_sparse_block,
    .flush_sparse_sums = flush_sparse_sums,
    .add_row = add_row,
    .add_sums = add_sums,
    .renormalize_sums = renormalize_sums,
    .add_multiple = add_multiple,
    .eliminate_pivot = eliminate_pivot,
    .compute_dot_product = compute_dot_product,
    .compute_dot_products = compute_dot_products,
    .transform_row = transform_row,
    .compute_quadratic_form = compute_quadratic_form,
    .elementwise = &ELEMENTWISE_KERNELS,
    .apply_cells = apply_cells,
    .shift_rows = shift_rows,
    .add_to_levels = add_to_levels,
    .subtract_levels = subtract_levels,
};
