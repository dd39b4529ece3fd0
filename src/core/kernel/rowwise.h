/* Updates of a Gram matrix by one row, or by another Gram matrix. */
#pragma once

#include <assert.h>

#include "core/kernel/kernel.h"
#include "core/kernel/simd.h"

/*
 * Adds the first `lane_count` lanes of `addend` to the entries of `gram` from `offset`. If
 * `has_compensation`, only the third word of each entry is rounded.
 */
KERNEL_INLINE void add_to_sums(const GramView *gram, size_t offset, int lane_count, DdVector addend,
                               bool has_compensation) {
    DdVector sum = {vector_load_partial(gram->hi + offset, lane_count),
                    vector_load_partial(gram->lo + offset, lane_count)};
    if (has_compensation) {
        DdVector hi_sum = vector_two_sum(sum.hi, addend.hi);
        DdVector lo_sum = vector_two_sum(sum.lo, addend.lo);
        DdVector carry = vector_two_sum(lo_sum.hi, hi_sum.lo);
        sum = (DdVector){hi_sum.hi, carry.hi};
        vector_store_partial(gram->compensation + offset, lane_count,
                             vector_load_partial(gram->compensation + offset, lane_count) +
                                 (lo_sum.lo + carry.lo));
    } else {
        sum = dd_vector_normalize(dd_vector_add(sum, addend));
    }
    vector_store_partial(gram->hi + offset, lane_count, sum.hi);
    vector_store_partial(gram->lo + offset, lane_count, sum.lo);
}

/* Loads min(count, LANES) entries of `row` from index `start`, and zeroes the other lanes. */
KERNEL_INLINE DdVector load_entries(const Row *row, int start, int count) {
    return (DdVector){vector_load_partial(row->values + start, count),
                      row->low != nullptr ? vector_load_partial(row->low + start, count)
                                          : (Vector){}};
}

/* Returns x·weight, not normalized. */
KERNEL_INLINE DdVector multiply_by_weight(DdVector x, double weight) {
    return dd_vector_multiply(x, (DdVector){vector_broadcast(weight), {}});
}

/* Applies vector_permute with `indexes` to both words of the two `halves`. */
KERNEL_INLINE DdVector dd_vector_permute(const DdVector halves[2], const int64_t *indexes) {
    return (DdVector){vector_permute(halves[0].hi, halves[1].hi, indexes),
                      vector_permute(halves[0].lo, halves[1].lo, indexes)};
}

constexpr int MAX_SHORT_ROW_LENGTH = LANES < MAX_LANES ? 2 * LANES : LANES;

/*
 * Adds `sign` times the products of a dense `row` that fits in registers to `gram`, in whole
 * vectors of the packed triangle. `has_compensation` is as for add_to_sums.
 */
KERNEL_INLINE void add_short_row(const GramView *gram, const Row *row, double sign,
                                 bool has_compensation) {
    static const int64_t row_indexes[40] = {0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 5, 5, 5,
                                            5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7, 7, 7, 7, 7, 7, 7, 7};
    static const int64_t column_indexes[40] = {0, 0, 1, 0, 1, 2, 0, 1, 2, 3, 0, 1,
                                               2, 3, 4, 0, 1, 2, 3, 4, 5, 0, 1, 2,
                                               3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 7};
    int entry_count = row->entry_count;
    DdVector x[2] = {};
    DdVector weighted[2] = {};
    Vector nonzero[2] = {};
#pragma GCC unroll 2
    for (int offset = 0; offset < MAX_SHORT_ROW_LENGTH && offset < entry_count; offset += LANES) {
        int vector_index = offset / LANES;
        x[vector_index] = load_entries(row, offset, entry_count - offset);
        weighted[vector_index] = multiply_by_weight(x[vector_index], sign * row->weight);
        nonzero[vector_index] =
            vector_load_partial(gram->nonzero_count + offset, entry_count - offset) +
            vector_apply_mask(x[vector_index].hi != 0, vector_broadcast(sign));
    }
    int product_count = (int)get_triangle_size(entry_count);
#pragma GCC unroll 9
    for (int offset = 0;
         offset < (int)get_triangle_size(MAX_SHORT_ROW_LENGTH) && offset < product_count;
         offset += LANES) {
        DdVector a = dd_vector_permute(weighted, row_indexes + offset);
        DdVector b = dd_vector_permute(x, column_indexes + offset);
        add_to_sums(gram, (size_t)offset, product_count - offset, dd_vector_multiply(a, b),
                    has_compensation);
    }
#pragma GCC unroll 2
    for (int offset = 0; offset < MAX_SHORT_ROW_LENGTH && offset < entry_count; offset += LANES)
        vector_store_partial(gram->nonzero_count + offset, entry_count - offset,
                             nonzero[offset / LANES]);
}

/* add_row for constant `has_compensation`, which must say whether `gram` has a third word. */
KERNEL_INLINE void add_row_specialized(const GramView *gram, const Row *row, int first, double sign,
                                       bool has_compensation) {
    if (row->entry_count <= MAX_SHORT_ROW_LENGTH && row->entry_count == row->dense_count) {
        add_short_row(gram, row, sign, has_compensation);
        return;
    }
    for (int i = first; i < row->entry_count; i++) {
        if (row->values[i] == 0)
            continue;
        int column = row_get_column(row, i);
        gram->nonzero_count[column] += sign;
        DdVector a =
            multiply_by_weight(dd_vector_broadcast(row_get_entry(row, i)), sign * row->weight);
        int dense_count = i < row->dense_count ? i + 1 : row->dense_count;
        for (int j = 0; j < dense_count; j += LANES)
            add_to_sums(gram, get_triangle_size(column) + (size_t)j, dense_count - j,
                        dd_vector_multiply(a, load_entries(row, j, dense_count - j)),
                        has_compensation);
        for (int j = dense_count; j <= i; j++)
            add_to_sums(gram, get_triangle_index(column, row->columns[j]), 1,
                        dd_vector_multiply(a, dd_vector_broadcast(row_get_entry(row, j))),
                        has_compensation);
    }
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static void add_row(const GramView *gram, const Row *row, int first, double sign) {
    assert(first == 0 || row->dense_count < row->entry_count);
    if (gram->compensation != nullptr)
        add_row_specialized(gram, row, first, sign, true);
    else
        add_row_specialized(gram, row, first, sign, false);
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static void add_sums(double *hi, double *lo, const double *source_hi, const double *source_lo,
                     size_t count, double sign) {
#pragma GCC ivdep
    for (size_t i = 0; i < count; i++) {
        dd sum = dd_add((dd){hi[i], lo[i]}, (dd){sign * source_hi[i], sign * source_lo[i]});
        hi[i] = sum.hi;
        lo[i] = sum.lo;
    }
}

/* Renormalizes `gram` in two passes, because the first two words may have cancelled. */
static void renormalize_sums(const GramView *gram) {
    assert(gram->compensation != nullptr);
    for (size_t offset = 0; offset < get_triangle_size(gram->column_count); offset += LANES) {
        DdVector upper =
            vector_two_sum(vector_load(gram->hi + offset), vector_load(gram->lo + offset));
        DdVector lower = vector_two_sum(upper.lo, vector_load(gram->compensation + offset));
        upper = vector_two_sum(upper.hi, lower.hi);
        lower = vector_two_sum(upper.lo, lower.lo);
        vector_store(gram->hi + offset, upper.hi);
        vector_store(gram->lo + offset, lower.hi);
        vector_store(gram->compensation + offset, lower.lo);
    }
}
