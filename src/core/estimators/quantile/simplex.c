#include "core/estimators/quantile/simplex.h"

#include "core/base/progress.h"

/*
 * An edge whose relative decrease of the objective is below this is skipped. Such a decrease
 * results from the rounding of decimal inputs, and would lead to a basis that is singular up to
 * that rounding.
 */
constexpr double MIN_RELATIVE_DECREASE = 0x1p-44;

Simplex simplex_create(Basis *basis, const char *phase, double linear_term_scale,
                       double min_unit_cost) {
    Simplex simplex = {.basis = basis,
                       .phase = phase,
                       .selector = weighted_select_create(spool_get_memory_limit() / 8),
                       .linear_term_scale = linear_term_scale,
                       .tolerance = MIN_RELATIVE_DECREASE * min_unit_cost,
                       .gradient = linear_form_create(basis->column_count),
                       .search_direction = linear_form_create(basis->column_count)};
    simplex.search_direction.extrapolation = &basis->perturbation;
    return simplex;
}

int simplex_get_iteration_limit(const Simplex *simplex) {
    return 1000 + 200 * simplex->basis->coefficient_count;
}

/* The gradient is Σ w·x over the rows with x·coef > y, minus the linear term. */
static void compute_gradient(const Simplex *simplex, const LinearProgram *program) {
    const LinearForm *gradient = &simplex->gradient;
    linear_form_clear(gradient);
    FOR_EACH_RECORD(record, &program->rows) {
        if (basis_compute_residual(simplex->basis, record).value > 0)
            linear_form_add_row(gradient, dd_from_double(record->weight), record);
    }
    kernels->add_multiple(gradient->words, dd_from_double(-1), program->linear_term.words,
                          gradient->width);
    linear_form_sync(gradient);
}

/*
 * Returns an edge whose descent_rate is 0 at an optimum. In direction 1, the row that leaves the
 * basis adds its weight to the slope.
 */
static SimplexEdge select_steepest_edge(const Simplex *simplex, const LinearProgram *program) {
    const Basis *basis = simplex->basis;
    double basis_weight = 0;
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        basis_weight += basis->rows[slot]->weight;
    SimplexEdge best = {};
    for (int slot = 0; slot < basis->coefficient_count; slot++) {
        double magnitude;
        dd slope = basis_compute_edge_slope(basis, slot, &simplex->gradient, &magnitude);
        SimplexEdge candidate = {slot, -1, slope.hi};
        if (slope.hi < 0)
            candidate = (SimplexEdge){slot, 1,
                                      -dd_add(slope, dd_from_double(basis->rows[slot]->weight)).hi};
        if (candidate.descent_rate <= best.descent_rate)
            continue;
        const double *edge = basis_get_edge(basis, slot).hi;
        for (int j = 0; j < basis->column_count; j++)
            magnitude += fabs(edge[j] * program->linear_term.words.hi[j]);
        double error_bound =
            DD_RELATIVE_ERROR * (magnitude + simplex->linear_term_scale) +
            basis_bound_edge_error(basis, slot) * fmin(basis_weight, simplex->linear_term_scale);
        double min_descent_rate = simplex->tolerance * basis->rows[slot]->weight;
        if (!(candidate.descent_rate <= min_descent_rate + error_bound))
            best = candidate;
    }
    return best;
}

bool simplex_price_edges(Simplex *simplex, const LinearProgram *program) {
    simplex->iteration_count++;
    REPORT_PROGRESS("%s: iteration %lld, on %lld rows", simplex->phase,
                    (long long)simplex->iteration_count, (long long)program->rows.count);
    compute_gradient(simplex, program);
    simplex->selected_edge = select_steepest_edge(simplex, program);
    return simplex->selected_edge.descent_rate != 0;
}

/*
 * Each breakpoint reduces `descent_rate` by w·|x·search_direction|, so the minimum is a weighted
 * quantile of the breakpoints. MARGIN favors a short step, because only a long one can increase the
 * objective. Returns false if the objective is unbounded.
 */
static bool find_entering_row(const Simplex *simplex, const LinearProgram *program,
                              double direction, double descent_rate) {
    constexpr double MARGIN = 1e-7;
    WeightedSelect *selector = simplex->selector;
    weighted_select_start(selector, descent_rate * (1 - MARGIN));
    do {
        FOR_EACH_RECORD(record, &program->rows) {
            PerturbedResidual residual = basis_compute_residual(simplex->basis, record);
            if (residual.value == 0)
                continue;
            double fitted_slope =
                direction * linear_form_evaluate_adaptive(&simplex->search_direction, record);
            double approach_rate = -copysign(1, residual.value) * fitted_slope;
            weighted_select_add(selector, compute_residual_sort_key(residual, fitted_slope),
                                record->weight * approach_rate, record->id);
        }
    } while (!weighted_select_finish_pass(selector));
    return selector->reached;
}

SimplexStatus simplex_pivot(Simplex *simplex, const LinearProgram *program) {
    SimplexEdge edge = simplex->selected_edge;
    dd_array_copy(simplex->search_direction.words, basis_get_edge(simplex->basis, edge.slot),
                  (size_t)simplex->search_direction.width);
    linear_form_sync(&simplex->search_direction);
    simplex->search_direction.error_bound = basis_bound_edge_error(simplex->basis, edge.slot);
    if (!find_entering_row(simplex, program, edge.direction, edge.descent_rate))
        return SIMPLEX_UNBOUNDED;
    FOR_EACH_RECORD(record, &program->rows) {
        if (record->id == simplex->selector->id)
            return basis_replace_row(simplex->basis, edge.slot, record) ? SIMPLEX_IN_PROGRESS
                                                                        : SIMPLEX_FAILED;
    }
    return SIMPLEX_FAILED;
}

bool simplex_line_search(Simplex *simplex, const LinearProgram *program) {
    Basis *basis = simplex->basis;
    double descent_rate =
        -dd_array_dot(simplex->gradient.words, simplex->search_direction.coef, basis->column_count)
             .hi;
    if (!(descent_rate > 0) || !find_entering_row(simplex, program, 1, descent_rate))
        return false;
    double step_length = simplex->selector->key;
    if (!(step_length > 0 && isfinite(step_length)))
        return false;
    kernels->add_multiple(basis->fit.words, dd_from_double(step_length),
                          simplex->search_direction.words, basis->column_count);
    linear_form_sync(&basis->fit);
    basis_reset(basis, basis->fit.coef);
    return true;
}

SimplexStatus simplex_solve(Simplex *simplex, const LinearProgram *program) {
    for (int iteration = 0; iteration < simplex_get_iteration_limit(simplex); iteration++) {
        SimplexStatus status = simplex_price_edges(simplex, program)
                                   ? simplex_pivot(simplex, program)
                                   : SIMPLEX_OPTIMAL;
        if (status != SIMPLEX_IN_PROGRESS)
            return status;
    }
    return SIMPLEX_FAILED;
}

SimplexStatus simplex_remove_artificial_rows(Simplex *simplex, const LinearProgram *program) {
    bool has_pivoted = false;
    for (int slot = 0; slot < simplex->basis->coefficient_count; slot++) {
        if (!basis_is_artificial(simplex->basis, slot))
            continue;
        simplex->selected_edge = (SimplexEdge){slot, -1, 0};
        if (simplex_pivot(simplex, program) == SIMPLEX_FAILED)
            return SIMPLEX_FAILED;
        has_pivoted = true;
    }
    return has_pivoted ? simplex_solve(simplex, program) : SIMPLEX_OPTIMAL;
}
