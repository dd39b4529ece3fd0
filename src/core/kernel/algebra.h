/* Double-double vector operations for factorization and prediction. */
#pragma once

#include <assert.h>

#include "core/kernel/kernel.h"
#include "core/kernel/simd.h"

/* Loads LANES elements of `array`, starting at `offset`. */
KERNEL_INLINE DdVector dd_vector_load(DdArray array, size_t offset) {
    return (DdVector){vector_load(array.hi + offset), vector_load(array.lo + offset)};
}

/* Stores `value` to LANES elements of `array`, starting at `offset`. */
KERNEL_INLINE void dd_vector_store(DdArray array, size_t offset, DdVector value) {
    vector_store(array.hi + offset, value.hi);
    vector_store(array.lo + offset, value.lo);
}

/*
 * Returns `value` with the lane of index `lane` taken from `source`. This is done in registers,
 * because a vector load after a scalar store defeats store forwarding.
 */
KERNEL_INLINE DdVector dd_vector_replace_lane(DdVector value, int lane, DdVector source) {
    return (DdVector){vector_replace_lane(value.hi, lane, source.hi),
                      vector_replace_lane(value.lo, lane, source.lo)};
}

/* Returns target + factor·source, normalized. */
KERNEL_INLINE DdVector dd_vector_add_multiple(DdVector target, DdVector factor, DdVector source) {
    return dd_vector_normalize(dd_vector_add(target, dd_vector_multiply(factor, source)));
}

/* Adds factor·source to `target` at indexes `start` to `end` - 1, rounded up to whole vectors. */
KERNEL_INLINE void add_multiple_in_range(DdArray target, DdVector factor, DdArray source,
                                         size_t start, size_t end) {
    for (size_t j = start; j < end; j += LANES)
        dd_vector_store(
            target, j,
            dd_vector_add_multiple(dd_vector_load(target, j), factor, dd_vector_load(source, j)));
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static void add_multiple(DdArray target, dd factor, DdArray source, int count) {
    add_multiple_in_range(target, dd_vector_broadcast(factor), source, 0, (size_t)count);
}

/* Returns -a/b. `negated_reciprocal` is -1/b.hi, so that many quotients share one division. */
KERNEL_INLINE DdVector compute_negated_quotient(DdVector a, DdVector b, Vector negated_reciprocal) {
    Vector quotient = a.hi * negated_reciprocal;
    Vector remainder = vector_fma(quotient, b.hi, a.hi) + vector_fma(quotient, b.lo, a.lo);
    return dd_vector_normalize((DdVector){quotient, remainder * negated_reciprocal});
}

/*
 * Copies row `pivot` of the symmetric matrix stored in `triangle`, of order `row_count`, to `work`.
 * The entries after the diagonal are read from column `pivot`.
 */
KERNEL_INLINE void gather_pivot_row(DdArray triangle, int row_count, int pivot, DdArray work) {
    size_t offset = get_padded_row_offset(pivot);
    DdArray pivot_row = dd_array_slice(triangle, offset);
    offset += (size_t)pivot;
    for (int j = 0; j < row_count; j += LANES) {
        DdVector entries = j <= pivot ? dd_vector_load(pivot_row, (size_t)j) : (DdVector){};
        for (int i = j > pivot ? j : pivot + 1; i < j + LANES && i < row_count; i++) {
            offset += get_padded_width(i);
            entries = dd_vector_replace_lane(entries, i - j,
                                             dd_vector_broadcast(dd_array_get(triangle, offset)));
        }
        dd_vector_store(work, (size_t)j, entries);
    }
}

/* Implements the kernel table's elimination step; see kernel.h. */
static void eliminate_pivot(DdArray triangle, int row_count, int pivot, DdArray work) {
    assert(pivot >= 0 && pivot < row_count);
    DdArray row = dd_array_slice(triangle, get_padded_row_offset(pivot));
    dd diagonal = dd_array_get(row, (size_t)pivot);
    Vector negated_reciprocal = vector_broadcast(-1 / diagonal.hi);
    gather_pivot_row(triangle, row_count, pivot, work);
    size_t pivot_vector_start = (size_t)pivot / LANES * LANES;
    size_t pivot_vector_end = pivot_vector_start + LANES;
    for (int i = pivot + 1; i < row_count; i++) {
        row = dd_array_slice(row, get_padded_width(i));
        if (row.hi[pivot] == 0)
            continue;
        DdVector factor =
            compute_negated_quotient(dd_vector_broadcast(dd_array_get(row, (size_t)pivot)),
                                     dd_vector_broadcast(diagonal), negated_reciprocal);
        add_multiple_in_range(row, factor, work, 0, pivot_vector_start);
        DdVector pivot_vector =
            dd_vector_add_multiple(dd_vector_load(row, pivot_vector_start), factor,
                                   dd_vector_load(work, pivot_vector_start));
        dd_vector_store(
            row, pivot_vector_start,
            dd_vector_replace_lane(pivot_vector, pivot - (int)pivot_vector_start, factor));
        add_multiple_in_range(row, factor, work, pivot_vector_end, (size_t)i + 1);
    }
}

/* Returns total + a·b, not normalized. */
KERNEL_INLINE dd add_product(dd total, dd a, dd b) {
    dd product = two_product(a.hi, b.hi);
    product.lo = fma(a.lo, b.hi, fma(a.hi, b.lo, product.lo));
    return dd_accumulate(total, product);
}

/* Returns total + `factor` times entry `i` of `row`, not normalized. `has_low` is of `row`. */
KERNEL_INLINE dd add_entry_product(dd total, dd factor, const Row *row, int i, bool has_low) {
    if (has_low)
        return add_product(total, factor, (dd){row->values[i], row->low[i]});
    dd product = two_product(factor.hi, row->values[i]);
    return dd_accumulate(total, (dd){product.hi, fma(factor.lo, row->values[i], product.lo)});
}

/* From this many dense entries, a dot product is summed in MAX_LANES interleaved parts. */
constexpr int MIN_LONG_ROW_LENGTH = 4 * MAX_LANES;

/* Loads LANES elements of `source`, whose words are interleaved. */
KERNEL_INLINE DdVector dd_vector_load_interleaved(const dd *source) {
    static const int64_t even_indexes[] = {0, 2, 4, 6, 8, 10, 12, 14};
    static const int64_t odd_indexes[] = {1, 3, 5, 7, 9, 11, 13, 15};
    Vector first = vector_load((const double *)source);
    Vector second = vector_load((const double *)source + LANES);
    return (DdVector){vector_permute(first, second, even_indexes),
                      vector_permute(first, second, odd_indexes)};
}

/* Returns the sum of the first `count` dense products, a multiple of MAX_LANES, not normalized. */
KERNEL_INLINE dd sum_dense_products(const Row *row, const dd *coefficients, int count,
                                    bool has_low) {
    DdVector parts[MAX_LANES / LANES] = {};
    for (int start = 0; start < count; start += MAX_LANES) {
#pragma GCC unroll 4
        for (int k = 0; k < MAX_LANES / LANES; k++) {
            int i = start + k * LANES;
            DdVector factor = dd_vector_load_interleaved(coefficients + i);
            Vector entry = vector_load(row->values + i);
            Vector product = factor.hi * entry;
            Vector error = vector_fma(factor.lo, entry, vector_fma(factor.hi, entry, -product));
            if (has_low)
                error = vector_fma(factor.hi, vector_load(row->low + i), error);
            DdVector sum = vector_two_sum(parts[k].hi, product);
            parts[k] = (DdVector){sum.hi, parts[k].lo + (sum.lo + error)};
        }
    }
    dd total = {};
#pragma GCC unroll 8
    for (int k = 0; k < MAX_LANES; k++)
        total = dd_accumulate(total,
                              (dd){parts[k / LANES].hi[k % LANES], parts[k / LANES].lo[k % LANES]});
    return total;
}

/* compute_dot_product for constant `has_low` and `is_long`, which are of `row`. */
KERNEL_INLINE dd compute_dot_product_specialized(const Row *row, const dd *coefficients,
                                                 bool has_low, bool is_long) {
    int i = is_long ? row->dense_count / MAX_LANES * MAX_LANES : 0;
    dd total = is_long ? sum_dense_products(row, coefficients, i, has_low) : (dd){};
    for (; i < row->dense_count; i++)
        total = add_entry_product(total, coefficients[i], row, i, has_low);
    for (; i < row->dense_count + row->indicator_count; i++)
        total = dd_accumulate(total, coefficients[row->columns[i]]);
    for (; i < row->entry_count; i++)
        total = add_entry_product(total, coefficients[row->columns[i]], row, i, has_low);
    return two_sum(total.hi, total.lo);
}

/* Not inlined, so that a short row pays for no vector state. */
[[gnu::noinline]] static dd compute_long_dot_product(const Row *row, const dd *coefficients) {
    return row->low != nullptr ? compute_dot_product_specialized(row, coefficients, true, true)
                               : compute_dot_product_specialized(row, coefficients, false, true);
}

/* Implements the kernel table's dot product; see kernel.h. */
static dd compute_dot_product(const Row *row, const dd *coefficients) {
    if (row->dense_count >= MIN_LONG_ROW_LENGTH)
        return compute_long_dot_product(row, coefficients);
    return row->low != nullptr ? compute_dot_product_specialized(row, coefficients, true, false)
                               : compute_dot_product_specialized(row, coefficients, false, false);
}

/* Returns total + entry `i` of `row` times `factor`, not normalized. `has_low` is of `row`. */
KERNEL_INLINE DdVector add_entry_multiple(DdVector total, const Row *row, int i, DdVector factor,
                                          bool has_low) {
    Vector entry = vector_broadcast(row->values[i]);
    Vector product = entry * factor.hi;
    Vector error = vector_fma(entry, factor.lo, vector_fma(entry, factor.hi, -product));
    if (has_low)
        error = vector_fma(vector_broadcast(row->low[i]), factor.hi, error);
    return dd_vector_add(total, (DdVector){product, error});
}

/* Returns the product of `row` and the first LANES columns of `matrix`, whose rows have `stride`.
 */
KERNEL_INLINE Vector multiply_row(const Row *row, DdArray matrix, size_t stride, bool has_low) {
    DdVector total = {};
    int i = 0;
    for (; i < row->dense_count; i++)
        total =
            add_entry_multiple(total, row, i, dd_vector_load(matrix, (size_t)i * stride), has_low);
    for (; i < row->dense_count + row->indicator_count; i++)
        total = dd_vector_add(total, dd_vector_load(matrix, (size_t)row->columns[i] * stride));
    for (; i < row->entry_count; i++)
        total = add_entry_multiple(
            total, row, i, dd_vector_load(matrix, (size_t)row->columns[i] * stride), has_low);
    return total.hi + total.lo;
}

/* Implements the kernel table's row-matrix product; see kernel.h. */
static void transform_row(const Row *row, DdArray matrix, const int *first_nonzero,
                          int output_count, double *result) {
    size_t stride = get_padded_width(output_count);
    for (int k = 0; k < output_count; k += LANES) {
        DdArray columns = dd_array_slice(matrix, (size_t)k);
        if (first_nonzero == nullptr) {
            vector_store(result + k, row->low != nullptr
                                         ? multiply_row(row, columns, stride, true)
                                         : multiply_row(row, columns, stride, false));
            continue;
        }
        DdVector total = {};
        for (int i = 0; i < row->entry_count; i++) {
            int column = row_get_column(row, i);
            if (first_nonzero[column] < k + LANES)
                total = add_entry_multiple(total, row, i,
                                           dd_vector_load(columns, (size_t)column * stride),
                                           row->low != nullptr);
        }
        vector_store(result + k, total.hi + total.lo);
    }
}

/* Returns the entry of the padded `triangle` for the columns `a` and `b`. */
KERNEL_INLINE dd get_symmetric_entry(DdArray triangle, int a, int b) {
    return dd_array_get(triangle, get_padded_row_offset(a > b ? a : b) + (size_t)(a > b ? b : a));
}

/* Returns the terms of the quadratic form of `row` and `triangle` that have a dense entry. */
KERNEL_INLINE dd sum_dense_terms(const Row *row, DdArray triangle, bool has_low) {
    dd total = {};
    for (int j = 0; j < row->dense_count; j += LANES) {
        DdArray columns = dd_array_slice(triangle, (size_t)j);
        DdVector sums = {};
        int i = j;
        for (; i < row->dense_count; i++)
            sums = add_entry_multiple(sums, row, i,
                                      dd_vector_load(columns, get_padded_row_offset(i)), has_low);
        for (; i < row->dense_count + row->indicator_count; i++)
            sums = dd_vector_add(sums,
                                 dd_vector_load(columns, get_padded_row_offset(row->columns[i])));
        for (; i < row->entry_count; i++)
            sums = add_entry_multiple(
                sums, row, i, dd_vector_load(columns, get_padded_row_offset(row->columns[i])),
                has_low);
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES && j + lane < row->dense_count; lane++)
            total = add_entry_product(total, (dd){sums.hi[lane], sums.lo[lane]}, row, j + lane,
                                      has_low);
    }
    return total;
}

/* Implements the kernel table's quadratic form; see kernel.h. */
static double compute_quadratic_form(const Row *row, DdArray triangle) {
    dd total = row->low != nullptr ? sum_dense_terms(row, triangle, true)
                                   : sum_dense_terms(row, triangle, false);
    const int *columns = row->columns;
    int i = row->dense_count;
    for (; i < row->dense_count + row->indicator_count; i++)
        for (int j = row->dense_count; j <= i; j++)
            total = dd_accumulate(total, get_symmetric_entry(triangle, columns[i], columns[j]));
    for (; i < row->entry_count; i++) {
        dd sum = {};
        for (int j = row->dense_count; j <= i; j++)
            sum = add_product(sum, get_symmetric_entry(triangle, columns[i], columns[j]),
                              row_get_entry(row, j));
        total = add_product(total, sum, row_get_entry(row, i));
    }
    return dd_round(total);
}
