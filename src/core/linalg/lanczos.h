/* The largest eigenvalue of a positive semidefinite float8 matrix, by the Lanczos iteration. */
#pragma once

typedef struct PackedOperator {
    int order;
    bool is_symmetric; /* if true, `triangle` is of the matrix itself; otherwise the T of TᵀT */
    double *triangle;  /* lower, packed row by row */
} PackedOperator;

/*
 * Returns the largest eigenvalue of `matrix`, of order at least 1, with a relative error of at most
 * 1e-11. Returns NaN if a product with `matrix` is not finite.
 */
double lanczos_compute_largest_eigenvalue(PackedOperator matrix);
