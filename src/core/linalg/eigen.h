/* The eigenvalues and eigenvectors of a symmetric float8 matrix. */
#pragma once

/*
 * Sets `values` to the `order` eigenvalues of `matrix` in ascending order, and row i of `matrix` to
 * the unit eigenvector of values[i]. Returns false if the iteration does not converge. Small
 * eigenvalues keep their digits if they are small because of the scaling of rows and columns.
 */
[[nodiscard]] bool compute_eigenvectors(double *matrix, int order, double *values);
