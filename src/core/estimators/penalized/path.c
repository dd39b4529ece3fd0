/*
 * Centering eliminates the intercept, and each column is multiplied by a power of two that brings
 * its norm near 1. So the solver is independent of offsets and units, and bounds stay exact.
 */
#include "core/estimators/penalized/path.h"

#include <float.h>

#include "core/base/host.h"
#include "core/estimators/ols/ols.h"
#include "core/estimators/penalized/active_set.h"
#include "core/estimators/penalized/dual_ridge.h"

/* An l1 that exceeds every gradient, and whose sums and products do not overflow. */
constexpr double MAX_L1 = 0x1p500;
/* Bounds lambda, a penalty and its reciprocal so that the dual method stays in range. */
constexpr double MAX_DUAL_PENALTY = 0x1p200;

typedef struct PathColumn {
    dd mean;              /* 0 without an intercept */
    bool is_constant;     /* to within the rounding of the inputs */
    int exponent;         /* of the power of two that the column is multiplied by */
    double scale;         /* 2^exponent */
    double square;        /* the scaled sum of squares about the mean */
    double factor;        /* penalty factor; 0 if the lower and upper bounds are equal */
    double penalty_scale; /* √W·sⱼ, times `scale` */
    double lower;         /* bounds of the solver's variable */
    double upper;
    ErrorBound error; /* of the centered, unscaled column */
} PathColumn;

struct RegularizationPath {
    const Design *design;
    Penalty penalty;
    FitStatus status;
    bool has_bounds;
    PathColumn *columns;   /* by coefficient index, then the response */
    double gradient_scale; /* the response's scale times √W */
    int variable_count;    /* variable j of a solver is coefficient j + 1 */
    bool is_prepared;
    /* Each solver exists only if a lambda needs it: */
    ActiveSet set;
    DualRidge *dual;
};

/* As design_compute_centered_product, but with the precomputed means. */
static dd compute_centered_product(const RegularizationPath *path, int a, int b) {
    dd mean_product =
        dd_mul(path->columns[a].mean, design_get_product(path->design, b, INTERCEPT_INDEX));
    return dd_sub(design_get_product(path->design, a, b), mean_product);
}

static void initialize_column(const RegularizationPath *path, int coefficient_index) {
    const Design *design = path->design;
    PathColumn *column = &path->columns[coefficient_index];
    if (design->has_intercept)
        column->mean = dd_div(design_get_product(design, coefficient_index, INTERCEPT_INDEX),
                              design_get_weight_sum(design));
    double square = compute_centered_product(path, coefficient_index, coefficient_index).hi;
    column->error = design_get_centered_error_bound(design, coefficient_index);
    column->is_constant = !is_independent(square, column->error);
    frexp(column->is_constant ? design_get_raw_norm(design, coefficient_index) : sqrt(square),
          &column->exponent);
    column->exponent = 1 - column->exponent;
    column->scale = ldexp(1, column->exponent);
    column->square = column->is_constant ? 0 : square * column->scale * column->scale;
}

/* Returns e such that the coefficient is the solver's variable times 2^e. */
static int get_coefficient_exponent(const RegularizationPath *path, int coefficient_index) {
    return path->columns[coefficient_index].exponent -
           path->columns[path->design->coefficient_count].exponent;
}

static void initialize_variable(RegularizationPath *path, int coefficient_index) {
    PathColumn *column = &path->columns[coefficient_index];
    CoefficientPenalty coefficient_penalty =
        penalty_get_coefficient(&path->penalty, coefficient_index);
    if (isinf(coefficient_penalty.factor))
        coefficient_penalty.lower = coefficient_penalty.upper =
            fmin(fmax(0, coefficient_penalty.lower), coefficient_penalty.upper);
    path->has_bounds |= isfinite(coefficient_penalty.lower) || isfinite(coefficient_penalty.upper);
    column->factor =
        coefficient_penalty.lower == coefficient_penalty.upper ? 0 : coefficient_penalty.factor;
    column->penalty_scale = path->penalty.standardize
                                ? sqrt(column->square)
                                : sqrt(design_get_weight_sum(path->design).hi) * column->scale;
    int exponent = get_coefficient_exponent(path, coefficient_index);
    column->lower = ldexp(coefficient_penalty.lower, -exponent);
    column->upper = ldexp(coefficient_penalty.upper, -exponent);
}

/* Returns the scaled, centered product of variables `i` and `j`. The response follows the last. */
static dd compute_scaled_product(const void *context, int i, int j) {
    const RegularizationPath *path = context;
    int later = (i > j ? i : j) + 1;
    int earlier = (i > j ? j : i) + 1;
    const PathColumn *a = &path->columns[later];
    const PathColumn *b = &path->columns[earlier];
    if (a->is_constant || b->is_constant)
        return dd_from_double(0);
    return dd_scale(dd_scale(compute_centered_product(path, later, earlier), a->scale), b->scale);
}

static void ensure_active_set(RegularizationPath *path) {
    if (path->set.variables != nullptr)
        return;
    int variable_count = path->variable_count;
    path->set = active_set_create(variable_count);
    for (int j = 0; j < variable_count; j++) {
        const PathColumn *column = &path->columns[j + 1];
        path->set.variables[j] = (ActiveSetVariable){
            .lower = column->lower,
            .upper = column->upper,
            .input_error_bound = error_bound_scale(column->error, column->scale)};
    }
    for (int i = 0; i <= variable_count; i++) {
        host_check_interrupts();
        for (int j = 0; j <= i && j < variable_count; j++) {
            dd product = compute_scaled_product(path, i, j);
            dd_array_set(active_set_get_row(&path->set, i), (size_t)j, product);
            if (i < variable_count)
                dd_array_set(active_set_get_row(&path->set, j), (size_t)i, product);
        }
    }
}

/* Returns the upper bound that the row count puts on the rank of the centered columns. */
static int64_t get_max_rank(const RegularizationPath *path) {
    return design_get_max_rank(path->design) - path->design->has_intercept;
}

/* Returns nullptr if a variable is not penalized, or its penalty is out of range. */
static DualRidge *create_dual_ridge(const RegularizationPath *path) {
    double *scales = NEW(double, path->variable_count + 1);
    double *penalties = NEW(double, path->variable_count);
    for (int j = 0; j <= path->variable_count; j++) {
        const PathColumn *column = &path->columns[j + 1];
        scales[j] = squared(design_get_raw_norm(path->design, j + 1) * column->scale);
        if (j == path->variable_count)
            break;
        penalties[j] = column->factor * (column->is_constant ? 1 : squared(column->penalty_scale));
        if (!(penalties[j] > 1 / MAX_DUAL_PENALTY && penalties[j] < MAX_DUAL_PENALTY))
            return nullptr;
    }
    return dual_ridge_create(
        (ImplicitMatrix){path->variable_count + 1, path, compute_scaled_product}, scales,
        (int)get_max_rank(path), penalties);
}

static bool prefers_dual(const RegularizationPath *path, int lambda_count) {
    double rank = (double)get_max_rank(path);
    double order = path->variable_count;
    /* The active set needs up to one Cholesky factorization of all variables for each lambda. */
    return path->penalty.l1_ratio == 0 && !path->has_bounds && rank < order &&
           squared(rank) * (order + rank) < lambda_count * pow(order, 3) / 6;
}

static bool uses_dual(const RegularizationPath *path, double lambda) {
    return path->dual != nullptr && lambda < MAX_DUAL_PENALTY &&
           lambda >= dual_ridge_get_min_lambda(path->dual);
}

void path_prepare(RegularizationPath *path, DoubleArray lambdas) {
    if (path->status != FIT_OK)
        return;
    if (!path->is_prepared && prefers_dual(path, lambdas.count))
        path->dual = create_dual_ridge(path);
    path->is_prepared = true;
    for (int i = 0; i < lambdas.count; i++)
        if (!uses_dual(path, lambdas.values[i]))
            ensure_active_set(path);
}

RegularizationPath *path_create(const Design *design, const Penalty *penalty) {
    design = get_design_for_method(design, METHOD_ELASTIC_NET);
    RegularizationPath *path = NEW(RegularizationPath, 1);
    path->design = design;
    path->penalty = *penalty;
    path->status = design_check_status(design);
    if (path->status != FIT_OK)
        return path;
    path->columns = NEW(PathColumn, design->coefficient_count + 1);
    path->variable_count = design->coefficient_count - 1;
    for (int coefficient_index = 1; coefficient_index <= design->coefficient_count;
         coefficient_index++)
        initialize_column(path, coefficient_index);
    for (int coefficient_index = 1; coefficient_index < design->coefficient_count;
         coefficient_index++)
        initialize_variable(path, coefficient_index);
    path->gradient_scale =
        sqrt(design_get_weight_sum(design).hi) * path->columns[design->coefficient_count].scale;
    return path;
}

static FitStatus solve_for_lambda(RegularizationPath *path, double lambda) {
    /* Without a penalty, coefficients can be aliased, which only a cold start detects. */
    path->set.can_warm_start &= lambda > 0;
    double l1_ratio = path->penalty.l1_ratio;
    for (int j = 0; j < path->variable_count; j++) {
        const PathColumn *column = &path->columns[j + 1];
        ActiveSetVariable *variable = &path->set.variables[j];
        double strength = column->is_constant ? 0 : lambda * column->factor;
        double l1 =
            l1_ratio == 0 ? 0 : strength * l1_ratio * path->gradient_scale * column->penalty_scale;
        variable->l1 = fmin(l1, MAX_L1);
        variable->l2 = l1_ratio == 1 ? 0
                                     : strength * (1 - l1_ratio) * column->penalty_scale *
                                           column->penalty_scale;
        if (!isfinite(variable->l2))
            return FIT_OUT_OF_RANGE;
    }
    return active_set_solve(&path->set);
}

/* Takes the variables from `dual_solution`, or from the active set if that is nullptr. */
static void store_estimates(const RegularizationPath *path, double lambda, const dd *dual_solution,
                            Model *model) {
    const Design *design = path->design;
    const PathColumn *response = &path->columns[design->coefficient_count];
    dd intercept = response->mean;
    int unpenalized_count = design->has_intercept;
    bool is_in_range = true;
    for (int coefficient_index = 1; coefficient_index < design->coefficient_count;
         coefficient_index++) {
        const ActiveSetVariable *variable =
            dual_solution != nullptr
                ? &(ActiveSetVariable){.value = dual_solution[coefficient_index - 1]}
                : &path->set.variables[coefficient_index - 1];
        bool is_penalized = lambda > 0 && path->columns[coefficient_index].factor > 0;
        if (!is_penalized && variable->status == VARIABLE_ALIASED) {
            model->status = FIT_COLLINEAR;
            continue;
        }
        model->coefficient_status[coefficient_index] = COEFFICIENT_ESTIMATED;
        unpenalized_count += !is_penalized && variable->status == VARIABLE_FREE;
        if (variable->value.hi == 0)
            continue;
        int exponent = get_coefficient_exponent(path, coefficient_index);
        dd coef = {ldexp(variable->value.hi, exponent), ldexp(variable->value.lo, exponent)};
        is_in_range &= isnormal(coef.hi) != 0;
        model->coef[coefficient_index] = coef;
        intercept = dd_sub(intercept, dd_mul(coef, path->columns[coefficient_index].mean));
    }
    if (design->has_intercept) {
        model->coefficient_status[INTERCEPT_INDEX] = COEFFICIENT_ESTIMATED;
        model->coef[INTERCEPT_INDEX] = intercept.hi == 0 ? dd_from_double(0) : intercept;
    }

    if (!is_in_range || !isfinite(intercept.hi + intercept.lo))
        model_discard_estimates(model, FIT_OUT_OF_RANGE);
    else if (design_get_residual_df(design, unpenalized_count) <= 0)
        model->status = FIT_NO_RESIDUAL_DF;
    else if (response->is_constant)
        model->status = FIT_CONSTANT_RESPONSE;
}

static Method get_method_for_ratio(double l1_ratio) {
    if (l1_ratio == 0)
        return METHOD_RIDGE;
    return l1_ratio == 1 ? METHOD_LASSO : METHOD_ELASTIC_NET;
}

Model *path_fit(RegularizationPath *path, double lambda) {
    Method method = get_method_for_ratio(path->penalty.l1_ratio);
    Model *model;
    if (path->status == FIT_OK && lambda == 0 && !path->has_bounds) {
        model = ols_fit(path->design, nullptr);
        model->method = method;
        model->covariance_type = COVARIANCE_NONE;
    } else {
        path_prepare(path, (DoubleArray){1, &lambda});
        FitStatus status = path->status;
        const dd *dual_solution = nullptr;
        if (status == FIT_OK && uses_dual(path, lambda)) {
            dual_solution = dual_ridge_solve(path->dual, lambda);
            status = dual_solution != nullptr ? FIT_OK : FIT_NOT_CONVERGED;
        } else if (status == FIT_OK) {
            status = solve_for_lambda(path, lambda);
        }
        model = model_create(path->design, method, status);
        if (status == FIT_OK)
            store_estimates(path, lambda, dual_solution, model);
    }
    model->lambda = lambda;
    model->l1_ratio = path->penalty.l1_ratio;
    return model;
}

static bool is_shrinkable(const PathColumn *column) {
    return column->factor > 0 && !column->is_constant;
}

/* Returns the smallest lambda at which the lasso shrinks every penalized coefficient fully. */
static double compute_max_lambda(RegularizationPath *path) {
    ensure_active_set(path);
    for (int j = 0; j < path->variable_count; j++) {
        path->set.variables[j].l1 = is_shrinkable(&path->columns[j + 1]) ? MAX_L1 : 0;
        path->set.variables[j].l2 = 0;
    }
    path->set.can_warm_start = false;
    path->status = active_set_solve(&path->set);
    if (path->status != FIT_OK)
        return 0;
    double max_lambda = 0;
    for (int j = 0; j < path->variable_count; j++) {
        const PathColumn *column = &path->columns[j + 1];
        if (is_shrinkable(column))
            max_lambda =
                fmax(max_lambda, active_set_get_l1_threshold(&path->set, j) /
                                     column->penalty_scale / path->gradient_scale / column->factor);
    }
    return max_lambda;
}

/*
 * For the lasso this is glmnet's grid. The L2 penalty does not scale with the response as the L1
 * penalty does, so it has a range of its own, around the lambdas that halve a coefficient.
 */
DoubleArray path_compute_grid(RegularizationPath *path, int count) {
    constexpr double RIDGE_START_MULTIPLIER = 1000;
    double *grid = NEW(double, count);
    double max_lambda = path->status == FIT_OK ? compute_max_lambda(path) : 0;
    if (max_lambda == 0)
        return (DoubleArray){1, grid};

    double min_halving_lambda = INFINITY;
    double max_halving_lambda = 0;
    for (int coefficient_index = 1; coefficient_index < path->design->coefficient_count;
         coefficient_index++) {
        const PathColumn *column = &path->columns[coefficient_index];
        if (is_shrinkable(column)) {
            double halving_lambda =
                column->square / column->penalty_scale / column->penalty_scale / column->factor;
            min_halving_lambda = fmin(min_halving_lambda, halving_lambda);
            max_halving_lambda = fmax(max_halving_lambda, halving_lambda);
        }
    }
    double l1_ratio = path->penalty.l1_ratio;
    double min_lambda_ratio =
        design_get_observation_count(path->design) < path->variable_count ? 1e-2 : 1e-4;
    double first =
        fmin(l1_ratio > 0 ? max_lambda / l1_ratio : RIDGE_START_MULTIPLIER * max_halving_lambda,
             DBL_MAX);
    double last =
        fmax(min_lambda_ratio * fmin(first, min_halving_lambda / (1 - l1_ratio)), DBL_MIN);
    grid[0] = first;
    for (int i = 1; i < count; i++) {
        double fraction = (double)i / (count - 1);
        grid[i] = pow(first, 1 - fraction) * pow(last, fraction);
    }
    return (DoubleArray){count, grid};
}

int model_count_active_terms(const Model *model) {
    int count = 0;
    for (int i = 0; i < model->design->term_count; i++) {
        ModelTerm term = design_get_term(model->design, i);
        bool is_active = false;
        for (int j = term.first_coefficient; j < term.first_coefficient + term.coefficient_count;
             j++)
            is_active |= model->coef[j].hi != 0;
        count += is_active;
    }
    return count;
}
