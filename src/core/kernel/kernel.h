/*
 * The inner loops. kernels.c is compiled once per instruction set, and the fastest variant that the
 * CPU supports is selected at run time. The order of each sum's terms does not depend on the number
 * of lanes, so every variant gives bit-identical results.
 */
#pragma once

#include <string.h>

#include "core/base/host.h"
#include "core/kernel/cell_block.h"
#include "core/kernel/gram_view.h"
#include "core/kernel/level_rows.h"
#include "core/kernel/sparse_block.h"

constexpr int MAX_LANES = 8;
constexpr int BLOCK_ROWS = 64;

/* Returns `width` rounded up to a multiple of MAX_LANES. */
static inline size_t get_padded_width(int width) {
    return ((size_t)width + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

constexpr size_t VECTOR_SIZE = MAX_LANES * sizeof(double);

/*
 * Returns `memory` rounded up to a multiple of VECTOR_SIZE, so that no vector access crosses a
 * cache line. The allocation needs VECTOR_SIZE - 1 extra bytes.
 */
static inline double *align_to_vector(void *memory) {
    return (double *)((char *)memory + (-(uintptr_t)memory & (VECTOR_SIZE - 1)));
}

/* Returns the offset of row `i` in a lower triangle whose rows are padded to MAX_LANES. */
static inline size_t get_padded_row_offset(int i) {
    size_t band = (size_t)i / MAX_LANES;
    return MAX_LANES * (band + 1) * (band * MAX_LANES / 2 + (size_t)i % MAX_LANES);
}

/* Buffered rows in row-major order, each zero-padded to `stride`. */
typedef struct RowBlock {
    int row_count;
    bool weighted; /* otherwise every weight is 1 */
    size_t stride;
    double *value;
    double *weight;
    double *low; /* optional low word of each value */
    int column_count;
    /* Scratch arrays of `stride` elements: */
    double *norm;
    double *nonzero_count;
} RowBlock;

/* An array of double-doubles, stored as one array per word. */
typedef struct DdArray {
    double *hi;
    double *lo;
} DdArray;

/* Allocates `count` zeroed elements, as one allocation that starts at `hi`. */
static inline DdArray dd_array_create(size_t count) {
    double *words = NEW(double, 2 * count);
    return (DdArray){words, words + count};
}

/* Returns a view of `array` from index `start`. */
static inline DdArray dd_array_slice(DdArray array, size_t start) {
    return (DdArray){array.hi + start, array.lo + start};
}

/* Returns element `i` of `array`. */
static inline dd dd_array_get(DdArray array, size_t i) {
    return (dd){array.hi[i], array.lo[i]};
}

/* Sets element `i` of `array` to `value`. */
static inline void dd_array_set(DdArray array, size_t i, dd value) {
    array.hi[i] = value.hi;
    array.lo[i] = value.lo;
}

/* Copies `count` elements of `source` to `target`, which may overlap it. */
static inline void dd_array_copy(DdArray target, DdArray source, size_t count) {
    memmove(target.hi, source.hi, count * sizeof(double));
    memmove(target.lo, source.lo, count * sizeof(double));
}

/* Returns a dense row that refers to the first `count` elements of `array`. */
static inline Row view_as_dense_row(DdArray array, int count) {
    return (Row){.entry_count = count, .dense_count = count, .values = array.hi, .low = array.lo};
}

typedef struct KernelTable {
    const char *name;

    /*
     * Adds the products of `block` to `gram`, which must have a compensation word. Returns false,
     * with `gram` unchanged, if a value is not finite or a sum of squares is too large.
     */
    bool (*add_block)(const GramView *gram, const RowBlock *block);
    /*
     * Adds the products that involve the entries in `sparse` of the rows of `block`, which
     * add_block has accepted. They reach `gram` at the latest in flush_sparse_sums.
     */
    void (*add_sparse_block)(const GramView *gram, const RowBlock *block,
                             const SparseBlock *sparse);
    /* Moves all partial sums of `sparse`, which belongs to `block`, to `gram`. */
    void (*flush_sparse_sums)(const GramView *gram, const RowBlock *block,
                              const SparseBlock *sparse);
    /*
     * Adds to `gram` the products of each entry of `row` from index `first` with itself and all
     * earlier entries, times the row's weight and `sign` (1 or -1). `first` must be 0 for a row
     * without sparse entries.
     */
    void (*add_row)(const GramView *gram, const Row *row, int first, double sign);
    /*
     * Adds `sign` (1 or -1) times (`source_hi`, `source_lo`) to `count` elements of (`hi`, `lo`).
     */
    void (*add_sums)(double *hi, double *lo, const double *source_hi, const double *source_lo,
                     size_t count, double sign);
    /*
     * Makes hi + lo of each entry of `gram` the nearest double-double to its three words, without
     * changing their sum. The arrays must be padded to a multiple of MAX_LANES.
     */
    void (*renormalize_sums)(const GramView *gram);

    /*
     * Adds factor·source to `count` elements of `target`. Both arrays must be padded to a multiple
     * of MAX_LANES, and the padding of `target` may change.
     */
    void (*add_multiple)(DdArray target, dd factor, DdArray source, int count);
    /*
     * One step of symmetric Gaussian elimination: eliminates column `pivot` from the later rows of
     * the padded `triangle` of order `row_count`, and stores the negated multipliers in that
     * column. `work` is scratch space for one padded row.
     */
    void (*eliminate_pivot)(DdArray triangle, int row_count, int pivot, DdArray work);
    /* Returns the sum of the entries of `row`, each times coefficients[its column]. */
    dd (*compute_dot_product)(const Row *row, const dd *coefficients);
    /*
     * Sets results[r] to the high word of compute_dot_product for each of the `count` `rows`, which
     * must agree in `dense_count` and in having `low`.
     */
    void (*compute_dot_products)(const Row *rows, int count, const dd *coefficients,
                                 double *results);
    /*
     * Sets `result` to the product of `row` and `matrix`, rounded to doubles. `result` and each row
     * of `matrix` have `output_count` elements, padded to a multiple of MAX_LANES. Row j of
     * `matrix` must be zero before index first_nonzero[j], unless `first_nonzero` is null.
     */
    void (*transform_row)(const Row *row, DdArray matrix, const int *first_nonzero,
                          int output_count, double *result);
    /*
     * Returns the sum over the pairs of entries of `row`, in columns i ≥ j, of their product times
     * entry (i, j) of the padded `triangle`, whose padding must be zero.
     */
    double (*compute_quadratic_form)(const Row *row, DdArray triangle);

    const struct ElementwiseKernels *elementwise;

    /* Applies `operation` to the cells of `block`, for the fixed-effects solver. */
    void (*apply_cells)(const CellBlock *block, CellOperation operation, CellOperands *operands);
    /* Sets shifted->values to the dense form of `rows`, minus `origins`. */
    void (*shift_rows)(const Row *rows, const Quad *origins, const LevelRows *shifted);
    /*
     * Adds each of `rows`, times its weight, to its level of `sums`. Unless `squares` is nullptr,
     * adds the weighted sum of squares of each column to it.
     */
    void (*add_to_levels)(const LevelRows *rows, Quad *sums, Quad *squares);
    /* Subtracts from each of `rows` its level of `effects`. */
    void (*subtract_levels)(const LevelRows *rows, const Quad *effects);
} KernelTable;

/* The selected variant. */
extern const KernelTable *kernels;

/* Returns the dot product of the first `count` elements of `array` and `coefficients`. */
static inline dd dd_array_dot(DdArray array, const dd *coefficients, int count) {
    Row row = view_as_dense_row(array, count);
    return kernels->compute_dot_product(&row, coefficients);
}

typedef enum KernelVariant {
    KERNEL_BEST,
    KERNEL_AVX512,
    KERNEL_AVX2,
    KERNEL_PORTABLE
} KernelVariant;

/* Returns the kernel table for `choice`, or nullptr if this CPU does not support it. */
const KernelTable *get_kernel_table(KernelVariant choice);
