#include "core/estimators/constrained/multipliers.h"

#include "core/model/ldl.h"

/* An equality starts with 2 to this power times the norm of its pivot's column. */
constexpr int WEIGHT_EXPONENT = 10;

ConstrainedProblem constrained_problem_create(const Design *design, const Echelon *equalities,
                                              const Penalty *bounds) {
    ConstrainedProblem problem = {.design = design,
                                  .equalities = equalities,
                                  .bounds = bounds,
                                  .weights = NEW(double, equalities->row_count),
                                  .targets = NEW(dd, equalities->row_count),
                                  .coef = NEW(dd, design->coefficient_count),
                                  .set = active_set_create(design->coefficient_count),
                                  .scales = NEW(double, design->coefficient_count + 1)};
    for (int i = 0; i < equalities->row_count; i++)
        problem.weights[i] =
            ldexp(1, WEIGHT_EXPONENT - ilogb(equalities->units[equalities->rows[i].pivot]));
    return problem;
}

/* Returns whether the column of `index`, a coefficient or the response, is in the objective. */
static bool has_data_column(const ConstrainedProblem *problem, int index) {
    return problem->has_rows && (index != INTERCEPT_INDEX || problem->design->has_intercept);
}

static dd get_data_product(const ConstrainedProblem *problem, int a, int b) {
    return has_data_column(problem, a) && has_data_column(problem, b)
               ? design_get_product(problem->design, a, b)
               : dd_from_double(0);
}

/* Returns the sum of squares that the equalities add to the column of `index`. */
static double compute_equality_square(const ConstrainedProblem *problem, int index) {
    double square = 0;
    for (int i = 0; i < problem->equalities->row_count; i++) {
        const Equation *row = &problem->equalities->rows[i];
        square += squared(problem->weights[i] * (index < problem->design->coefficient_count
                                                     ? row->coefficients.hi[index]
                                                     : row->rhs.hi));
    }
    return square;
}

static double get_response_scale(const ConstrainedProblem *problem) {
    return problem->scales[problem->design->coefficient_count];
}

/* The response's scale also covers the fitted values that the bounds force. */
static void compute_scales(const ConstrainedProblem *problem) {
    double forced_square = 0;
    for (int j = 0; j <= problem->design->coefficient_count; j++) {
        double square = get_data_product(problem, j, j).hi + compute_equality_square(problem, j);
        bool is_response = j == problem->design->coefficient_count;
        problem->scales[j] = ldl_compute_scale(is_response ? square + forced_square : square);
        CoefficientPenalty bounds = penalty_get_coefficient(problem->bounds, j);
        forced_square += square * squared(fmin(fmax(0, bounds.lower), bounds.upper));
    }
}

static void load_variables(const ConstrainedProblem *problem) {
    const Design *design = problem->design;
    compute_scales(problem);
    for (int j = 0; j < design->coefficient_count; j++) {
        double scale = problem->scales[j];
        ErrorBound error = has_data_column(problem, j)
                               ? design_get_error_bound(design, design->columns[j])
                               : (ErrorBound){};
        error.rounding += COLLINEAR_TOLERANCE * sqrt(compute_equality_square(problem, j));
        CoefficientPenalty bounds = penalty_get_coefficient(problem->bounds, j);
        double unit = get_response_scale(problem) / scale;
        problem->set.variables[j] =
            (ActiveSetVariable){.lower = bounds.lower * unit,
                                .upper = bounds.upper * unit,
                                .input_error_bound = error_bound_scale(error, scale)};
    }
}

/* Sets the padded `scaled` to the weighted row of equality `i`, in the solver's units. */
static void scale_equality(const ConstrainedProblem *problem, int i, DdArray scaled) {
    for (size_t j = 0; j < (size_t)problem->design->coefficient_count; j++)
        dd_array_set(scaled, j,
                     dd_scale(dd_array_get(problem->equalities->rows[i].coefficients, j),
                              problem->weights[i] * problem->scales[j]));
}

/* Adds `change` to the target of equality `i` in the solver. `scaled` is from scale_equality. */
static void move_solver_target(ConstrainedProblem *problem, int i, dd change, DdArray scaled) {
    active_set_update_linear_term(
        &problem->set, dd_scale(change, problem->weights[i] * get_response_scale(problem)), scaled);
}

/* Loads the current weights and targets into the solver. `scaled` is a padded scratch row. */
static void load_problem(ConstrainedProblem *problem, DdArray scaled) {
    int count = problem->design->coefficient_count;
    problem->set.can_warm_start = false;
    load_variables(problem);
    for (int a = 0; a <= count; a++) {
        host_check_interrupts();
        for (int b = 0; b < count; b++)
            dd_array_set(active_set_get_row(&problem->set, a), (size_t)b,
                         dd_scale(dd_scale(get_data_product(problem, a, b), problem->scales[a]),
                                  problem->scales[b]));
    }
    for (int i = 0; i < problem->equalities->row_count; i++) {
        host_check_interrupts();
        scale_equality(problem, i, scaled);
        for (int a = 0; a < count; a++)
            if (scaled.hi[a] != 0)
                kernels->add_multiple(active_set_get_row(&problem->set, a),
                                      dd_array_get(scaled, (size_t)a), scaled, count);
        move_solver_target(problem, i, problem->targets[i], scaled);
    }
}

static void reset_targets(const ConstrainedProblem *problem) {
    for (int i = 0; i < problem->equalities->row_count; i++)
        problem->targets[i] = problem->equalities->rows[i].rhs;
}

/* Sets problem->coef, and returns the magnitude that the solver's errors are relative to. */
static double read_solution(const ConstrainedProblem *problem) {
    double magnitude = 1;
    for (int j = 0; j < problem->design->coefficient_count; j++) {
        dd value = problem->set.variables[j].value;
        problem->coef[j] = dd_scale(value, problem->scales[j] / get_response_scale(problem));
        magnitude += fabs(value.hi);
    }
    return magnitude;
}

/* Returns the right side of equality `i` minus its left side. */
static dd compute_violation(const ConstrainedProblem *problem, int i) {
    const Equation *equality = &problem->equalities->rows[i];
    return dd_sub(equality->rhs,
                  dd_array_dot(equality->coefficients, problem->coef, equality->end));
}

static DdArray allocate_row(const ConstrainedProblem *problem) {
    return dd_array_create(get_padded_width(problem->design->coefficient_count));
}

bool constrained_problem_make_feasible(ConstrainedProblem *problem) {
    reset_targets(problem);
    load_problem(problem, allocate_row(problem));
    /* If the solver fails, feasibility is unknown, and the fit reports its own failure. */
    if (active_set_solve(&problem->set) != FIT_OK)
        return true;
    double tolerance = COLLINEAR_TOLERANCE * read_solution(problem) / get_response_scale(problem);
    for (int i = 0; i < problem->equalities->row_count; i++) {
        dd violation = compute_violation(problem, i);
        if (fabs(violation.hi) * problem->weights[i] > tolerance)
            return false;
        problem->equalities->rows[i].rhs = dd_sub(problem->equalities->rows[i].rhs, violation);
    }
    return true;
}

/* Sets the coefficients to 0 that differ from it by no more than the remaining violations. */
static void zero_negligible_coefficients(const ConstrainedProblem *problem) {
    constexpr double NEGLIGIBLE_VALUE = 0x1p-70;
    for (int j = 0; j < problem->design->coefficient_count; j++) {
        const ActiveSetVariable *variable = &problem->set.variables[j];
        if (fabs(variable->value.hi) <= NEGLIGIBLE_VALUE && variable->lower <= 0 &&
            variable->upper >= 0)
            problem->coef[j] = dd_from_double(0);
    }
}

FitStatus constrained_problem_solve(ConstrainedProblem *problem) {
    constexpr int MAX_ITERATIONS = 60;
    constexpr double TOLERANCE = 0x1p-80;
    /* The weight of an equality grows if an iteration reduces its violation too little. */
    constexpr double REQUIRED_REDUCTION = 16;
    constexpr double WEIGHT_GROWTH = 16;
    DdArray scaled = allocate_row(problem);
    double *previous_violations = NEW(double, problem->equalities->row_count);
    problem->has_rows = true;
    reset_targets(problem);
    bool needs_reload = true;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        if (needs_reload)
            load_problem(problem, scaled);
        FitStatus status = active_set_solve(&problem->set);
        if (status != FIT_OK)
            return status;
        double tolerance = TOLERANCE * read_solution(problem) / get_response_scale(problem);
        bool has_converged = true;
        needs_reload = false;
        for (int i = 0; i < problem->equalities->row_count; i++) {
            dd violation = compute_violation(problem, i);
            bool is_satisfied = fabs(violation.hi) * problem->weights[i] <= tolerance;
            has_converged &= is_satisfied;
            problem->targets[i] = dd_add(problem->targets[i], violation);
            scale_equality(problem, i, scaled);
            move_solver_target(problem, i, violation, scaled);
            if (!is_satisfied && previous_violations[i] > 0 &&
                fabs(violation.hi) * REQUIRED_REDUCTION > previous_violations[i]) {
                /* The multiplier, weight² times the target's offset, keeps its value. */
                dd rhs = problem->equalities->rows[i].rhs;
                problem->targets[i] = dd_add(
                    rhs, dd_scale(dd_sub(problem->targets[i], rhs), 1 / squared(WEIGHT_GROWTH)));
                problem->weights[i] *= WEIGHT_GROWTH;
                needs_reload = true;
            }
            previous_violations[i] = is_satisfied ? 0 : fabs(violation.hi);
        }
        if (has_converged) {
            zero_negligible_coefficients(problem);
            return FIT_OK;
        }
    }
    return FIT_NOT_CONVERGED;
}
