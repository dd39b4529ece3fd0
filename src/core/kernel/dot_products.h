/* Dot products of many rows with one vector. Here the lanes span rows. */
#pragma once

#include "core/kernel/algebra.h"

/* Returns the sums of LANES `rows`, which have the same counts, and have low words if `has_low`. */
KERNEL_INLINE Vector compute_lane_products(const Row *rows, const dd *coefficients, bool has_low) {
    DdVector total = {};
    for (int i = 0; i < rows->entry_count; i++) {
        DdVector a = {};
        DdVector b = {};
        if (i < rows->dense_count) {
            a = dd_vector_broadcast(coefficients[i]);
        } else {
#pragma GCC unroll 8
            for (int lane = 0; lane < LANES; lane++) {
                a.hi[lane] = coefficients[rows[lane].columns[i]].hi;
                a.lo[lane] = coefficients[rows[lane].columns[i]].lo;
            }
        }
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            b.hi[lane] = rows[lane].values[i];
            b.lo[lane] = has_low ? rows[lane].low[i] : 0;
        }
        DdVector product = dd_vector_multiply(a, b);
        DdVector sum = vector_two_sum(total.hi, product.hi);
        total = (DdVector){sum.hi, total.lo + (sum.lo + product.lo)};
    }
    return total.hi + total.lo;
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static void compute_dot_products(const Row *rows, int count, const dd *coefficients,
                                 double *results) {
    for (int r = 0; r < count;) {
        bool is_uniform = r + LANES <= count && rows[r].dense_count < MIN_LONG_ROW_LENGTH;
        for (int lane = 1; lane < LANES && is_uniform; lane++)
            is_uniform = rows[r + lane].entry_count == rows[r].entry_count;
        if (!is_uniform) {
            results[r] = compute_dot_product(&rows[r], coefficients).hi;
            r++;
            continue;
        }
        vector_store(results + r, rows[r].low != nullptr
                                      ? compute_lane_products(rows + r, coefficients, true)
                                      : compute_lane_products(rows + r, coefficients, false));
        r += LANES;
    }
}
