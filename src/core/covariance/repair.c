#include "core/covariance/repair.h"

#include <string.h>

#include "core/base/host.h"
#include "core/linalg/blas.h"
#include "core/linalg/eigen.h"
#include "core/linalg/gauss_jordan.h"
#include "core/model/standard_errors.h"

/* Whitening keeps the signs of the eigenvalues, and makes them independent of the units. */
static bool has_negative_eigenvalue(Model *model, int rank) {
    size_t size = (size_t)rank * (size_t)rank;
    double *matrix = memcpy(NEW(double, size), model->covariance, size * sizeof(double));
    double *values = NEW(double, rank);
    bool is_negative = compute_eigenvectors(matrix, rank, values) &&
                       values[0] < -NEGLIGIBLE_VARIANCE * model_get_variance_scale(model);
    host_free(matrix);
    return is_negative;
}

/*
 * Returns C, whose rows are the whitened reported coefficients, so their covariance is C·M·Cᵀ. A
 * common power of two, which does not change the repair, keeps that product in range.
 */
static PaddedMatrix whiten_coefficients(Model *model, int rank) {
    size_t entry_count = (size_t)rank * get_padded_width(rank);
    PaddedMatrix matrix = {dd_array_create(entry_count), rank, rank};
    for (int j = 0, i = 0; j < model->design->coefficient_count; j++)
        if (model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            model_add_whitened_coefficient(model, j, dd_from_double(1),
                                           padded_matrix_get_row(matrix, i++));
    double maximum = 0;
    for (size_t i = 0; i < entry_count; i++)
        maximum = fmax(maximum, fabs(matrix.entries.hi[i]));
    double scale = ldexp(ldl_compute_scale(model_get_variance_scale(model)), -ilogb(maximum));
    for (size_t i = 0; i < entry_count; i++)
        dd_array_set(matrix.entries, i, dd_scale(dd_array_get(matrix.entries, i), scale));
    return matrix;
}

/* Sets `product` to `matrix` times `vector`. */
static void multiply_vector(PaddedMatrix matrix, const double *vector, double *product) {
    host_check_interrupts();
    for (int i = 0; i < matrix.row_count; i++) {
        DdArray entries = padded_matrix_get_row(matrix, i);
        dd sum = {};
        for (int k = 0; k < matrix.column_count; k++)
            sum = dd_add(sum, dd_mul_double(dd_array_get(entries, (size_t)k), vector[k]));
        product[i] = sum.hi;
    }
}

/* Replaces each row of `rows` by its product with `matrix`, and transposes the result. */
static double *multiply_and_transpose(PaddedMatrix matrix, const double *rows) {
    int order = matrix.row_count;
    double *result = NEW(double, order *order);
    double *product = NEW(double, order);
    for (int i = 0; i < order; i++) {
        multiply_vector(matrix, rows + (ptrdiff_t)i * order, product);
        for (int k = 0; k < order; k++)
            result[k * order + i] = product[k];
    }
    return result;
}

/* Adding |λ|·u·uᵀ to C·M·Cᵀ is adding |λ|·v·vᵀ to M, for v = C⁻¹·u. */
bool model_repair_covariance(Model *model) {
    int rank = model_get_ldl(model)->rank;
    if (rank == 0 || !has_negative_eigenvalue(model, rank))
        return false;
    PaddedMatrix coefficients = whiten_coefficients(model, rank);
    double *vectors = multiply_and_transpose(
        coefficients, multiply_and_transpose(coefficients, model->covariance));
    double *values = NEW(double, rank);
    if (!compute_eigenvectors(vectors, rank, values)) {
        model_discard_estimates(model, FIT_NOT_CONVERGED);
        return false;
    }
    gauss_jordan_invert(coefficients);
    double *direction = NEW(double, rank);
    for (int i = 0; i < rank && values[i] < 0; i++) {
        multiply_vector(coefficients, vectors + (ptrdiff_t)i * rank, direction);
        for (int k = 0; k < rank; k++)
            blas_add_multiple(rank, -values[i] * direction[k], direction,
                              model->covariance + (ptrdiff_t)k * rank);
    }
    return true;
}
