/*
 * A primal active-set method, after Lawson and Hanson (1974) for bounds and Osborne, Presnell and
 * Turlach (2000) for the lasso. While each free variable keeps its sign and stays within its
 * bounds, the objective is quadratic, so one Newton step minimizes it. A variable that reaches a
 * breakpoint (zero or a bound) during the step is fixed there. Then the fixed variables that most
 * violate the optimality conditions are freed, until none violates them. Every iteration decreases
 * the objective, and unlike in coordinate descent, the iteration count does not grow with
 * collinearity.
 */
#include "core/estimators/penalized/active_set.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/host.h"
#include "core/estimators/penalized/conjugate_gradient.h"

/* Range of the relative tolerance below which a gradient component counts as zero. */
constexpr double MIN_TOLERANCE = 0x1p-92;
constexpr double MAX_TOLERANCE = 0x1p-44;
/* The penalties are rounded to doubles, so a gradient this close to l1 counts as equal to it. */
constexpr double PENALTY_RELATIVE_ERROR = 0x1p-48;
/* An l2 of at least this keeps a pivot above the rounding error of the factorization. */
constexpr double MIN_REGULARIZING_L2 = 0x1p-80;

/* A fixed variable whose change in `direction` decreases the objective at `descent_rate`. */
typedef struct EnteringCandidate {
    int index;
    int direction;
    double descent_rate;
} EnteringCandidate;

ActiveSet active_set_create(int variable_count) {
    return (ActiveSet){.variable_count = variable_count,
                       .variables = NEW(ActiveSetVariable, variable_count),
                       .products = dd_array_create(((size_t)variable_count + 1) *
                                                   get_padded_width(variable_count)),
                       .negative_gradient = dd_array_create(get_padded_width(variable_count)),
                       .factor = cholesky_create(variable_count),
                       .free_indexes = NEW(int, variable_count),
                       .shift = NEW(dd, variable_count),
                       .step = NEW(dd, variable_count),
                       .residual = NEW(dd, variable_count),
                       .candidates = NEW(EnteringCandidate, variable_count)};
}

static ActiveSetVariable *get_free_variable(const ActiveSet *set, int position) {
    return &set->variables[set->free_indexes[position]];
}

/* Sets set->negative_gradient, and returns 1 + Σ|uⱼ|, the magnitude of the terms summed for it. */
static double compute_negative_gradient(const ActiveSet *set) {
    host_check_interrupts();
    dd_array_copy(set->negative_gradient, active_set_get_row(set, set->variable_count),
                  get_padded_width(set->variable_count));
    double magnitude = 1;
    for (int j = 0; j < set->variable_count; j++) {
        dd value = set->variables[j].value;
        if (value.hi != 0)
            kernels->add_multiple(set->negative_gradient, dd_neg(value), active_set_get_row(set, j),
                                  set->variable_count);
        magnitude += fabs(value.hi);
    }
    return magnitude;
}

/* Returns the negated derivative of the penalized objective in variable `j`, given its `sign`. */
static dd compute_descent_rate(const ActiveSet *set, int j, int sign) {
    const ActiveSetVariable *variable = &set->variables[j];
    dd negative_gradient = dd_add(dd_array_get(set->negative_gradient, (size_t)j),
                                  dd_from_double(-sign * variable->l1));
    return variable->l2 == 0
               ? negative_gradient
               : dd_sub(negative_gradient, dd_mul_double(variable->value, variable->l2));
}

static int get_sign_in_direction(const ActiveSetVariable *variable, int direction) {
    if (variable->value.hi == 0)
        return direction;
    return variable->value.hi > 0 ? 1 : -1;
}

/* Returns the next value of `variable` in `direction` at which the objective changes its form. */
static double get_next_breakpoint(const ActiveSetVariable *variable, int direction) {
    double bound = direction > 0 ? variable->upper : variable->lower;
    bool crosses_zero = variable->l1 > 0 && variable->sign != direction && bound * direction > 0;
    return crosses_zero ? 0 : bound;
}

/* Returns the distance from `value` to `limit` in `direction`, which is negative beyond `limit`. */
static double compute_signed_distance(dd value, double limit, int direction) {
    return ((limit - value.hi) - value.lo) * direction;
}

static bool can_move(const ActiveSetVariable *variable, int direction) {
    double bound = direction > 0 ? variable->upper : variable->lower;
    return compute_signed_distance(variable->value, bound, direction) > 0;
}

typedef struct FreeVariableResult {
    bool is_freed;
    double column_error; /* if not freed: error bound of the linear dependence in set->step */
} FreeVariableResult;

/* Frees variable `j` unless the least-squares rank test finds it dependent on the free ones. */
static FreeVariableResult try_free_variable(ActiveSet *set, int j, int direction) {
    ActiveSetVariable *variable = &set->variables[j];
    assert(variable->status == VARIABLE_FIXED);
    DdArray products = active_set_get_row(set, j);
    int size = set->factor.size;
    dd *row = set->residual;
    for (int i = 0; i < size; i++)
        row[i] = dd_array_get(products, (size_t)set->free_indexes[i]);
    dd diagonal = dd_add(dd_array_get(products, (size_t)j), dd_from_double(variable->l2));
    dd pivot = cholesky_compute_next_row(&set->factor, row, diagonal);
    variable->sign = get_sign_in_direction(variable, direction);

    if (variable->l2 < MIN_REGULARIZING_L2 || !(pivot.hi > variable->l2 / 2)) {
        cholesky_back_substitute(&set->factor, row, set->step);
        ErrorBound bound = variable->input_error_bound;
        for (int i = 0; i < size; i++)
            error_bound_add(&bound, set->step[i].hi, &get_free_variable(set, i)->input_error_bound);
        if (!is_independent(pivot.hi, bound))
            return (FreeVariableResult){.column_error = error_bound_get_threshold(bound)};
    }
    cholesky_append(&set->factor, row, pivot);
    set->free_indexes[size] = j;
    variable->status = VARIABLE_FREE;
    variable->factored_l2 = variable->l2;
    return (FreeVariableResult){.is_freed = true};
}

static void fix_variable(ActiveSet *set, int position) {
    assert(get_free_variable(set, position)->status == VARIABLE_FREE);
    get_free_variable(set, position)->status = VARIABLE_FIXED;
    cholesky_remove(&set->factor, position);
    size_t trailing_count = (size_t)(set->factor.size - position);
    memmove(set->free_indexes + position, set->free_indexes + position + 1,
            trailing_count * sizeof(int));
    memmove(set->residual + position, set->residual + position + 1, trailing_count * sizeof(dd));
}

static bool is_unconstrained(const ActiveSetVariable *variable) {
    return variable->l1 == 0 && variable->l2 == 0 && isinf(variable->lower) &&
           isinf(variable->upper);
}

/*
 * Frees every variable that is not at a breakpoint. Unpenalized, unbounded variables go first and
 * in order, so that the same ones are aliased as in least squares. For ridge regression, this gives
 * the closed-form solution.
 */
static void refactorize(ActiveSet *set) {
    set->factor.size = 0;
    set->counters = (SolveCounters){};
    for (int j = 0; j < set->variable_count; j++) {
        ActiveSetVariable *variable = &set->variables[j];
        variable->status = VARIABLE_FIXED;
        if (is_unconstrained(variable) && !try_free_variable(set, j, 1).is_freed &&
            variable->value.hi == 0)
            variable->status = VARIABLE_ALIASED;
    }
    for (int j = 0; j < set->variable_count; j++) {
        const ActiveSetVariable *variable = &set->variables[j];
        if (!is_unconstrained(variable) && (variable->l1 == 0 || variable->value.hi != 0) &&
            can_move(variable, 1) && can_move(variable, -1))
            try_free_variable(set, j, 1);
    }
}

static bool is_factorization_current(const ActiveSet *set) {
    for (int i = 0; i < set->factor.size; i++)
        if (get_free_variable(set, i)->factored_l2 != get_free_variable(set, i)->l2)
            return false;
    return true;
}

/* Returns the cost in triangular solves: size³/6 operations against size² per solve. */
static int estimate_factorization_cost(const ActiveSet *set) {
    return set->factor.size / 6;
}

/*
 * A new l2 changes the whole diagonal. A large factorization is reused as a preconditioner until
 * the latest problem costs more than the average since the refactorization, including its cost.
 */
static bool can_reuse_as_preconditioner(const ActiveSet *set) {
    constexpr int MIN_FACTORIZATION_COST = 16;
    constexpr double MIN_L2 = 0x1p-40;
    for (int i = 0; i < set->factor.size; i++) {
        const ActiveSetVariable *variable = get_free_variable(set, i);
        if (variable->l2 != variable->factored_l2 && variable->l2 < MIN_L2)
            return false;
    }
    SolveCounters counters = set->counters;
    return estimate_factorization_cost(set) >= MIN_FACTORIZATION_COST &&
           counters.latest_solve_count * counters.problem_count <=
               estimate_factorization_cost(set) + counters.solve_count;
}

/* Computes set->step from set->residual. Returns false if conjugate gradients do not converge. */
static bool compute_newton_step(ActiveSet *set) {
    memcpy(set->step, set->residual, (size_t)set->factor.size * sizeof(dd));
    if (is_factorization_current(set)) {
        cholesky_solve(&set->factor, set->step);
        return true;
    }
    for (int i = 0; i < set->factor.size; i++)
        set->shift[i] =
            two_sum(get_free_variable(set, i)->l2, -get_free_variable(set, i)->factored_l2);
    int max_solves = estimate_factorization_cost(set);
    int solve_count = conjugate_gradient_solve(&set->factor, set->shift, set->step,
                                               set->tolerance / 2, max_solves);
    set->counters.solve_count += solve_count;
    set->counters.latest_solve_count += solve_count;
    return solve_count <= max_solves;
}

typedef struct RatioTestResult {
    int blocking_position; /* of the variable that reached a breakpoint, or NOT_FOUND */
    dd length;
} RatioTestResult;

/*
 * Adds up to `max_length` times set->step to the first `count` free variables, stopping at the
 * first breakpoint.
 */
static RatioTestResult step_to_breakpoint(const ActiveSet *set, int count, double max_length) {
    RatioTestResult ratio_test = {NOT_FOUND, dd_from_double(max_length)};
    double blocking_breakpoint = 0;
    for (int i = 0; i < count; i++) {
        const ActiveSetVariable *variable = get_free_variable(set, i);
        int direction = set->step[i].hi > 0 ? 1 : -1;
        double breakpoint = get_next_breakpoint(variable, direction);
        double length =
            compute_signed_distance(variable->value, breakpoint, direction) / fabs(set->step[i].hi);
        if (isfinite(length) && length <= ratio_test.length.hi) {
            ratio_test = (RatioTestResult){i, dd_from_double(length)};
            blocking_breakpoint = breakpoint;
        }
    }
    if (ratio_test.blocking_position != NOT_FOUND)
        ratio_test.length =
            dd_div(dd_sub(dd_from_double(blocking_breakpoint),
                          get_free_variable(set, ratio_test.blocking_position)->value),
                   set->step[ratio_test.blocking_position]);
    if (ratio_test.length.hi == 0 || isinf(ratio_test.length.hi))
        return ratio_test;

    for (int i = 0; i < count; i++) {
        ActiveSetVariable *variable = get_free_variable(set, i);
        int direction = set->step[i].hi > 0 ? 1 : -1;
        double breakpoint = get_next_breakpoint(variable, direction);
        dd change = ratio_test.blocking_position == NOT_FOUND
                        ? set->step[i]
                        : dd_mul(set->step[i], ratio_test.length);
        variable->value = dd_add(variable->value, change);
        if (i == ratio_test.blocking_position ||
            compute_signed_distance(variable->value, breakpoint, direction) < 0)
            variable->value = dd_from_double(breakpoint);
    }
    return ratio_test;
}

static void load_residual(const ActiveSet *set) {
    for (int i = 0; i < set->factor.size; i++)
        set->residual[i] =
            compute_descent_rate(set, set->free_indexes[i], get_free_variable(set, i)->sign);
}

/* Fixes each variable that reaches a breakpoint. */
static void minimize_over_free_variables(ActiveSet *set) {
    load_residual(set);
    for (;;) {
        if (!compute_newton_step(set)) {
            refactorize(set);
            compute_negative_gradient(set);
            load_residual(set);
            continue;
        }
        RatioTestResult ratio_test = step_to_breakpoint(set, set->factor.size, 1);
        if (ratio_test.blocking_position == NOT_FOUND)
            return;
        fix_variable(set, ratio_test.blocking_position);
        dd remaining = dd_sub(dd_from_double(1), ratio_test.length);
        for (int i = 0; i < set->factor.size; i++)
            set->residual[i] = dd_mul(set->residual[i], remaining);
    }
}

/*
 * For a `candidate` whose column is a linear combination of the free ones. Substituting it for that
 * combination leaves the fitted values unchanged. If its descent is due to the resulting decrease
 * of the L1 penalty, substitutes until a variable reaches a breakpoint, and returns true.
 */
static bool exchange_dependent_variable(ActiveSet *set, EnteringCandidate candidate) {
    int size = set->factor.size;
    set->free_indexes[size] = candidate.index;
    set->step[size] = dd_from_double(-1);
    double l1_decrease = 0;
    for (int i = 0; i <= size; i++) {
        set->step[i] = dd_scale(set->step[i], -candidate.direction);
        l1_decrease -=
            get_free_variable(set, i)->sign * get_free_variable(set, i)->l1 * set->step[i].hi;
    }
    if (!(l1_decrease > candidate.descent_rate / 2))
        return false;
    int blocking_position = step_to_breakpoint(set, size + 1, INFINITY).blocking_position;
    if (blocking_position != NOT_FOUND && blocking_position < size)
        fix_variable(set, blocking_position);
    return blocking_position != NOT_FOUND;
}

static int compare_descent_rates_descending(const void *left, const void *right) {
    const EnteringCandidate *a = left;
    const EnteringCandidate *b = right;
    if (a->descent_rate != b->descent_rate)
        return a->descent_rate > b->descent_rate ? -1 : 1;
    return a->index - b->index;
}

/* Descent rates are compared to 24 bits, so that of two equal columns the earlier one enters. */
static double round_to_24_bits(double descent_rate) {
    int exponent;
    double mantissa = (float)frexp(descent_rate, &exponent);
    return ldexp(mantissa, exponent);
}

static int find_candidates(const ActiveSet *set, double error_bound) {
    int count = 0;
    for (int j = 0; j < set->variable_count; j++) {
        const ActiveSetVariable *variable = &set->variables[j];
        if (variable->status != VARIABLE_FIXED)
            continue;
        for (int direction = -1; direction <= 1; direction += 2) {
            double descent_rate =
                direction *
                compute_descent_rate(set, j, get_sign_in_direction(variable, direction)).hi;
            if (descent_rate > error_bound + PENALTY_RELATIVE_ERROR * variable->l1 &&
                can_move(variable, direction)) {
                set->candidates[count++] =
                    (EnteringCandidate){j, direction, round_to_24_bits(descent_rate)};
                break;
            }
        }
    }
    qsort(set->candidates, (size_t)count, sizeof(EnteringCandidate),
          compare_descent_rates_descending);
    return count;
}

static bool is_stationary(const ActiveSet *set, double error_bound) {
    for (int i = 0; i < set->factor.size; i++)
        if (!(fabs(compute_descent_rate(set, set->free_indexes[i], get_free_variable(set, i)->sign)
                       .hi) <= error_bound))
            return false;
    return true;
}

/* A batch proportional to the number of free variables keeps the iteration count low. */
static int get_batch_size(const ActiveSet *set) {
    return 1 + set->factor.size / 4;
}

typedef enum ActiveSetStatus {
    ACTIVE_SET_OPTIMAL,
    ACTIVE_SET_IMPROVED,
    ACTIVE_SET_STALLED
} ActiveSetStatus;

/*
 * Frees the steepest candidates and minimizes. At least one of them stays free, unless its descent
 * rate was rounding error.
 */
static ActiveSetStatus run_iteration(ActiveSet *set, double error_bound, double magnitude) {
    int count = find_candidates(set, error_bound);
    int batch_size = get_batch_size(set);
    int freed_count = 0;
    int tried_count = 0;
    bool is_rounding_error = true;
    while (tried_count < count && (freed_count == 0 || tried_count < batch_size)) {
        EnteringCandidate candidate = set->candidates[tried_count++];
        FreeVariableResult result = try_free_variable(set, candidate.index, candidate.direction);
        freed_count += result.is_freed;
        if (freed_count == 0 && exchange_dependent_variable(set, candidate))
            return ACTIVE_SET_IMPROVED;
        is_rounding_error &= candidate.descent_rate <= 4 * result.column_error * magnitude;
    }
    if (freed_count == 0)
        return is_rounding_error ? ACTIVE_SET_OPTIMAL : ACTIVE_SET_STALLED;

    minimize_over_free_variables(set);
    for (int i = 0; i < tried_count; i++)
        if (set->variables[set->candidates[i].index].status == VARIABLE_FREE)
            return ACTIVE_SET_IMPROVED;
    return ACTIVE_SET_STALLED;
}

/*
 * Along a regularization path, variables enter at a nearly constant rate, mostly those with the
 * largest gradient at the previous solution. Freeing them in advance saves an iteration.
 */
static void free_predicted_variables(ActiveSet *set) {
    if (set->free_count_change <= 0)
        return;
    int count = find_candidates(set, MAX_TOLERANCE);
    for (int i = 0; i < count && i < set->free_count_change; i++)
        try_free_variable(set, set->candidates[i].index, set->candidates[i].direction);
}

static void begin_solve(ActiveSet *set) {
    if (!set->can_warm_start) {
        for (ActiveSetVariable *variable = set->variables;
             variable < set->variables + set->variable_count; variable++)
            variable->value = dd_from_double(fmin(fmax(0, variable->lower), variable->upper));
        compute_negative_gradient(set);
    }
    if (!set->can_warm_start || set->factor.size == 0 ||
        !(is_factorization_current(set) || can_reuse_as_preconditioner(set)))
        refactorize(set);
    set->counters.problem_count++;
    set->counters.latest_solve_count = 0;
    for (int i = 0; i < set->factor.size; i++)
        get_free_variable(set, i)->sign =
            get_sign_in_direction(get_free_variable(set, i), get_free_variable(set, i)->sign);
    if (set->can_warm_start)
        free_predicted_variables(set);
    set->can_warm_start = false;
    minimize_over_free_variables(set);
}

/* Zeroes each free variable whose contribution to the gradient is below `error_bound` / 64. */
static void zero_negligible_values(const ActiveSet *set, double error_bound) {
    for (int i = 0; i < set->factor.size; i++) {
        ActiveSetVariable *variable = get_free_variable(set, i);
        if (fabs(variable->value.hi) * (1 + variable->l2) <= error_bound / 64 &&
            variable->lower <= 0 && variable->upper >= 0)
            variable->value = dd_from_double(0);
    }
}

/*
 * A gradient error changes the solution by at most that error over the minimum l2. Returns the
 * tolerance that keeps this change below double precision.
 */
static double compute_tolerance(const ActiveSet *set) {
    constexpr double SOLUTION_TOLERANCE = 0x1p-56;
    double min_l2 = 1;
    for (int j = 0; j < set->variable_count; j++)
        min_l2 = set->variables[j].l2 < min_l2 ? set->variables[j].l2 : min_l2;
    return fmax(MIN_TOLERANCE, SOLUTION_TOLERANCE * min_l2);
}

FitStatus active_set_solve(ActiveSet *set) {
    constexpr double TOLERANCE_GROWTH = 16;
    int max_iterations = 100 + 50 * set->variable_count;
    set->tolerance = compute_tolerance(set);
    int previous_free_count = set->can_warm_start ? set->factor.size : set->variable_count;
    begin_solve(set);
    for (int iteration = 0; iteration < max_iterations && set->tolerance <= MAX_TOLERANCE;
         iteration++) {
        double magnitude = compute_negative_gradient(set);
        if (!isfinite(magnitude))
            return FIT_OUT_OF_RANGE;
        if (!is_stationary(set, set->tolerance * magnitude)) {
            minimize_over_free_variables(set);
            magnitude = compute_negative_gradient(set);
        }
        double error_bound = set->tolerance * magnitude;
        ActiveSetStatus status = is_stationary(set, error_bound)
                                     ? run_iteration(set, error_bound, magnitude)
                                     : ACTIVE_SET_STALLED;
        if (status == ACTIVE_SET_OPTIMAL) {
            zero_negligible_values(set, MIN_TOLERANCE * magnitude);
            set->can_warm_start = true;
            set->free_count_change = set->factor.size - previous_free_count;
            return FIT_OK;
        }
        if (status == ACTIVE_SET_STALLED)
            set->tolerance *= TOLERANCE_GROWTH;
    }
    return FIT_NOT_CONVERGED;
}

double active_set_get_l1_threshold(const ActiveSet *set, int j) {
    double negative_gradient = set->negative_gradient.hi[j];
    bool can_descend = fabs(negative_gradient) > MIN_TOLERANCE &&
                       can_move(&set->variables[j], negative_gradient > 0 ? 1 : -1);
    return can_descend ? fabs(negative_gradient) : 0;
}
