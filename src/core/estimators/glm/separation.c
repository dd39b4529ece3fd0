/*
 * Under separation Newton's steps tend to a separating direction. A row that is merely far from the
 * others can cause similar steps, so a step is only a candidate. Subtracting its least-squares fit
 * over the rows that it hardly changes leaves a direction that changes them not at all, as judged
 * by the rank test. If that moves no other row backward, it is a proof.
 */
#include "core/estimators/glm/separation.h"

#include "core/base/progress.h"
#include "core/estimators/glm/family.h"
#include "core/estimators/ols/ols.h"
#include "core/model/estimability.h"

typedef struct Candidate {
    RowStage stage;
    const GlmRows *rows;
    Predictor step;
    double threshold; /* of a forward change, above which a row is taken as separated */
    /* Of the latest batch: */
    int signs[RECORD_BATCH_ROWS]; /* the separation sign, or 0 if the row is not taken */
    double changes[RECORD_BATCH_ROWS];
} Candidate;

/* Makes the step the response, and gives the separated rows no weight. */
static void select_remaining_rows(RowStage *stage, StoredBatch *batch) {
    Candidate *candidate = (Candidate *)stage;
    predictor_evaluate(candidate->rows, candidate->step, batch, candidate->changes);
    for (int r = 0; r < batch->row_count; r++) {
        Row *row = &batch->rows[r];
        int sign = get_separation_sign(candidate->rows->link, get_raw_response(row));
        candidate->signs[r] = sign * candidate->changes[r] > candidate->threshold ? sign : 0;
        row->weight = candidate->signs[r] == 0;
        row_set_response(row, candidate->changes[r]);
    }
}

/* Sets `fit` to the least-squares fit of `selected`. Returns false if that cannot be computed. */
static bool fit_selected_rows(const GlmRows *rows, StoredRows selected, Predictor fit) {
    Stats *stats = stored_rows_compute_gram(selected);
    if (stats->counts.rows == 0)
        return true;
    GramView gram = stats_get_gram(stats);
    Projection *projection = nullptr;
    const Design *design = nullptr;
    if (rows->keys != nullptr) {
        projection =
            projection_create((ProjectionOptions){.keys = rows->keys,
                                                  .structure = rows->structure,
                                                  .gram = &gram,
                                                  .max_iterations = MAX_SOLVER_ITERATIONS});
        projection_sum_rows(projection, selected);
        design = projection_solve(projection, selected, 0);
    } else {
        design = selected.encoding->create_design(selected.encoding, &gram, 0);
    }
    Model *model = ols_fit_step(design, nullptr);
    bool is_fitted = model_has_estimates(model) &&
                     (projection == nullptr || projection_get_result(projection).converged);
    predictor_assign(rows, fit, model, projection);
    if (projection != nullptr)
        projection_free(projection);
    host_free(stats);
    model_free_step(model);
    return is_fitted;
}

/* A probit's step is about 1/η, and that of the other links about 1. */
static bool is_candidate(StepExtremes extremes) {
    constexpr double MIN_FORWARD_CHANGE = 0.05;
    constexpr double MAX_BACKWARD_FRACTION = 1e-3;
    return extremes.forward > MIN_FORWARD_CHANGE &&
           extremes.backward < MAX_BACKWARD_FRACTION * fmin(extremes.forward, 1);
}

bool remove_separated_rows(const GlmRows *rows, Predictor step, StepExtremes extremes,
                           RowTable *remaining) {
    constexpr double THRESHOLD_FRACTION = 0.03;
    constexpr double ROUNDING_FRACTION = 1e-7;
    if (!is_candidate(extremes))
        return false;
    Candidate candidate = {
        .rows = rows, .step = step, .threshold = THRESHOLD_FRACTION * fmin(extremes.forward, 1)};
    StoredRows selected =
        stored_rows_add_stage(rows->encoded, &candidate.stage, select_remaining_rows);
    Predictor fit = predictor_create(rows);
    bool is_valid = fit_selected_rows(rows, selected, fit);
    *remaining =
        row_table_create(fit.coef, selected.table->number_count, selected.table->key_count);
    FOR_EACH_BATCH (batch, selected) {
        double fitted[RECORD_BATCH_ROWS];
        predictor_evaluate(rows, fit, &batch, fitted);
        for (int r = 0; r < batch.row_count; r++) {
            double forward = candidate.signs[r] * (candidate.changes[r] - fitted[r]);
            is_valid &= forward >= -ROUNDING_FRACTION * candidate.threshold;
            if (!(forward > candidate.threshold / 2))
                row_table_append_copy(remaining, &batch.records, r);
        }
        if (!is_valid)
            break;
    }
    predictor_free(fit);
    bool is_proved = is_valid && remaining->row_count < selected.table->row_count;
    if (!is_proved)
        spool_close(remaining->spool);
    return is_proved;
}

/* Relative to the other rows, so that a fit hardly changes those. */
constexpr double SATURATED_WEIGHT = 1e-7;

typedef struct Rectifier {
    RowStage stage;
    const GlmRows *rows;
    Predictor predictor;
    double mean_response;
    bool has_direction;
    Predictor direction;
    StepExtremes extremes; /* of `direction` */
} Rectifier;

/* The response is the forward part of the direction in saturated rows, and 0 in the others. */
static void rectify_direction(RowStage *stage, StoredBatch *batch) {
    Rectifier *rectifier = (Rectifier *)stage;
    const GlmRows *rows = rectifier->rows;
    double y[RECORD_BATCH_ROWS];
    double eta[RECORD_BATCH_ROWS];
    double changes[RECORD_BATCH_ROWS];
    LikelihoodTerms terms[RECORD_BATCH_ROWS];
    predictor_evaluate(rows, rectifier->predictor, batch, eta);
    predictor_evaluate(rows, rectifier->direction, batch, changes);
    for (int r = 0; r < batch->row_count; r++) {
        y[r] = get_raw_response(&batch->rows[r]);
        eta[r] += batch->rows[r].offset;
    }
    compute_likelihood_terms(rows->link, false, y, eta, batch->row_count, terms);
    for (int r = 0; r < batch->row_count; r++) {
        int sign = get_separation_sign(rows->link, y[r]);
        step_extremes_add(&rectifier->extremes, sign, changes[r], 0);
        sign = is_saturated(sign, terms[r].gradient, rectifier->mean_response) ? sign : 0;
        batch->rows[r].weight = sign != 0 ? SATURATED_WEIGHT : 1;
        row_set_response(&batch->rows[r],
                         sign * (rectifier->has_direction ? fmax(sign * changes[r], 0) : 1));
    }
}

/*
 * The iterative rectifier of Correia, Guimarães and Zylkin (2019). If a separating direction
 * exists, the largest forward change never falls below 1.
 */
bool remove_saturated_rows(const GlmRows *rows, Predictor predictor, double mean_response,
                           RowTable *remaining) {
    constexpr int MAX_ITERATIONS = 200;
    constexpr double MIN_FORWARD_CHANGE = 0.5;
    Rectifier rectifier = {.rows = rows,
                           .predictor = predictor,
                           .mean_response = mean_response,
                           .direction = predictor_create(rows)};
    StoredRows rectified =
        stored_rows_add_stage(rows->encoded, &rectifier.stage, rectify_direction);
    Predictor fit = predictor_create(rows);
    bool is_separated = false;
    for (int i = 0; i < MAX_ITERATIONS && fit_selected_rows(rows, rectified, fit); i++) {
        predictor_copy(rows, rectifier.direction, fit);
        rectifier.has_direction = true;
        rectifier.extremes = (StepExtremes){};
        FOR_EACH_BATCH (batch, rectified)
            REPORT_PROGRESS("search for separation: iteration %d", i + 1);
        if (rectifier.extremes.forward < MIN_FORWARD_CHANGE)
            break;
        if (is_candidate(rectifier.extremes)) {
            is_separated = remove_separated_rows(rows, fit, rectifier.extremes, remaining);
            break;
        }
    }
    predictor_free(fit);
    predictor_free(rectifier.direction);
    return is_separated;
}

/* A coefficient is undetermined if it takes part in a dependency that all the rows did not have. */
bool *find_unbounded_coefficients(Model *model, const Model *full_model) {
    int count = model->design->coefficient_count;
    DdArray unit_vector = dd_array_create((size_t)count);
    bool *is_unbounded = NEW(bool, count);
    bool has_unbounded = false;
    for (int j = 0; j < count; j++) {
        if (model->coefficient_status[j] == COEFFICIENT_ESTIMATED ||
            full_model->coefficient_status[j] != COEFFICIENT_ESTIMATED)
            continue;
        ColumnExpansion expansion = model_expand_aliased_column(model, j);
        for (int i = 0; i < count; i++) {
            if (model->coefficient_status[i] != COEFFICIENT_ESTIMATED)
                continue;
            unit_vector.hi[i] = 1;
            DdArray function = model->design->unshift != nullptr
                                   ? model_get_coefficient_function(model, i)
                                   : unit_vector;
            is_unbounded[i] |= !model_satisfies_expansion(model, expansion, function, (dd){});
            unit_vector.hi[i] = 0;
            has_unbounded |= is_unbounded[i];
        }
        host_free(expansion.factors);
    }
    return has_unbounded ? is_unbounded : nullptr;
}
