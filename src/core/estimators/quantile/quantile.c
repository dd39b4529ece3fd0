/*
 * Quantile regression. The loss is tau·Σ w·r + Σ w·max(0, -r), which is the linear program of
 * simplex.h with the linear term tau·Σ w·x.
 *
 * Two heuristics reduce the number of full scans. Far from the optimum the loss is nearly smooth,
 * so a few Newton steps give a warm start. Then, as in Portnoy and Koenker (1997), rows with large
 * residuals are assumed to keep their signs and are aggregated into the linear term, and only the
 * band of rows with small residuals is solved. A result is accepted only after the optimality test
 * on all rows.
 */
#include "core/estimators/quantile/loss.h"

#include <string.h>

#include "core/base/host.h"
#include "core/estimators/ols/ols.h"
#include "core/estimators/quantile/powell.h"
#include "core/estimators/quantile/simplex.h"
#include "core/model/inference.h"

typedef struct QuantileSolver {
    Simplex simplex;
    Model *model;
    double *whitened_row;
    double *whitened_gradient;
} QuantileSolver;

void check_tau(double tau) {
    if (!(tau > 0 && tau < 1))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message =
                        format_string("tau must be between 0 and 1, not %s", format_number(tau)),
                    .hint = "For the median, pass 0.5.");
}

/* The largest fraction of the rows for which a band is created. */
constexpr double MAX_BAND_FRACTION = 0.3;

static double compute_whitened_norm(const QuantileSolver *solver, const Row *row,
                                    double *whitened) {
    model_whiten(solver->model, row, whitened);
    return sqrt(padded_dot_product(whitened, whitened, solver->simplex.basis->coefficient_count));
}

static double get_min_band_size(const QuantileSolver *solver) {
    return 32 + 6 * solver->simplex.basis->coefficient_count;
}

/*
 * Returns the whitened norm of the current gradient over the square root of the total weight. For
 * any error density, this estimates the fraction of rows on the wrong side of the fit at a typical
 * x.
 */
static double compute_gradient_norm(const QuantileSolver *solver) {
    Row gradient =
        view_as_dense_row(solver->simplex.gradient.words, solver->simplex.basis->column_count);
    return compute_whitened_norm(solver, &gradient, solver->whitened_gradient) /
           sqrt(design_get_weight_sum(solver->model->design).hi);
}

/* Returns the number of rows within ±4·gradient_norm of the fit, in quantiles, plus the minimum. */
static double estimate_band_size(const QuantileSolver *solver, double gradient_norm) {
    return 8 * gradient_norm * (double)solver->model->design->stats->counts.rows +
           get_min_band_size(solver);
}

/*
 * Uses XᵀWX as the Hessian, which is correct up to scale if the errors are identically distributed.
 */
static bool take_newton_step(QuantileSolver *solver, const LinearProgram *program,
                             double gradient_norm) {
    const Design *design = solver->model->design;
    const LinearForm *search_direction = &solver->simplex.search_direction;
    linear_form_clear(search_direction);
    for (int j = 0; j < design->coefficient_count; j++) {
        if (solver->model->coefficient_status[j] != COEFFICIENT_ESTIMATED)
            continue;
        model_whiten_column(solver->model, j, solver->whitened_row);
        search_direction->words.hi[design->columns[j]] =
            -padded_dot_product(solver->whitened_row, solver->whitened_gradient,
                                solver->simplex.basis->coefficient_count) /
            gradient_norm;
    }
    linear_form_sync(search_direction);
    return simplex_line_search(&solver->simplex, program);
}

/* Takes Newton steps while they shrink the estimated band. Returns false at an optimum. */
static bool run_newton_warm_start(QuantileSolver *solver, const LinearProgram *program) {
    constexpr double REQUIRED_REDUCTION = 0.8;
    constexpr int MAX_STALLS = 3;
    double row_count = (double)program->rows.count;
    /* A Newton step costs about as much as solving a band of this size. */
    double target_band_size =
        row_count / (4 * solver->simplex.basis->coefficient_count) + 2 * get_min_band_size(solver);
    double best_band_size = INFINITY;
    for (int stall_count = 0; simplex_price_edges(&solver->simplex, program);) {
        if (row_count < target_band_size)
            return true;
        double gradient_norm = compute_gradient_norm(solver);
        double band_size = estimate_band_size(solver, gradient_norm);
        stall_count += !(band_size < REQUIRED_REDUCTION * best_band_size);
        best_band_size = fmin(best_band_size, band_size);
        if (band_size < target_band_size || stall_count > MAX_STALLS ||
            !take_newton_step(solver, program, gradient_norm))
            return true;
    }
    return false;
}

/* Returns a sort key for `residual` divided by the standard error of the fit at `record`. */
static double compute_band_key(const QuantileSolver *solver, const Record *record,
                               PerturbedResidual residual) {
    if (residual.value == 0)
        return -INFINITY;
    host_check_interrupts();
    Row row = record_get_row(record);
    return compute_residual_sort_key(residual,
                                     compute_whitened_norm(solver, &row, solver->whitened_row));
}

/* Estimates from a sample the band key below which `band_size` of the `rows` lie. */
static double estimate_band_threshold(const QuantileSolver *solver, const RecordFile *rows,
                                      double band_size) {
    constexpr double BAND_SAMPLE_SIZE = 128;
    double sampling_fraction = fmin(1, BAND_SAMPLE_SIZE / band_size);
    WeightedSelect *selector = solver->simplex.selector;
    weighted_select_start(selector, sampling_fraction * band_size);
    do {
        FOR_EACH_RECORD(record, rows) {
            if (record_hash_to_uniform(record, (uint64_t)band_size) >= sampling_fraction)
                continue;
            PerturbedResidual residual = basis_compute_residual(solver->simplex.basis, record);
            weighted_select_add(selector, compute_band_key(solver, record, residual), 1,
                                record->id);
        }
    } while (!weighted_select_finish_pass(selector));
    return selector->key;
}

/*
 * Requires the current gradient of `program`. The band must have the same gradient, which
 * determines its linear term from its own rows.
 */
static LinearProgram create_band(const QuantileSolver *solver, const LinearProgram *program,
                                 double band_size) {
    double threshold = estimate_band_threshold(solver, &program->rows, band_size);
    const LinearForm *gradient = &solver->simplex.gradient;
    LinearProgram band = {record_file_create(), linear_form_create(gradient->width)};
    FOR_EACH_RECORD(record, &program->rows) {
        PerturbedResidual residual = basis_compute_residual(solver->simplex.basis, record);
        if (!(compute_band_key(solver, record, residual) <= threshold))
            continue;
        record_file_append_copy(&band.rows, record);
        if (residual.value > 0)
            linear_form_add_row(&band.linear_term, dd_from_double(record->weight), record);
    }
    kernels->add_multiple(band.linear_term.words, dd_from_double(-1), gradient->words,
                          gradient->width);
    return band;
}

static SimplexStatus solve_with_bands(QuantileSolver *solver, const LinearProgram *program);

/*
 * Requires the edges of `program` to be priced, and prices them again. If the band was too small
 * and its solution does not reduce `gradient_norm`, restores the initial coefficients.
 */
static SimplexStatus solve_band(QuantileSolver *solver, const LinearProgram *program,
                                double band_size, double gradient_norm) {
    Simplex *simplex = &solver->simplex;
    Basis *basis = simplex->basis;
    dd *initial_coef = NEW(dd, basis->column_count);
    memcpy(initial_coef, basis->fit.coef, (size_t)basis->column_count * sizeof(dd));
    LinearProgram band = create_band(solver, program, band_size);
    /* With ties, a band can contain all rows, and recursion on it would not terminate. */
    bool can_recurse = band.rows.count <= program->rows.count / 2;
    SimplexStatus status =
        can_recurse ? solve_with_bands(solver, &band) : simplex_solve(simplex, &band);
    record_file_close(&band.rows);
    linear_form_free(&band.linear_term);

    bool has_descent_edge = simplex_price_edges(simplex, program);
    if (status != SIMPLEX_FAILED && has_descent_edge &&
        !(compute_gradient_norm(solver) < gradient_norm)) {
        basis_reset(basis, initial_coef);
        has_descent_edge = simplex_price_edges(simplex, program);
    }
    host_free(initial_coef);
    return status == SIMPLEX_FAILED ? SIMPLEX_FAILED
           : has_descent_edge       ? SIMPLEX_IN_PROGRESS
                                    : SIMPLEX_OPTIMAL;
}

/* Requires a selected descent edge. Each band that does not reach the optimum triples the next. */
static SimplexStatus solve_with_bands(QuantileSolver *solver, const LinearProgram *program) {
    Simplex *simplex = &solver->simplex;
    double max_band_size = MAX_BAND_FRACTION * (double)program->rows.count;
    double band_multiplier = 1;
    SimplexStatus status = SIMPLEX_IN_PROGRESS;
    for (int iteration = 0;
         iteration < simplex_get_iteration_limit(simplex) && status == SIMPLEX_IN_PROGRESS;
         iteration++) {
        double gradient_norm = band_multiplier * get_min_band_size(solver) < max_band_size
                                   ? compute_gradient_norm(solver)
                                   : 1;
        double band_size = band_multiplier * estimate_band_size(solver, gradient_norm);
        if (band_size < max_band_size) {
            status = solve_band(solver, program, band_size, gradient_norm);
            band_multiplier *= 3;
        } else {
            status = simplex_pivot(simplex, program);
            if (status == SIMPLEX_IN_PROGRESS && !simplex_price_edges(simplex, program))
                status = SIMPLEX_OPTIMAL;
        }
    }
    return status == SIMPLEX_IN_PROGRESS ? SIMPLEX_FAILED : status;
}

static SimplexStatus solve_program(QuantileSolver *solver, const LinearProgram *program) {
    SimplexStatus status = run_newton_warm_start(solver, program)
                               ? solve_with_bands(solver, program)
                               : SIMPLEX_OPTIMAL;
    return status == SIMPLEX_OPTIMAL ? simplex_remove_artificial_rows(&solver->simplex, program)
                                     : status;
}

Model *quantile_fit(const Design *design, const RecordFile *rows, double tau) {
    Model *model = ols_fit(design, nullptr);
    model->method = METHOD_QUANTILE;
    model->covariance_type = COVARIANCE_POWELL;
    model->tau = tau;
    if (!model_has_estimates(model))
        return model;

    Basis *basis = basis_create(model, 0);
    LinearProgram program = {*rows, linear_form_create(basis->column_count)};
    for (int j = 0; j < basis->column_count; j++)
        dd_array_set(program.linear_term.words, (size_t)j,
                     dd_mul_double(gram_get(&design->gram, j, CONSTANT_COLUMN), tau));
    QuantileSolver solver = {simplex_create(basis, "quantile regression",
                                            tau * design_get_weight_sum(design).hi,
                                            fmin(tau, 1 - tau)),
                             model, model_allocate_whitened(model), model_allocate_whitened(model)};
    if (solve_program(&solver, &program) != SIMPLEX_OPTIMAL) {
        model_discard_estimates(model, FIT_NOT_CONVERGED);
        return model;
    }
    basis_store_coefficients(basis, model);
    powell_set_loss_and_covariance(model, &basis->fit, rows, solver.simplex.selector);
    if (!basis_is_perturbation_negligible(basis, model->loss / design_get_weight_sum(design).hi))
        model_discard_estimates(model, FIT_NOT_CONVERGED);
    return model;
}
