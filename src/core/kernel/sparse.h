/*
 * The products of the sparse entries of a block.
 *
 * The product of an indicator with the dense columns is the dense row itself, so it costs one
 * double-double vector addition. That goes to the column's partial sums, which are contiguous, and
 * are moved to the Gram matrix before their rounding error exceeds that of a dense block. The
 * product of two indicators is a count.
 */
#pragma once

#include "core/kernel/rowwise.h"

/* Returns the partial sums in `sparse` of Gram matrix column `column`, for rows of `block`. */
KERNEL_INLINE double *get_partial_sums(const RowBlock *block, const SparseBlock *sparse,
                                       int column) {
    return sparse->sums + (size_t)(column - block->column_count) * 2 * block->stride;
}

/* Adds `addend` to the LANES sums at `hi` and `lo`. Its low word is ignored unless `has_low`. */
KERNEL_INLINE void add_to_partial_sums(double *hi, double *lo, DdVector addend, bool has_low) {
    DdVector sum = vector_two_sum(vector_load(hi), addend.hi);
    vector_store(hi, sum.hi);
    if (has_low)
        sum.lo += addend.lo;
    vector_store(lo, vector_load(lo) + sum.lo);
}

/* Adds `addend` to entry `index` of `gram`, as add_to_sums does with a compensation word. */
KERNEL_INLINE void add_to_entry(const GramView *gram, size_t index, dd addend) {
    dd hi_sum = two_sum(gram->hi[index], addend.hi);
    dd lo_sum = two_sum(gram->lo[index], addend.lo);
    dd carry = two_sum(lo_sum.hi, hi_sum.lo);
    gram->hi[index] = hi_sum.hi;
    gram->lo[index] = carry.hi;
    gram->compensation[index] += lo_sum.lo + carry.lo;
}

/* As get_triangle_index of `i` and `j`, without a branch, since their order is unpredictable. */
KERNEL_INLINE size_t get_pair_index(int i, int j) {
    uint32_t row = (uint32_t)(i > j ? i : j);
    return row * (row + 1) / 2 + ((uint32_t)(i ^ j) ^ row);
}

/* Moves the partial sums of `column` from `sparse`, which belongs to `block`, to `gram`. */
[[gnu::noinline]] static void flush_sparse_column(const GramView *gram, const RowBlock *block,
                                                  const SparseBlock *sparse, int column) {
    PendingRows *pending = &sparse->pending[column - block->column_count];
    double *hi = get_partial_sums(block, sparse, column);
    double *lo = hi + block->stride;
    if (!pending->has_values)
        add_to_entry(gram, get_triangle_index(column, column),
                     (dd){hi[CONSTANT_COLUMN], lo[CONSTANT_COLUMN]});
    for (int j = 0; j < block->column_count; j += LANES) {
        add_to_sums(gram, get_triangle_size(column) + (size_t)j, block->column_count - j,
                    (DdVector){vector_load(hi + j), vector_load(lo + j)}, true);
        vector_store(hi + j, (Vector){});
        vector_store(lo + j, (Vector){});
    }
    gram->nonzero_count[column] += pending->count;
    pending->count = 0;
}

/* Returns LANES columns from `j` of row `r` of `block`, times its weight if `weighted`. */
KERNEL_INLINE DdVector load_block_row(const RowBlock *block, int r, int j, bool weighted) {
    size_t offset = (size_t)r * block->stride + (size_t)j;
    DdVector x = {vector_load(block->value + offset),
                  block->low != nullptr ? vector_load(block->low + offset) : (Vector){}};
    return weighted ? multiply_by_weight(x, block->weight[r]) : x;
}

/* Counts a row in the partial sums of `column`, and moves them to `gram` when they are full. */
KERNEL_INLINE void count_pending_row(const GramView *gram, const RowBlock *block,
                                     const SparseBlock *sparse, int column, PendingRows *pending) {
    if (__builtin_expect(++pending->count == BLOCK_ROWS, false))
        flush_sparse_column(gram, block, sparse, column);
}

/*
 * Adds each row of `block` to the partial sums of its indicators in `sparse`. Weights and low words
 * are ignored unless `weighted`. If `is_short`, the rows have MAX_LANES columns with their padding.
 */
KERNEL_INLINE void add_indicator_sums(const GramView *gram, const RowBlock *block,
                                      const SparseBlock *sparse, bool weighted, bool is_short) {
    /* Local copies, because a vector store may alias anything behind a pointer. */
    RowBlock rows = *block;
    const SparseBlock entries = *sparse;
    if (is_short)
        rows.stride = MAX_LANES;
    int width = is_short ? MAX_LANES : rows.column_count;
    const int *columns = entries.columns;
    for (int r = 0; r < rows.row_count; r++, columns += entries.width) {
        DdVector short_row[MAX_LANES / LANES];
        for (int j = 0; j < MAX_LANES && is_short; j += LANES)
            short_row[j / LANES] = load_block_row(&rows, r, j, weighted);
        for (int k = 0; k < entries.indicator_count; k++) {
            int column = columns[k];
            double *hi = get_partial_sums(&rows, &entries, column);
            for (int j = 0; j < width; j += LANES)
                add_to_partial_sums(hi + j, hi + rows.stride + j,
                                    is_short ? short_row[j / LANES]
                                             : load_block_row(&rows, r, j, weighted),
                                    weighted);
            count_pending_row(gram, block, sparse, column,
                              &entries.pending[column - rows.column_count]);
        }
    }
}

/* Adds to `gram` the products of the indicators `k` and `l` of `sparse` in the rows of `block`. */
KERNEL_INLINE void add_indicator_pairs(GramView gram, RowBlock block, SparseBlock sparse, int k,
                                       int l, bool has_integer_counts) {
    const int *columns = sparse.columns;
#pragma GCC unroll 2
    for (int r = 0; r < block.row_count; r++, columns += sparse.width) {
        size_t index = get_pair_index(columns[k], columns[l]);
        if (has_integer_counts)
            gram.hi[index] += 1;
        else
            add_to_entry(&gram, index, dd_from_double(block.weight[r]));
    }
}

/* Adds the products of the entries of `sparse` that are not indicators, in row `r` of `block`. */
KERNEL_INLINE void add_sparse_values(const GramView *gram, const RowBlock *block,
                                     const SparseBlock *sparse, int r) {
    const int *columns = sparse->columns + (ptrdiff_t)r * sparse->width;
    const dd *values = sparse->values + (ptrdiff_t)r * sparse->width;
    for (int k = sparse->indicator_count; k < sparse->entry_counts[r]; k++) {
        dd factor = dd_mul_double(values[k], block->weight[r]);
        double *hi = get_partial_sums(block, sparse, columns[k]);
        for (int j = 0; j < block->column_count; j += LANES)
            add_to_partial_sums(
                hi + j, hi + block->stride + j,
                dd_vector_multiply(dd_vector_broadcast(factor), load_block_row(block, r, j, false)),
                true);
        for (int l = 0; l <= k; l++)
            add_to_entry(gram, get_pair_index(columns[k], columns[l]),
                         l < sparse->indicator_count ? factor : dd_mul(factor, values[l]));
        PendingRows *pending = &sparse->pending[columns[k] - block->column_count];
        pending->has_values = true;
        count_pending_row(gram, block, sparse, columns[k], pending);
    }
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static void add_sparse_block(const GramView *gram, const RowBlock *block,
                             const SparseBlock *sparse) {
    assert(gram->compensation != nullptr);
    bool weighted = block->weighted || block->low != nullptr;
    if (block->stride == MAX_LANES && weighted)
        add_indicator_sums(gram, block, sparse, true, true);
    else if (block->stride == MAX_LANES)
        add_indicator_sums(gram, block, sparse, false, true);
    else if (weighted)
        add_indicator_sums(gram, block, sparse, true, false);
    else
        add_indicator_sums(gram, block, sparse, false, false);

    for (int k = 0; k < sparse->indicator_count; k++) {
        for (int l = 0; l < k; l++) {
            if (sparse->has_integer_counts)
                add_indicator_pairs(*gram, *block, *sparse, k, l, true);
            else
                add_indicator_pairs(*gram, *block, *sparse, k, l, false);
        }
    }

    if (sparse->width > sparse->indicator_count)
        for (int r = 0; r < block->row_count; r++)
            add_sparse_values(gram, block, sparse, r);
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static void flush_sparse_sums(const GramView *gram, const RowBlock *block,
                              const SparseBlock *sparse) {
    for (int i = 0; i < sparse->capacity; i++)
        if (sparse->pending[i].count > 0)
            flush_sparse_column(gram, block, sparse, block->column_count + i);
}
