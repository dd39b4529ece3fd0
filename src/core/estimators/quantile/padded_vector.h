/* Operations on arrays of doubles that are zero-padded to whole vectors, such as whitened rows. */
#pragma once

#include "core/kernel/simd.h"

/* Returns the sum of the lanes of `vector`. */
static inline double vector_sum_lanes(Vector vector) {
    double total = vector[0];
    for (int lane = 1; lane < LANES; lane++)
        total += vector[lane];
    return total;
}

/* Returns the dot product of `a` and `b`, which have `count` elements before the padding. */
static inline double padded_dot_product(const double *a, const double *b, int count) {
    Vector sums = {};
    for (int i = 0; i < count; i += LANES)
        sums += vector_load(a + i) * vector_load(b + i);
    return vector_sum_lanes(sums);
}
