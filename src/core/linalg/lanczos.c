#include "core/linalg/lanczos.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "core/base/host.h"
#include "core/linalg/blas.h"
#include "core/linalg/lapack.h"

static void apply_operator(PackedOperator matrix, const double *vector, double *result) {
    int order = matrix.order;
    if (matrix.is_symmetric) {
        blas_multiply_symmetric(order, matrix.triangle, vector, result);
        return;
    }
    memcpy(result, vector, sizeof(double) * (size_t)order);
    blas_multiply_triangular(order, matrix.triangle, false, result);
    blas_multiply_triangular(order, matrix.triangle, true, result);
}

typedef struct RitzValue {
    double value;
    double last_component; /* of its unit eigenvector */
} RitzValue;

/* Returns the largest eigenvalue of a symmetric tridiagonal matrix. */
static RitzValue compute_largest_ritz_value(int order, const double *diagonal,
                                            const double *off_diagonal) {
    constexpr size_t WORK_PER_ROW = 5;
    size_t size = (size_t)order;
    double *diagonal_copy = NEW(double, (4 + WORK_PER_ROW) * size);
    double *off_diagonal_copy = diagonal_copy + size;
    double *values = off_diagonal_copy + size;
    double *vector = values + size;
    lapack_int *integer_work = NEW(lapack_int, (1 + WORK_PER_ROW) * size);
    memcpy(diagonal_copy, diagonal, sizeof(double) * (size_t)order);
    memcpy(off_diagonal_copy, off_diagonal, sizeof(double) * (size_t)order);
    lapack_int eigenvalue_count;
    lapack_int info = LAPACKE_dstevx_work(
        LAPACK_COL_MAJOR, 'V', 'I', order, diagonal_copy, off_diagonal_copy, 0, 0, order, order, 0,
        &eigenvalue_count, values, vector, order, vector + size, integer_work + size, integer_work);
    RitzValue largest = {eigenvalue_count == 1 ? values[0] : NAN,
                         info == 0 ? vector[order - 1] : 1};
    host_free(diagonal_copy);
    host_free(integer_work);
    return largest;
}

/* Two passes of Gram-Schmidt. Returns the projection of `vector` on the last vector of `basis`. */
static double orthogonalize(double *vector, double *const *basis, int count, int order) {
    double last_projection = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = count - 1; i >= 0; i--) {
            double projection = blas_dot(order, basis[i], vector);
            blas_add_multiple(order, -projection, basis[i], vector);
            last_projection += i == count - 1 ? projection : 0;
        }
    }
    return last_projection;
}

/* Iterates until the residual norm, which bounds the error, is below TOLERANCE times the result. */
double lanczos_compute_largest_eigenvalue(PackedOperator matrix) {
    constexpr double TOLERANCE = 1e-11;
    constexpr lapack_int NORMAL_DISTRIBUTION = 3;
    int order = matrix.order;
    assert(order >= 1);
    double **basis = NEW(double *, order);
    double *diagonal = NEW(double, order);
    double *off_diagonal = NEW(double, order);
    double *next = NEW(double, order);
    LAPACKE_dlarnv_work(NORMAL_DISTRIBUTION, (lapack_int[]){1, 2, 3, 5}, order, next);
    double norm = blas_norm(order, next);
    for (int step = 0;; step++) {
        host_check_interrupts();
        blas_scale(order, 1 / norm, next);
        basis[step] = next;
        next = NEW(double, order);
        apply_operator(matrix, basis[step], next);
        diagonal[step] = orthogonalize(next, basis, step + 1, order);
        norm = off_diagonal[step] = blas_norm(order, next);
        if (!isfinite(diagonal[step] + norm))
            return NAN;
        RitzValue largest = compute_largest_ritz_value(step + 1, diagonal, off_diagonal);
        if (step + 1 == order || !(norm * fabs(largest.last_component) > TOLERANCE * largest.value))
            return largest.value;
    }
}
