#include "core/linalg/eigen.h"

#include <math.h>

#include "core/base/host.h"
#include "core/linalg/lapack.h"

/* Sets `permutation` to the 1-based rows of `matrix`, by descending magnitude of their diagonal. */
static void sort_diagonal(const double *matrix, int order, lapack_int *permutation) {
    size_t step = (size_t)order + 1;
    for (int row = 0; row < order; row++) {
        double magnitude = fabs(matrix[(size_t)row * step]);
        int i = row;
        for (; i > 0 && fabs(matrix[(size_t)(permutation[i - 1] - 1) * step]) < magnitude; i--)
            permutation[i] = permutation[i - 1];
        permutation[i] = row + 1;
    }
}

/*
 * The reduction of a graded matrix from its lower triangle is accurate if its large entries are at
 * the top left (Wilkinson, "The Algebraic Eigenvalue Problem"), so the rows are sorted first.
 */
bool compute_eigenvectors(double *matrix, int order, double *values) {
    constexpr int BLOCK_SIZE = 32;
    if (order == 0)
        return true;
    int work_length = (BLOCK_SIZE + 2) * order;
    double *work = NEW(double, work_length);
    lapack_int *permutation = NEW(lapack_int, order);
    sort_diagonal(matrix, order, permutation);
    for (size_t j = 0; j < (size_t)order; j++)
        for (size_t i = 0; i < j; i++)
            matrix[j * (size_t)order + i] = matrix[i * (size_t)order + j];
    LAPACKE_dlapmr_work(LAPACK_COL_MAJOR, true, order, order, matrix, order, permutation);
    LAPACKE_dlapmt_work(LAPACK_COL_MAJOR, true, order, order, matrix, order, permutation);
    bool is_converged = LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', order, matrix, order, values,
                                           work, work_length) == 0;
    LAPACKE_dlapmr_work(LAPACK_COL_MAJOR, false, order, order, matrix, order, permutation);
    host_free(permutation);
    host_free(work);
    return is_converged;
}
