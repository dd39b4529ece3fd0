/*
 * The few BLAS routines that are called directly, on contiguous vectors. They go through the
 * Fortran entry points, since the static CBLAS cannot be linked into a shared library.
 */
#pragma once

#include <stddef.h>

double ddot_(const int *count, const double *x, const int *x_stride, const double *y,
             const int *y_stride);
double dnrm2_(const int *count, const double *x, const int *stride);
void dscal_(const int *count, const double *factor, double *x, const int *stride);
void daxpy_(const int *count, const double *factor, const double *x, const int *x_stride, double *y,
            const int *y_stride);
void dspmv_(const char *uplo, const int *count, const double *alpha, const double *matrix,
            const double *x, const int *x_stride, const double *beta, double *y,
            const int *y_stride, size_t);
void dtpmv_(const char *uplo, const char *transpose, const char *diag, const int *count,
            const double *matrix, double *x, const int *stride, size_t, size_t, size_t);

static const int UNIT_STRIDE = 1;

/* Returns the dot product of `count` elements of `x` and `y`. */
static inline double blas_dot(int count, const double *x, const double *y) {
    return ddot_(&count, x, &UNIT_STRIDE, y, &UNIT_STRIDE);
}

/* Returns the Euclidean norm of `count` elements of `x`. */
static inline double blas_norm(int count, const double *x) {
    return dnrm2_(&count, x, &UNIT_STRIDE);
}

/* Multiplies `count` elements of `x` by `factor`. */
static inline void blas_scale(int count, double factor, double *x) {
    dscal_(&count, &factor, x, &UNIT_STRIDE);
}

/* Adds factor·x to `count` elements of `y`. */
static inline void blas_add_multiple(int count, double factor, const double *x, double *y) {
    daxpy_(&count, &factor, x, &UNIT_STRIDE, y, &UNIT_STRIDE);
}

/* Below, `triangle` is lower and packed by rows, which BLAS reads as upper and by columns. */

/* Sets y = A·x, for the symmetric A of order `count` that is stored in `triangle`. */
static inline void blas_multiply_symmetric(int count, const double *triangle, const double *x,
                                           double *y) {
    dspmv_("U", &count, &(double){1}, triangle, x, &UNIT_STRIDE, &(double){0}, y, &UNIT_STRIDE, 1);
}

/* Multiplies `x` by `triangle`, of order `count`, or by its transpose if `is_transposed`. */
static inline void blas_multiply_triangular(int count, const double *triangle, bool is_transposed,
                                            double *x) {
    dtpmv_("U", is_transposed ? "N" : "T", "N", &count, triangle, x, &UNIT_STRIDE, 1, 1, 1);
}
