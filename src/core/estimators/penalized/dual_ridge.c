/*
 * The low-rank factor of the bordered matrix gives G = L·Lᵀ and c = L·z: its columns are rows of
 * data with the same cross products. With D = diag(dⱼ), as in Hastie and Tibshirani (2004),
 *
 *     u = (G + λD)⁻¹·c = D⁻¹·L·(K + λI)⁻¹·z,    K = Lᵀ·D⁻¹·L,
 *
 * and the order of K is the rank.
 */
#include "core/estimators/penalized/dual_ridge.h"

#include <string.h>

#include "core/linalg/shifted_solver.h"

struct DualRidge {
    int variable_count;
    const LowRankFactor *factor;
    dd *inverse_penalties;
    double min_lambda;
    ShiftedSolver *solver;
    /* Scratch arrays: */
    dd *dual_solution;
    DdArray sum;
    dd *solution;
};

/* Returns K, with padded rows. */
static DdArray compute_kernel_matrix(const DualRidge *ridge) {
    int rank = ridge->factor->rank;
    size_t stride = get_padded_width(rank);
    DdArray matrix = dd_array_create((size_t)rank * stride);
    DdArray row = dd_array_create(stride);
    for (int j = 0; j < ridge->variable_count; j++) {
        host_check_interrupts();
        for (int k = 0; k < rank; k++)
            dd_array_set(row, (size_t)k,
                         dd_array_get(low_rank_get_column(ridge->factor, k), (size_t)j));
        for (int k = 0; k < rank; k++)
            if (row.hi[k] != 0)
                kernels->add_multiple(
                    dd_array_slice(matrix, (size_t)k * stride),
                    dd_mul(dd_array_get(row, (size_t)k), ridge->inverse_penalties[j]), row, k + 1);
    }
    for (size_t i = 0; i < (size_t)rank; i++)
        for (size_t j = 0; j < i; j++)
            dd_array_set(matrix, j * stride + i, dd_array_get(matrix, i * stride + j));
    return matrix;
}

DualRidge *dual_ridge_create(ImplicitMatrix products, const double *scales, int max_rank,
                             const double *penalties) {
    /* With a smaller λ·dⱼ, the remainder of the factorization could affect a float8 result. */
    constexpr double MIN_L2 = 0x1p-30;
    const LowRankFactor *factor = low_rank_factor_create(products, scales, max_rank);
    if (factor == nullptr || factor->rank == 0)
        return nullptr;
    int variable_count = products.order - 1;
    DualRidge *ridge = NEW(DualRidge, 1);
    *ridge = (DualRidge){.variable_count = variable_count,
                         .factor = factor,
                         .inverse_penalties = NEW(dd, variable_count),
                         .dual_solution = NEW(dd, factor->rank),
                         .sum = dd_array_create(get_padded_width(variable_count)),
                         .solution = NEW(dd, variable_count)};
    for (int j = 0; j < variable_count; j++) {
        ridge->inverse_penalties[j] = dd_div(dd_from_double(1), dd_from_double(penalties[j]));
        ridge->min_lambda = fmax(ridge->min_lambda, MIN_L2 / penalties[j]);
    }
    DdArray response = dd_array_create((size_t)factor->rank); /* z */
    for (int k = 0; k < factor->rank; k++)
        dd_array_set(response, (size_t)k,
                     dd_array_get(low_rank_get_column(factor, k), (size_t)variable_count));
    ridge->solver = shifted_solver_create(compute_kernel_matrix(ridge), response, factor->rank);
    ridge->min_lambda = fmax(ridge->min_lambda, shifted_solver_get_min_shift(ridge->solver));
    return ridge;
}

double dual_ridge_get_min_lambda(const DualRidge *ridge) {
    return ridge->min_lambda;
}

const dd *dual_ridge_solve(DualRidge *ridge, double lambda) {
    /* A value that changes the gradient by less than this is the rounding error of a zero. */
    constexpr double NEGLIGIBLE_GRADIENT = 0x1p-68;
    if (!shifted_solver_solve(ridge->solver, lambda, ridge->dual_solution))
        return nullptr;
    memset(ridge->sum.hi, 0, 2 * get_padded_width(ridge->variable_count) * sizeof(double));
    for (int k = 0; k < ridge->factor->rank; k++)
        kernels->add_multiple(ridge->sum, ridge->dual_solution[k],
                              low_rank_get_column(ridge->factor, k), ridge->variable_count);
    for (int j = 0; j < ridge->variable_count; j++) {
        dd value = dd_mul(dd_array_get(ridge->sum, (size_t)j), ridge->inverse_penalties[j]);
        double gradient_change = fabs(value.hi) * (1 + lambda / ridge->inverse_penalties[j].hi);
        ridge->solution[j] = gradient_change <= NEGLIGIBLE_GRADIENT ? dd_from_double(0) : value;
    }
    return ridge->solution;
}
