#include "core/linalg/ldl.h"

#include <assert.h>

#include "core/base/host.h"
#include "core/linalg/diagonal_block.h"

/* A coefficient is set to 0 if it contributes at most this fraction of the residual's bound. */
constexpr double NEGLIGIBLE_CONTRIBUTION = 1.0 / 16;

/* The allocation holds the struct, the triangle with one more row of scratch space, and `rows`. */
LdlFactorization *ldl_allocate(const void *owner, int predictor_count, int response_count) {
    int row_count = predictor_count + response_count;
    size_t entry_count = get_padded_row_offset(row_count) + get_padded_width(row_count);
    LdlFactorization *factor = host_alloc_in_context_of(
        owner, sizeof(LdlFactorization) + VECTOR_SIZE + 2 * entry_count * sizeof(double) +
                   (size_t)row_count * sizeof(LdlRow));
    double *words = align_to_vector(factor + 1);
    *factor = (LdlFactorization){.predictor_count = predictor_count,
                                 .row_count = row_count,
                                 .triangle = {words, words + entry_count},
                                 .rows = (LdlRow *)(words + 2 * entry_count)};
    return factor;
}

static void clear_entry(LdlFactorization *factor, int i, int j) {
    dd_array_set(factor->triangle, get_padded_row_offset(i) + (size_t)j, dd_from_double(0));
}

ErrorBound ldl_get_error_bound(const LdlFactorization *factor, int i, int step_count) {
    assert(step_count <= i && i < factor->row_count);
    const double *combination = ldl_get_row(factor, i).hi;
    ErrorBound bound = factor->rows[i].error;
    for (int j = 0; j < step_count; j++)
        error_bound_add(&bound, combination[j], &factor->rows[j].error);
    return bound;
}

/*
 * Sets `precision_lost` if the merging error in `bound` leaves fewer than 10 digits of an
 * independent `rss`. For a dependent one, sets it if `rss` is significantly negative, or if the
 * merging error could conceal a residual norm of over 128 times the rounding error.
 */
static void check_merging_error(LdlFactorization *factor, double rss, ErrorBound bound) {
    constexpr double MAX_MERGING_RATIO = 128;
    constexpr double REQUIRED_ACCURACY = 1e10;
    if (is_independent(rss, bound))
        factor->precision_lost |=
            bound.merging > 4 * bound.rounding && squared(bound.merging) * REQUIRED_ACCURACY > rss;
    else
        factor->precision_lost |= !(rss >= -16 * error_bound_get_square(bound)) ||
                                  bound.merging > MAX_MERGING_RATIO * bound.rounding;
}

/* Returns whether row `i` passes the rank test after `step_count` steps. Checks its precision. */
static bool run_rank_test(LdlFactorization *factor, int i, int step_count) {
    ErrorBound bound = ldl_get_error_bound(factor, i, step_count);
    double rss = ldl_get_entry(factor, i, i).hi;
    check_merging_error(factor, rss, bound);
    return is_independent(rss, bound);
}

/*
 * Sets the total of each response after `step_count` centering steps. The row of a constant
 * response is cleared, so that its slopes are exactly 0.
 */
static void compute_response_totals(LdlFactorization *factor, int step_count) {
    for (int i = factor->predictor_count; i < factor->row_count; i++) {
        if (!run_rank_test(factor, i, step_count))
            for (int j = step_count; j <= i; j++)
                clear_entry(factor, i, j);
        factor->rows[i].total_sum_of_squares = ldl_get_entry(factor, i, i);
    }
}

/*
 * Classifies the residual of the response in row `i`. In a perfect fit the standard errors are 0,
 * so coefficients within rounding error of 0 are cleared; they would otherwise appear significant.
 */
static void finalize_response(LdlFactorization *factor, int i, bool is_saturated) {
    LdlRow *row = &factor->rows[i];
    ErrorBound bound = ldl_get_error_bound(factor, i, factor->predictor_count);
    double rss = ldl_get_entry(factor, i, i).hi;
    bound.rounding = COLLINEAR_TOLERANCE * bound.norm;
    check_merging_error(factor, rss, bound);
    factor->precision_lost |= is_saturated && is_independent(rss, bound);
    ResidualKind kind = is_saturated || row->total_sum_of_squares.hi == 0
                            ? RESIDUAL_ZERO
                            : classify_residual(rss, row->total_sum_of_squares.hi, bound);
    row->is_unresolved = kind == RESIDUAL_UNRESOLVED;
    row->is_independent = kind != RESIDUAL_ZERO && rss > 0;
    if (row->is_independent)
        return;
    clear_entry(factor, i, i);
    for (int j = 0; j < factor->predictor_count && kind == RESIDUAL_ZERO; j++)
        if (fabs(ldl_get_entry(factor, i, j).hi) * factor->rows[j].error.norm <=
            NEGLIGIBLE_CONTRIBUTION * bound.rounding)
            clear_entry(factor, i, j);
}

/* Decides by `pivoting` whether the finished row `j` is independent, and returns that. */
static bool select_pivot(LdlFactorization *factor, int j, Pivoting pivoting) {
    host_check_interrupts();
    LdlRow *row = &factor->rows[j];
    double pivot = ldl_get_entry(factor, j, j).hi;
    row->is_independent = pivoting == KEEP_ALL ? pivot > 0 : run_rank_test(factor, j, j);
    if (row->is_independent) {
        row->inverse_sqrt_pivot = 1 / sqrt(pivot);
        factor->rank++;
    }
    return row->is_independent;
}

/* Runs the steps for the pivots of `block`. */
[[gnu::noinline]] static void factorize_block(LdlFactorization *factor, const DiagonalBlock *block,
                                              Pivoting pivoting) {
    for (int j = 0; j < block->start; j++)
        block->is_excluded[j] = !factor->rows[j].is_independent;
    /* The row of a constant response has exact zeros, which must stay. */
    for (int i = factor->predictor_count; i < factor->row_count; i++)
        block->is_excluded[i] = factor->rows[i].total_sum_of_squares.hi == 0;
    for (int j = block->start; j < block->end; j++) {
        diagonal_block_regress(block, j);
        if (select_pivot(factor, j, pivoting))
            diagonal_block_eliminate(block, j);
    }
    diagonal_block_finish(block);
}

void ldl_factorize(LdlFactorization *factor, Pivoting pivoting, bool is_first_constant,
                   int64_t max_rank) {
    assert(factor->rank == 0);
    assert(!is_first_constant || factor->predictor_count > 0);
    DdArray work = ldl_get_row(factor, factor->row_count);
    DiagonalBlock block = diagonal_block_create(factor->triangle, factor->row_count,
                                                is_first_constant, factor->predictor_count);
    if (!is_first_constant)
        compute_response_totals(factor, 0);
    for (int j = 0; j < factor->predictor_count; j++) {
        if (j == block.start && j < block.end) {
            factorize_block(factor, &block, pivoting);
            j = block.end - 1;
        } else if (select_pivot(factor, j, pivoting)) {
            kernels->eliminate_pivot(factor->triangle, factor->row_count, j, work);
        } else {
            for (int i = j + 1; i < factor->row_count; i++)
                clear_entry(factor, i, j);
        }
        if (j == 0 && is_first_constant)
            compute_response_totals(factor, 1);
    }
    factor->precision_lost |= factor->rank > max_rank;
    for (int i = factor->predictor_count; i < factor->row_count; i++)
        finalize_response(factor, i, factor->rank >= max_rank);
}

dd ldl_solve_lower(const LdlFactorization *factor, dd *vector) {
    dd quadratic_form = {};
    for (int i = factor->predictor_count - 1; i >= 0; i--) {
        if (!factor->rows[i].is_independent) {
            vector[i] = dd_from_double(0);
            continue;
        }
        vector[i] = dd_add(vector[i], dd_array_dot(ldl_get_row(factor, i), vector, i));
        quadratic_form = dd_add(quadratic_form,
                                dd_mul(vector[i], dd_div(vector[i], ldl_get_entry(factor, i, i))));
    }
    return quadratic_form;
}

/* Returns L⁻ᵀ·D⁻¹·vector, for a `vector` from ldl_solve_lower. */
static DdArray solve_upper(const LdlFactorization *factor, const dd *vector) {
    DdArray solution = dd_array_create(get_padded_width(factor->predictor_count));
    /* In ascending order, because add_multiple also changes the padding after element i - 1. */
    for (int i = 0; i < factor->predictor_count; i++) {
        dd multiplier =
            vector[i].hi == 0 ? dd_from_double(0) : dd_div(vector[i], ldl_get_entry(factor, i, i));
        if (multiplier.hi != 0)
            kernels->add_multiple(solution, multiplier, ldl_get_row(factor, i), i);
        dd_array_set(solution, (size_t)i, multiplier);
    }
    return solution;
}

/* A product with the explicit L⁻¹ is not backward stable: its error grows with the condition. */
LinearDependency ldl_regress_column(const LdlFactorization *factor, const LdlRow *column,
                                    dd *products, dd square, const LinearDependency *initial) {
    constexpr double MAX_SOLUTION_ERROR = 0x1p-25; /* relative to the norm of the bound */
    host_check_interrupts();
    double rss = dd_sub(square, ldl_solve_lower(factor, products)).hi;
    DdArray coefficients = solve_upper(factor, products);
    for (size_t i = 0; i < (size_t)factor->predictor_count && initial != nullptr; i++)
        dd_array_set(
            coefficients, i,
            dd_add(dd_array_get(coefficients, i), dd_scale(dd_array_get(initial->coefficients, i),
                                                           column->scale / factor->rows[i].scale)));
    ErrorBound bound = column->error;
    for (int i = 0; i < factor->predictor_count; i++)
        error_bound_add(&bound, coefficients.hi[i], &factor->rows[i].error);
    for (size_t i = 0; i < (size_t)factor->predictor_count; i++) {
        const LdlRow *row = &factor->rows[i];
        bool is_negligible = fabs(coefficients.hi[i]) * row->error.norm <=
                             NEGLIGIBLE_CONTRIBUTION * COLLINEAR_TOLERANCE * bound.norm;
        dd_array_set(coefficients, i,
                     is_negligible
                         ? dd_from_double(0)
                         : dd_scale(dd_array_get(coefficients, i), row->scale / column->scale));
    }
    return (LinearDependency){.coefficients = coefficients,
                              .error = error_bound_scale(bound, 1 / column->scale),
                              .is_dependent = !is_independent(rss, bound),
                              .needs_refinement =
                                  is_independent(fabs(rss), bound) &&
                                  fabs(rss) < squared(MAX_SOLUTION_ERROR * bound.norm)};
}
