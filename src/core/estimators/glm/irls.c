/*
 * Newton's method. Each step is the weighted least-squares fit of the working residuals
 * gradient / curvature with the weights curvature, so its rounding errors shrink with it. One pass
 * computes both the deviance at a trial point and the cross products for the step from there. If
 * the deviance has risen, the step to that point is halved.
 */
#include "core/estimators/glm/irls.h"

#include "core/base/mix.h"
#include "core/base/progress.h"
#include "core/estimators/glm/family.h"
#include "core/estimators/glm/separation.h"
#include "core/estimators/ols/ols.h"

/* The stage that computes the working weights and residuals. */
typedef struct Newton {
    RowStage stage;
    const GlmRows *rows;
    StoredRows working_rows;
    Projection *projection;
    double mean_response;
    bool is_starting;  /* η comes from the responses, and the working response includes it */
    bool is_expected;  /* the weights are Fisher's */
    bool is_measuring; /* `extremes` is computed */
    Predictor base;    /* the last point that was accepted */
    Predictor step;
    Predictor trial;
    bool is_unseparated; /* known from a sample */
    bool *is_included;   /* by coefficient: estimated in the first iteration */
    /* Of the latest pass: */
    dd deviance;
    StepExtremes extremes;
    bool has_saturated_rows; /* in any measured pass so far */
} Newton;

static void measure_step(Newton *newton, const StoredBatch *batch, const double *y,
                         const double *eta) {
    double changes[RECORD_BATCH_ROWS];
    predictor_evaluate(newton->rows, newton->step, batch, changes);
    StepExtremes extremes = newton->extremes;
    for (int r = 0; r < batch->row_count; r++)
        step_extremes_add(&extremes, get_separation_sign(newton->rows->link, y[r]), changes[r],
                          eta[r]);
    newton->extremes = extremes;
}

static void compute_working_rows(RowStage *stage, StoredBatch *batch) {
    /* Keeps the working residual of a badly fitted row finite. Its gradient stays exact. */
    constexpr double MIN_CURVATURE = 1e-30;
    Newton *newton = (Newton *)stage;
    Link link = newton->rows->link;
    double y[RECORD_BATCH_ROWS];
    double eta[RECORD_BATCH_ROWS];
    LikelihoodTerms terms[RECORD_BATCH_ROWS];
    if (!newton->is_starting)
        predictor_evaluate(newton->rows, newton->trial, batch, eta);
    for (int r = 0; r < batch->row_count; r++) {
        y[r] = get_raw_response(&batch->rows[r]);
        eta[r] = newton->is_starting ? apply_link(link, (y[r] + newton->mean_response) / 2)
                                     : eta[r] + batch->rows[r].offset;
    }
    if (newton->is_measuring)
        measure_step(newton, batch, y, eta);
    compute_likelihood_terms(link, newton->is_expected, y, eta, batch->row_count, terms);

    for (int r = 0; r < batch->row_count && newton->is_measuring; r++)
        newton->has_saturated_rows |=
            is_saturated(get_separation_sign(link, y[r]), terms[r].gradient, newton->mean_response);

    double min_curvature = MIN_CURVATURE * newton->mean_response;
    double deviance = 0;
    for (int r = 0; r < batch->row_count; r++) {
        Row *row = &batch->rows[r];
        double curvature = terms[r].curvature > min_curvature ? terms[r].curvature : min_curvature;
        deviance += row->weight * terms[r].deviance;
        row->weight *= curvature;
        row_set_response(row, terms[r].gradient / curvature +
                                  (newton->is_starting ? eta[r] - row->offset : 0));
    }
    newton->deviance = dd_add(newton->deviance, dd_from_double(deviance));
}

typedef struct Evaluation {
    double deviance;
    StepExtremes extremes;
    Model *model; /* of the next step; nullptr if the deviance exceeds the limit */
} Evaluation;

/* Evaluates newton->trial. The extremes are those of newton->step if `is_measured`. */
static Evaluation evaluate_trial(Newton *newton, double max_deviance, bool is_measured) {
    RowEncoding *encoding = newton->working_rows.encoding;
    newton->deviance = dd_from_double(0);
    newton->extremes = (StepExtremes){.relative = is_measured ? 0 : INFINITY};
    newton->is_measuring = is_measured;
    Stats *stats = nullptr;
    if (newton->projection != nullptr)
        projection_sum_rows(newton->projection, newton->working_rows);
    else
        stats = stored_rows_compute_gram(newton->working_rows);
    newton->is_measuring = false;

    Evaluation evaluation = {newton->deviance.hi, newton->extremes, nullptr};
    if (evaluation.deviance <= max_deviance) {
        GramView gram = stats != nullptr ? stats_get_gram(stats) : (GramView){};
        const Design *design =
            stats != nullptr
                ? encoding->create_design(encoding, &gram, STATS_WEIGHTED)
                : projection_solve(newton->projection, newton->working_rows, STATS_WEIGHTED);
        evaluation.model = ols_fit_step(design, newton->is_included);
        if (stats == nullptr && !projection_get_result(newton->projection).converged)
            model_discard_estimates(evaluation.model, FIT_NOT_CONVERGED);
    }
    if (stats != nullptr)
        host_free(stats);
    return evaluation;
}

/* Returns the weighted mean square of the change of η by the step that `model` estimates. */
static double compute_mean_square_step(const Newton *newton, const Model *model) {
    const Design *design = model->design;
    dd square = {};
    for (int j = 0; j < design->coefficient_count; j++)
        square = dd_add(square, dd_mul(model->coef[j],
                                       design_get_product(design, j, design->coefficient_count)));
    if (newton->projection != nullptr)
        square.hi += projection_get_result(newton->projection).response_square;
    return fabs(square.hi) / design_get_weight_sum(design).hi;
}

/*
 * Evaluates the point newton->step from newton->base, with the step halved until the deviance is at
 * most `base_deviance`. The result has no model if no step is that small.
 */
static Evaluation search_line(Newton *newton, double base_deviance, bool is_measured) {
    constexpr int MAX_HALVINGS = 200;
    constexpr double DEVIANCE_TOLERANCE = 1e-11;
    /* The terms of the deviance have rounding errors of the size of the mean response. */
    double scale =
        base_deviance +
        newton->mean_response * gram_get(newton->rows->gram, CONSTANT_COLUMN, CONSTANT_COLUMN).hi;
    Evaluation evaluation = {};
    for (int halving = 0; halving <= MAX_HALVINGS && evaluation.model == nullptr; halving++) {
        predictor_add(newton->rows, newton->trial, newton->base, exp2(-halving), newton->step);
        evaluation =
            evaluate_trial(newton, base_deviance + DEVIANCE_TOLERANCE * scale, is_measured);
    }
    return evaluation;
}

/* Fixes the coefficients that are estimated: those of `model`, whose weights are all moderate. */
static void select_coefficients(Newton *newton, const Model *model, GlmFit *fit) {
    fit->first_stats = model->design->stats;
    newton->is_included = model_mark_estimated(model);
}

/* Evaluates newton->trial, or else `null_model`, whichever fits better. */
static Evaluation evaluate_start(Newton *newton, NullModel null_model) {
    Evaluation evaluation =
        evaluate_trial(newton, null_model.deviance > 0 ? null_model.deviance : INFINITY, false);
    if (evaluation.model != nullptr)
        return evaluation;
    predictor_copy(newton->rows, newton->trial, newton->base);
    newton->trial.coef[CONSTANT_COLUMN] = dd_from_double(null_model.intercept);
    return evaluate_trial(newton, INFINITY, false);
}

/* Takes the step from linear predictors that are near the responses. */
static Evaluation start_from_responses(Newton *newton, NullModel null_model, GlmFit *fit) {
    newton->is_starting = true;
    Evaluation evaluation = evaluate_trial(newton, INFINITY, false);
    newton->is_starting = false;
    if (evaluation.model == nullptr || !model_has_estimates(evaluation.model))
        return evaluation;
    select_coefficients(newton, evaluation.model, fit);
    predictor_assign(newton->rows, newton->trial, evaluation.model, newton->projection);
    return evaluate_start(newton, null_model);
}

/* Returns the evaluation of the last point. fit->model is set only if it has converged. */
static Evaluation run_iterations(Newton *newton, Evaluation evaluation, int max_iterations,
                                 GlmFit *fit) {
    constexpr double MAX_MEAN_SQUARE_STEP = 1e-16;
    /* Of the last step but one in any row, since a row of small weight adds little to the mean. */
    constexpr double MAX_RELATIVE_CHANGE = 1e-3;
    /* Measuring a step costs time, and is of use only near the end or under separation. */
    constexpr double MAX_MEASURED_MEAN_SQUARE = 1e-6;
    constexpr int MAX_UNMEASURED_ITERATIONS = 6;
    constexpr int SEARCH_INTERVAL = 20;
    for (fit->iteration_count = 1;
         evaluation.model != nullptr && model_has_estimates(evaluation.model);
         fit->iteration_count++) {
        REPORT_PROGRESS("reweighted least squares: iteration %d, deviance %.10g",
                        fit->iteration_count, evaluation.deviance);
        double mean_square = compute_mean_square_step(newton, evaluation.model);
        bool is_converged = mean_square <= MAX_MEAN_SQUARE_STEP &&
                            evaluation.extremes.relative <= MAX_RELATIVE_CHANGE;
        bool is_search_due = newton->has_saturated_rows &&
                             (is_converged || fit->iteration_count % SEARCH_INTERVAL == 0);
        fit->is_separated =
            !newton->is_unseparated &&
            (remove_separated_rows(newton->rows, newton->step, evaluation.extremes,
                                   &fit->remaining) ||
             (is_search_due && remove_saturated_rows(newton->rows, newton->trial,
                                                     newton->mean_response, &fit->remaining)));
        if (is_converged && !fit->is_separated)
            fit->model = evaluation.model;
        if (is_converged || fit->is_separated || fit->iteration_count >= max_iterations)
            break;
        predictor_copy(newton->rows, newton->base, newton->trial);
        predictor_assign(newton->rows, newton->step, evaluation.model, newton->projection);
        model_free_step(evaluation.model);
        evaluation = search_line(newton, evaluation.deviance,
                                 mean_square <= MAX_MEASURED_MEAN_SQUARE ||
                                     fit->iteration_count > MAX_UNMEASURED_ITERATIONS);
    }
    return evaluation;
}

/* Takes the last step, and makes fit->model, which estimates that step, estimate the predictor. */
static void finish_model(Newton *newton, GlmFit *fit) {
    Model *model = fit->model;
    predictor_assign(newton->rows, newton->step, model, newton->projection);
    predictor_add(newton->rows, newton->trial, newton->trial, 1, newton->step);
    if (newton->rows->link == LINK_PROBIT) {
        newton->is_expected = true;
        model = fit->model = evaluate_trial(newton, INFINITY, false).model;
    }
    if (!model_has_estimates(model))
        return;
    const Design *design = model->design;
    model->status = FIT_OK;
    for (int j = design->has_intercept ? 0 : 1; j < design->coefficient_count; j++) {
        if (model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            model->coef[j] = newton->trial.coef[design->columns[j]];
        else
            model->status = get_worse_status(
                model->status, newton->is_included[j] ? FIT_PRECISION_LOST : FIT_COLLINEAR);
    }
    if (!model_has_estimates(model))
        model_discard_estimates(model, model->status);
    fit->predictor = newton->trial;
    fit->residual_rows = newton->projection != nullptr
                             ? projection_add_stage(newton->projection, newton->working_rows)
                             : newton->working_rows;
}

static Newton *newton_create(const GlmRows *rows, const ResponseSummary *summary) {
    bool is_interior = isfinite(apply_link(rows->link, summary->mean));
    Newton *newton = NEW(Newton, 1);
    *newton = (Newton){.rows = rows,
                       .mean_response = is_interior ? summary->mean : 0.5,
                       .base = predictor_create(rows),
                       .step = predictor_create(rows),
                       .trial = predictor_create(rows)};
    newton->working_rows =
        stored_rows_add_stage(rows->encoded, &newton->stage, compute_working_rows);
    if (rows->keys != nullptr)
        newton->projection =
            projection_create((ProjectionOptions){.keys = rows->keys,
                                                  .structure = rows->structure,
                                                  .gram = rows->gram,
                                                  .max_iterations = MAX_SOLVER_ITERATIONS,
                                                  .is_newton_step = true});
    return newton;
}

/*
 * Sets the trial point of `newton` to the fit of a sample of its rows, if they are many and have no
 * fixed effects. Returns the sample's rank if it did, and otherwise NO_INDEX.
 */
static int start_from_sample(Newton *newton, const ResponseSummary *summary) {
    constexpr uint64_t SAMPLE_INTERVAL = 32;
    constexpr int64_t MIN_ROWS_PER_COLUMN = 256 * SAMPLE_INTERVAL;
    constexpr int MAX_SAMPLE_ITERATIONS = 15;
    GlmRows rows = *newton->rows;
    const RowTable *table = rows.encoded.table;
    if (rows.keys != nullptr || table->row_count < MIN_ROWS_PER_COLUMN * rows.gram->column_count)
        return NO_INDEX;
    RowTable sample = row_table_create(newton, table->number_count, table->key_count);
    uint64_t row_index = 0;
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);)
        for (int r = 0; r < records.row_count; r++)
            if (mix_bits(++row_index) % SAMPLE_INTERVAL == 0)
                row_table_append_copy(&sample, &records, r);
    rows.encoded.table = &sample;

    Newton *trial = newton_create(&rows, summary);
    GlmFit fit = {};
    run_iterations(trial, start_from_responses(trial, (NullModel){}, &fit), MAX_SAMPLE_ITERATIONS,
                   &fit);
    if (fit.is_separated)
        spool_close(fit.remaining.spool);
    spool_close(sample.spool);
    if (fit.model != nullptr)
        predictor_copy(&rows, newton->trial, trial->trial);
    return fit.model != nullptr ? model_get_rank(fit.model) : NO_INDEX;
}

GlmFit glm_fit(const GlmRows *rows, const ResponseSummary *summary, Method method,
               int max_iterations) {
    RowEncoding *encoding = rows->encoded.encoding;
    const Design *design = encoding->create_design(
        encoding, rows->gram, encoding->flags | (rows->keys != nullptr ? STATS_WITHIN : 0));
    Newton *newton = newton_create(rows, summary);
    NullModel null_model =
        fit_null_model(rows, summary, design->has_intercept || rows->keys != nullptr);

    GlmFit fit = {.projection = newton->projection};
    int sample_rank = start_from_sample(newton, summary);
    bool has_start = sample_rank != NO_INDEX;
    if (has_start) {
        const Model *model = ols_fit_step(design, nullptr);
        select_coefficients(newton, model, &fit);
        /* A direction that separated all rows would separate a sample that has their rank. */
        newton->is_unseparated = sample_rank == model_get_rank(model);
    }
    Evaluation last = run_iterations(newton,
                                     has_start ? evaluate_start(newton, null_model)
                                               : start_from_responses(newton, null_model, &fit),
                                     max_iterations, &fit);
    if (fit.model != nullptr) {
        finish_model(newton, &fit);
    } else {
        bool has_failed = last.model != nullptr && !model_has_estimates(last.model);
        fit.model =
            model_create(design, method, has_failed ? last.model->status : FIT_NOT_CONVERGED);
        fit.model->covariance_type = COVARIANCE_CLASSICAL;
        predictor_free(newton->trial);
    }
    predictor_free(newton->base);
    predictor_free(newton->step);
    fit.model->method = method;
    *model_get_supplement(fit.model) =
        (Supplement){.null_loss = null_model.deviance,
                     .deviance = fmax(last.deviance, 0),
                     .log_likelihood = summary->saturated_likelihood - last.deviance / 2,
                     .dispersion = 1};
    return fit;
}
