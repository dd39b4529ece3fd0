/* Uses of the Cholesky factorization of a symmetric float8 matrix in column-major order. */
#pragma once

/*
 * Returns vectorᵀ·matrix⁻¹·vector. Reads and overwrites the lower triangle of `matrix`, whose
 * stride is its `order` (at least 1). Returns NaN if any entry of `matrix` is not finite, or if a
 * pivot of the diagonally pivoted factorization is at most `min_pivot`.
 */
double dense_cholesky_compute_quadratic_form(double *matrix, const double *vector, int order,
                                             double min_pivot);

/*
 * Replaces `vector` by matrix⁻¹·vector. `matrix` is as above. Returns false, with `vector`
 * undefined, if a pivot of the factorization is at most `min_pivot`.
 */
[[nodiscard]] bool dense_cholesky_solve(double *matrix, double *vector, int order,
                                        double min_pivot);

/*
 * Replaces `inner` by outer⁻¹·inner·outer⁻¹. Both are symmetric matrices of `order` columns that
 * are `stride` elements apart, and only their upper triangles are read. Overwrites `outer`.
 * Returns false, with `inner` unchanged, if `outer` is not positive definite.
 */
[[nodiscard]] bool dense_cholesky_solve_both_sides(double *outer, double *inner, int order,
                                                   int stride);
