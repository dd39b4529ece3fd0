/*
 * Minimax regression: minimize h, subject to ±(x·coef - y) - h ≤ 0 for every row.
 *
 * The Lagrange multipliers of these constraints sum to 1, so a penalty above 1 per unit of
 * violation is exact, which gives the linear program of simplex.h. Few constraints are active. Each
 * iteration of the cutting-plane method (Kelley, 1960) adds the most violated ones and solves the
 * program, until none is violated.
 */
#include "core/estimators/quantile/loss.h"

#include "core/base/host.h"
#include "core/estimators/ols/ols.h"
#include "core/estimators/quantile/simplex.h"

constexpr double VIOLATION_PENALTY = 2;

typedef struct MinimaxSolver {
    Simplex simplex;
    LinearProgram constraints;
    int bound_column; /* the column of h */
    /* Buffers for one constraint. */
    DdArray entries;
    int *columns;
} MinimaxSolver;

static void add_constraint(MinimaxSolver *solver, Row row, double sign) {
    for (int i = 0; i < row.entry_count; i++) {
        solver->entries.hi[i] = sign * row.values[i];
        solver->entries.lo[i] = row.low != nullptr ? sign * row.low[i] : 0;
        solver->columns[i] = row_get_column(&row, i);
    }
    dd_array_set(solver->entries, (size_t)row.entry_count, dd_from_double(-1));
    solver->columns[row.entry_count] = solver->bound_column;
    record_file_append_row(&solver->constraints.rows,
                           &(Row){.entry_count = row.entry_count + 1,
                                  .dense_count = row.dense_count,
                                  .values = solver->entries.hi,
                                  .low = row.low != nullptr ? solver->entries.lo : nullptr,
                                  .columns = solver->columns,
                                  .weight = VIOLATION_PENALTY});
}

/*
 * Returns |x·coef - y| - h for `record`, with the sign of x·coef - y, or 0 if it is not positive.
 */
static double compute_violation(const MinimaxSolver *solver, const Record *record) {
    constexpr double DOUBLE_RELATIVE_ERROR = 0x1p-40;
    constexpr double RELATIVE_TOLERANCE = 0x1p-60;
    constexpr double SAFETY_FACTOR =
        4; /* a residual that the simplex rounds to 0 is no violation */
    const Basis *basis = solver->simplex.basis;
    const LinearForm *fit = &basis->fit;
    dd bound = fit->coef[solver->bound_column];
    DotEstimate estimate = compute_dot_estimate(fit->words.hi, record);
    if (fabs(estimate.value) + DOUBLE_RELATIVE_ERROR * estimate.magnitude < bound.hi)
        return 0;
    dd residual = linear_form_evaluate_dd(fit, record);
    double excess = dd_sub(residual.hi < 0 ? dd_neg(residual) : residual, bound).hi;
    double perturbation_bound =
        basis->perturbation_scale *
        (1 + fabs(compute_dot_estimate(basis->perturbation.words.hi, record).value) +
         fabs(basis->perturbation.coef[solver->bound_column].hi));
    double rounding_error =
        linear_form_bound_error(fit, record, estimate.magnitude + bound.hi) + fit->error_bound;
    return excess > SAFETY_FACTOR * (rounding_error + perturbation_bound) +
                        RELATIVE_TOLERANCE * bound.hi
               ? copysign(excess, residual.hi)
               : 0;
}

/* Returns false if none of the `rows` violates its constraints. */
static bool add_most_violated_constraints(MinimaxSolver *solver, const RecordFile *rows) {
    int batch_size = 16 + 4 * solver->simplex.basis->coefficient_count;
    WeightedSelect *selector = solver->simplex.selector;
    weighted_select_start(selector, batch_size);
    do {
        FOR_EACH_RECORD(record, rows) {
            double violation = fabs(compute_violation(solver, record));
            weighted_select_add(selector, -violation, violation > 0, record->id);
        }
    } while (!weighted_select_finish_pass(selector));
    if (selector->id == 0)
        return false;

    int tie_count = 0;
    FOR_EACH_RECORD(record, rows) {
        double violation = compute_violation(solver, record);
        double key = -fabs(violation);
        if (key < selector->key || (key == selector->key && tie_count++ < batch_size))
            add_constraint(solver, record_get_row(record), copysign(1, violation));
    }
    return true;
}

static bool run_cutting_plane(MinimaxSolver *solver, const RecordFile *rows) {
    int iteration_limit = simplex_get_iteration_limit(&solver->simplex);
    /* The constraint h ≥ 0 makes the initial program bounded. */
    add_constraint(solver, (Row){}, 1);
    for (int iteration = 0; iteration < iteration_limit; iteration++) {
        if (!add_most_violated_constraints(solver, rows))
            return true;
        if (simplex_solve(&solver->simplex, &solver->constraints) != SIMPLEX_OPTIMAL)
            return false;
    }
    return false;
}

Model *minimax_fit(const Design *design, const RecordFile *rows) {
    Model *model = ols_fit(design, nullptr);
    model->method = METHOD_MINIMAX;
    model->covariance_type = COVARIANCE_NONE;
    if (!model_has_estimates(model))
        return model;

    Basis *basis = basis_create(model, 1);
    MinimaxSolver solver = {
        .simplex = simplex_create(basis, "minimax regression", 1, 1),
        .constraints = {record_file_create(), linear_form_create(basis->column_count)},
        .bound_column = basis->column_count - 1,
        .entries = dd_array_create((size_t)basis->column_count),
        .columns = NEW(int, basis->column_count)};
    solver.constraints.linear_term.words.hi[solver.bound_column] = -1;
    bool solved = run_cutting_plane(&solver, rows);
    double loss = fabs(basis->fit.coef[solver.bound_column].hi);
    if (solved && basis_is_perturbation_negligible(basis, loss)) {
        basis_store_coefficients(basis, model);
        model->loss = loss;
    } else {
        model_discard_estimates(model, FIT_NOT_CONVERGED);
    }
    record_file_close(&solver.constraints.rows);
    return model;
}
