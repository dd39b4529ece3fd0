#include "core/linalg/dense_cholesky.h"

#include <assert.h>
#include <math.h>

#include "core/base/host.h"
#include "core/linalg/blas.h"
#include "core/linalg/lapack.h"

double dense_cholesky_compute_quadratic_form(double *matrix, const double *vector, int order,
                                             double min_pivot) {
    assert(order >= 1);
    for (size_t i = 0; i < (size_t)order * (size_t)order; i++)
        if (!isfinite(matrix[i]))
            return NAN;
    lapack_int *permutation = NEW(lapack_int, order);
    double *work = NEW(double, 2 * order);
    lapack_int rank;
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', order, matrix, order, permutation, &rank, min_pivot,
                        work);
    /* dpstrf does not compare its first pivot with the tolerance. */
    if (rank < order || matrix[0] * matrix[0] <= min_pivot)
        return NAN;
    for (int i = 0; i < order; i++)
        work[i] = vector[permutation[i] - 1];
    LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', 'N', 'N', order, 1, matrix, order, work, order);
    return blas_dot(order, work, work);
}

bool dense_cholesky_solve(double *matrix, double *vector, int order, double min_pivot) {
    if (order == 0)
        return true;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', order, matrix, order) != 0)
        return false;
    for (int i = 0; i < order; i++)
        if (!(matrix[i * order + i] * matrix[i * order + i] > min_pivot))
            return false;
    return LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', order, 1, matrix, order, vector, order) == 0;
}

/* With `keep_upper`, copies the upper triangle to the lower one instead of exchanging the two. */
static void transpose_matrix(double *matrix, size_t order, size_t stride, bool keep_upper) {
    for (size_t j = 0; j < order; j++)
        for (size_t i = 0; i < j; i++) {
            double lower = matrix[i * stride + j];
            matrix[i * stride + j] = matrix[j * stride + i];
            if (!keep_upper)
                matrix[j * stride + i] = lower;
        }
}

bool dense_cholesky_solve_both_sides(double *outer, double *inner, int order, int stride) {
    assert(order <= stride);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', order, outer, stride) != 0)
        return false;
    for (int side = 0; side < 2; side++) {
        transpose_matrix(inner, (size_t)order, (size_t)stride, side == 0);
        /* One column per call, since interrupts are checked only between BLAS calls. */
        for (size_t j = 0; j < (size_t)order; j++)
            LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', order, 1, outer, stride,
                                inner + j * (size_t)stride, stride);
    }
    return true;
}
