#include "core/estimators/constrained/constrained.h"

#include "core/estimators/constrained/multipliers.h"
#include "core/linalg/projection.h"
#include "core/model/standard_errors.h"

/* Returns the norm of the part of a column that determines its coefficient, or 1 if it is 0. */
static double compute_column_norm(const Design *design, int coefficient_index) {
    double norm = design_get_raw_norm(design, coefficient_index);
    if (design->has_intercept && coefficient_index != INTERCEPT_INDEX && norm > 0) {
        double square =
            design_compute_centered_product(design, coefficient_index, coefficient_index).hi;
        if (is_independent(square, design_get_centered_error_bound(design, coefficient_index)))
            norm = sqrt(square);
    }
    return norm > 0 ? norm : 1;
}

Echelon equalities_create(const Design *design) {
    double *units = NEW(double, design->coefficient_count);
    for (int j = 0; j < design->coefficient_count; j++)
        units[j] = 1 / compute_column_norm(design, j);
    return echelon_create(design->coefficient_count, COLLINEAR_TOLERANCE, units);
}

void equalities_add(Echelon *equalities, const Design *design, LinearFunction function,
                    const char *text) {
    const char *unseen_level = function.unseen_level;
    Equation *row = echelon_begin_equation(equalities);
    for (int j = 0; j < design->coefficient_count; j++) {
        dd_array_set(row->coefficients, (size_t)j, dd_array_get(function.factors, (size_t)j));
        if (function.factors.hi[j] != 0 && design->columns[j] == NO_COLUMN)
            unseen_level = design_get_name(design, j);
    }
    row->rhs = dd_neg(function.constant);
    if (unseen_level != nullptr)
        RAISE_ERROR(ERROR_UNKNOWN_NAME,
                    .message =
                        format_string("the statistics have no rows for \"%s\"", unseen_level),
                    .detail = format_string("It is in the constraint %s.", text),
                    .hint = "Check the level against the terms of linreg_ols(stats).");
    if (echelon_add(equalities) == EQUATION_CONTRADICTORY)
        RAISE_ERROR(
            ERROR_INVALID_ARGUMENT,
            .message = format_string(
                "the constraints are infeasible: %s contradicts itself or those before it", text),
            .hint = "Correct that constraint, or leave it out.");
}

static bool has_finite_bound(const Penalty *bounds, int coefficient_index) {
    CoefficientPenalty range = penalty_get_coefficient(bounds, coefficient_index);
    return isfinite(range.lower) || isfinite(range.upper);
}

static Constraints copy_weighted_equalities(const ConstrainedProblem *problem) {
    const Echelon *equalities = problem->equalities;
    size_t width = (size_t)equalities->column_count;
    Constraints constraints = {equalities->row_count,
                               NEW(double, (size_t)equalities->row_count *width)};
    for (int i = 0; i < constraints.count; i++) {
        const Equation *row = &equalities->rows[i];
        for (size_t j = 0; j < width; j++)
            constraints.rows[(size_t)i * width + j] = problem->weights[i] * row->coefficients.hi[j];
    }
    return constraints;
}

/* A dependent variable stays at 0, and is aliased unless a bound holds it there. */
static bool is_aliased(const ActiveSetVariable *variable) {
    return variable->status != VARIABLE_FREE && variable->value.hi == 0 && variable->lower < 0 &&
           variable->upper > 0;
}

/* Sets the coefficients of `model`, and returns the number that are not at a bound. */
static int store_estimates(const ConstrainedProblem *problem, Model *model) {
    const Design *design = model->design;
    int free_count = 0;
    for (int j = design->has_intercept ? 0 : 1; j < design->coefficient_count; j++) {
        const ActiveSetVariable *variable = &problem->set.variables[j];
        if (is_aliased(variable) || design->columns[j] == NO_COLUMN) {
            model->status = get_worse_status(model->status, FIT_COLLINEAR);
            continue;
        }
        model->coefficient_status[j] = COEFFICIENT_ESTIMATED;
        model->coef[j] = problem->coef[j].hi == 0 ? dd_from_double(0) : problem->coef[j];
        if (!isfinite(problem->coef[j].hi + problem->coef[j].lo))
            model->status = FIT_OUT_OF_RANGE;
        free_count += variable->status == VARIABLE_FREE;
    }
    return free_count;
}

/* Sets the loss of `model`, and returns the status that its residuals imply. */
static FitStatus store_residual(Model *model, int free_count) {
    const Design *design = model->design;
    int response_index = design->coefficient_count;
    ErrorBound bound = design_get_error_bound(design, design->columns[response_index]);
    for (int j = 0; j < design->coefficient_count; j++) {
        ErrorBound column = design_get_error_bound(design, design->columns[j]);
        error_bound_add(&bound, model->coef[j].hi, &column);
    }
    double rss = design_compute_rss(design, model->coef).hi;
    if (!isfinite(rss))
        return FIT_OUT_OF_RANGE;
    double total = design_compute_total_square(design, response_index).hi;
    bool is_constant = total <= squared(design_get_centering_error(design, response_index));
    ResidualKind kind = classify_residual(rss, is_constant ? INFINITY : total, bound);
    model->loss = kind == RESIDUAL_ZERO ? 0 : rss;
    if (kind == RESIDUAL_UNRESOLVED)
        return FIT_PRECISION_LOST;
    if (design_get_residual_df(design, free_count - model->constraints.count) <= 0)
        return FIT_NO_RESIDUAL_DF;
    return is_constant ? FIT_CONSTANT_RESPONSE : FIT_OK;
}

/* In whitened coordinates, the covariance is σ² times the projection onto the free directions. */
static FitStatus store_covariance(Model *model) {
    const Constraints *constraints = &model->constraints;
    int width = model->design->coefficient_count;
    int rank = model_get_rank(model);
    if (constraints->count > rank)
        return FIT_PRECISION_LOST;
    double *whitened = NEW(double, (size_t)constraints->count *(size_t)rank);
    for (int i = 0; i < constraints->count; i++) {
        host_check_interrupts();
        const double *row = constraints->rows + (size_t)i * (size_t)width;
        DdArray sum = dd_array_create(get_padded_width(rank));
        for (int j = 0; j < width; j++)
            if (row[j] != 0 && model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
                model_add_whitened_coefficient(model, j, dd_from_double(row[j]), sum);
        memcpy(whitened + (size_t)i * (size_t)rank, sum.hi, (size_t)rank * sizeof(double));
        host_free(sum.hi);
    }
    double variance = squared(model_get_sigma(model));
    model->covariance = compute_complement_projection(whitened, constraints->count, rank);
    for (size_t k = 0; k < (size_t)rank * (size_t)rank; k++)
        model->covariance[k] *= variance;
    return FIT_OK;
}

Model *constrained_fit(const Design *design, const Echelon *equalities, const Penalty *bounds) {
    bool has_bounds = false;
    for (int j = 1; j < design->coefficient_count; j++)
        has_bounds |= has_finite_bound(bounds, j);
    Model *model = model_create(design, has_bounds ? METHOD_BOUNDED : METHOD_CONSTRAINED,
                                design_check_status(design));
    model->covariance_type = has_bounds ? COVARIANCE_NONE : COVARIANCE_CONSTRAINED;
    if (!model_has_estimates(model))
        return model;

    ConstrainedProblem problem = constrained_problem_create(design, equalities, bounds);
    if (has_bounds && equalities->row_count > 0 && !constrained_problem_make_feasible(&problem))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = "the constraints are infeasible: no coefficients between lower and "
                               "upper satisfy them",
                    .hint = "Widen the bounds, or change the constraints.");
    model->constraints = copy_weighted_equalities(&problem);
    model->status = constrained_problem_solve(&problem);
    int free_count = model_has_estimates(model) ? store_estimates(&problem, model) : 0;
    if (model_has_estimates(model))
        model->status = get_worse_status(model->status, store_residual(model, free_count));
    if (!has_bounds && get_status_info(model->status)->allows_covariance)
        model->status = get_worse_status(model->status, store_covariance(model));
    if (!model_has_estimates(model)) {
        model_discard_estimates(model, model->status);
        model->constraints = (Constraints){};
    }
    return model;
}
