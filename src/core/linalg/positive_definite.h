/* A test for positive definiteness, inlined for small matrices in inner loops. */
#pragma once

#include <stddef.h>

/*
 * Returns whether the symmetric `matrix` is positive definite, by Cholesky factorization. It has
 * `order` rows that are `stride` elements apart. Reads and overwrites only its upper triangle.
 */
static inline bool is_positive_definite(double *matrix, int order, size_t stride) {
    for (int j = 0; j < order; j++) {
        const double *restrict pivot_row = matrix + (size_t)j * stride;
        if (!(pivot_row[j] > 0))
            return false;
        double reciprocal = 1 / pivot_row[j];
        for (int i = j + 1; i < order; i++) {
            double *restrict row = matrix + (size_t)i * stride;
            double multiplier = pivot_row[i] * reciprocal;
            for (int k = i; k < order; k++)
                row[k] -= multiplier * pivot_row[k];
        }
    }
    return true;
}
