#include "core/fit/fit.h"

#include "core/base/host.h"
#include "core/estimators/glm/irls.h"
#include "core/estimators/glm/separation.h"
#include "core/estimators/ols/ols.h"
#include "core/fit/covariance.h"
#include "core/model/degrees_of_freedom.h"

typedef struct Fit {
    const FitProblem *problem;
    StoredRows rows; /* those that remain */
    RowTable copy;   /* their table, once any were removed */
    int64_t singleton_count;
    int64_t separated_count;
    GramView gram;    /* of `rows` */
    GlmRows glm_rows; /* referred to by `residual_rows` */
    Projection *projection;
    int iteration_count;
    StoredRows residual_rows;
    FitResult result;
} Fit;

/* Replaces the rows of `fit` by `remaining`, and adds the number of removed rows to `count`. */
static void replace_table(Fit *fit, RowTable remaining, int64_t *count) {
    *count += fit->rows.table->row_count - remaining.row_count;
    if (fit->copy.spool != nullptr)
        spool_close(fit->copy.spool);
    fit->copy = remaining;
    fit->rows.table = &fit->copy;
}

static void remove_levels(Fit *fit, bool *is_removed, int64_t *count) {
    replace_table(fit, copy_without_levels(fit->rows.table, fit->problem->effects, is_removed),
                  count);
    host_free(is_removed);
}

/* Returns the design of the rows of `fit`, before any fixed effects are absorbed. */
static const Design *create_raw_design(const Fit *fit) {
    RowEncoding *encoding = fit->rows.encoding;
    return encoding->create_design(encoding, &fit->gram,
                                   encoding->flags |
                                       (fit->problem->effects != nullptr ? STATS_WITHIN : 0));
}

/* Sets the result of `fit` to a model without estimates, with `status`. */
static void set_failure(Fit *fit, FitStatus status) {
    const Design *design = create_raw_design(fit);
    Model *model = fit_design(design, fit->problem->term_roles).model;
    model->status = status;
    model_discard_estimates(model, status);
    model->method = fit->problem->method;
    *model_get_supplement(model) = (Supplement){};
    fit->result.model = model;
}

/* Removes singletons and sums the rows. Returns false, with a result, if they cannot be fitted. */
static bool prepare_rows(Fit *fit) {
    const FitProblem *problem = fit->problem;
    bool *is_singleton = problem->effects != nullptr && !problem->keeps_singletons
                             ? find_singleton_levels(fit->rows, problem->effects)
                             : nullptr;
    if (is_singleton != nullptr)
        remove_levels(fit, is_singleton, &fit->singleton_count);
    fit->gram = stats_get_gram(stored_rows_compute_gram(fit->rows));
    if (fit->separated_count > 0)
        fit->rows.encoding->choose_references(fit->rows.encoding, &fit->gram);
    FitStatus status = design_get_status(create_raw_design(fit));
    if (status == FIT_NO_ROWS && fit->separated_count + fit->singleton_count > 0)
        status = fit->separated_count > 0 ? FIT_COMPLETE_SEPARATION : FIT_ONLY_SINGLETONS;
    if (status != FIT_OK) {
        set_failure(fit, status);
    } else if (problem->effects != nullptr) {
        effect_structure_free(&fit->result.effects.structure);
        fit->result.effects.structure = compute_effect_structure(fit->rows.table, problem->effects);
    }
    return status == FIT_OK;
}

TwoStageFit fit_design(const Design *design, const CoefficientRole *term_roles) {
    if (term_roles == nullptr)
        return (TwoStageFit){.model = ols_fit(design, nullptr)};
    CoefficientRole *roles = NEW(CoefficientRole, design->coefficient_count);
    for (int t = 0; t < design->term_count; t++) {
        ModelTerm term = design_get_term(design, t);
        for (int i = 0; i < term.coefficient_count; i++)
            roles[term.first_coefficient + i] = term_roles[t];
    }
    return two_stage_fit(design, roles);
}

typedef struct ResidualStage {
    RowStage stage;
    dd *combination; /* by column: the response minus the prediction */
} ResidualStage;

static void compute_residuals(RowStage *stage, StoredBatch *batch) {
    double residuals[RECORD_BATCH_ROWS];
    kernels->compute_dot_products(batch->rows, batch->row_count,
                                  ((const ResidualStage *)stage)->combination, residuals);
    for (int r = 0; r < batch->row_count; r++)
        row_set_response(&batch->rows[r], residuals[r]);
}

static void fit_least_squares(Fit *fit) {
    const FitProblem *problem = fit->problem;
    EffectEstimates *effects = &fit->result.effects;
    if (!prepare_rows(fit))
        return;
    StoredRows rows = fit->rows;
    if (problem->effects != nullptr) {
        fit->projection = projection_create((ProjectionOptions){
            .keys = problem->effects,
            .structure = &effects->structure,
            .gram = &fit->gram,
            .max_iterations =
                problem->max_iterations > 0 ? problem->max_iterations : MAX_SOLVER_ITERATIONS});
        projection_sum_rows(fit->projection, rows);
    }
    TwoStageFit stages = fit_design(
        fit->projection != nullptr ? projection_solve(fit->projection, rows, rows.encoding->flags)
                                   : create_raw_design(fit),
        problem->term_roles);
    Model *model = fit->result.model = stages.model;
    if (fit->projection != nullptr) {
        ProjectionResult solution = projection_get_result(fit->projection);
        fit->iteration_count = solution.iteration_count;
        if (!solution.converged) {
            set_failure(fit, FIT_NOT_CONVERGED);
            return;
        }
        rows = projection_add_stage(fit->projection, rows);
    }
    ResidualStage *residuals = NEW(ResidualStage, 1);
    residuals->combination = model_create_residual_combination(model);
    if (fit->projection != nullptr) {
        effects->estimates = NEW(double, effect_keys_get_level_count(problem->effects));
        effects->constant =
            projection_combine(fit->projection, residuals->combination, effects->estimates);
    }
    rows = stored_rows_add_stage(rows, &residuals->stage, compute_residuals);
    fit->residual_rows = problem->term_roles != nullptr ? two_stage_add_stage(&stages, rows) : rows;
}

/* `full_stats` are those of an iteration before rows were removed, or nullptr. */
static void finish_glm(Fit *fit, const GlmFit *glm, const Stats *full_stats) {
    Model *model = fit->result.model = glm->model;
    fit->projection = glm->projection;
    if (!model_has_estimates(model))
        return;
    fit->residual_rows = glm->residual_rows;
    fit->result.effects.estimates = glm->predictor.effects;
    fit->result.effects.constant = glm->predictor.coef[CONSTANT_COLUMN];
    if (fit->separated_count > 0)
        model->status = FIT_SEPARATION;
    if (full_stats != nullptr) {
        GramView gram = stats_get_gram(full_stats);
        const Design *design =
            fit->rows.encoding->create_design(fit->rows.encoding, &gram, full_stats->flags);
        model->supplement->is_unbounded =
            find_unbounded_coefficients(model, ols_fit_step(design, nullptr));
    }
}

/* Removing separated rows can create singletons and further separation, so this repeats. */
static void fit_glm(Fit *fit) {
    const FitProblem *problem = fit->problem;
    const Stats *full_stats = nullptr;
    while (prepare_rows(fit)) {
        fit->glm_rows = (GlmRows){fit->rows, get_method_info(problem->method)->link, &fit->gram,
                                  problem->effects, &fit->result.effects.structure};
        ResponseSummary summary = summarize_responses(&fit->glm_rows);
        if (!summary.is_valid) {
            set_failure(fit, FIT_INVALID_RESPONSE);
            return;
        }
        if (summary.is_level_separated != nullptr) {
            remove_levels(fit, summary.is_level_separated, &fit->separated_count);
            continue;
        }
        GlmFit glm =
            glm_fit(&fit->glm_rows, &summary, problem->method,
                    problem->max_iterations > 0 ? problem->max_iterations : MAX_GLM_ITERATIONS);
        fit->iteration_count += glm.iteration_count;
        if (!glm.is_separated) {
            finish_glm(fit, &glm, full_stats);
            return;
        }
        full_stats = full_stats != nullptr ? full_stats : glm.first_stats;
        if (glm.projection != nullptr)
            projection_free(glm.projection);
        replace_table(fit, glm.remaining, &fit->separated_count);
    }
}

/* The statistics of a model with a link have working weights, so it stores the rows' own. */
static void set_glm_counts(const Fit *fit, Model *model) {
    Supplement *supplement = model->supplement;
    supplement->weight_flags = fit->rows.encoding->flags;
    supplement->weight_sum = gram_get(&fit->gram, CONSTANT_COLUMN, CONSTANT_COLUMN).hi;
    supplement->observation_count = (supplement->weight_flags & STATS_FREQUENCY) != 0
                                        ? supplement->weight_sum
                                        : (double)fit->gram.counts->rows;
    /* Classical errors with fixed effects have fixest's factor (N - 1)/(N - K). R's glm has none.
     */
    double df = model_get_residual_df(model);
    if (fit->problem->effects != nullptr && df > 0 &&
        fit->problem->covariance.type == COVARIANCE_CLASSICAL)
        supplement->dispersion = fmax((supplement->observation_count - 1) / df, 1);
}

static double compute_overall_r2(const Fit *fit, Model *model) {
    const Design *design = create_raw_design(fit);
    int response = design->coefficient_count;
    double total = design_compute_centered_product(design, response, response).hi;
    return total > squared(design_get_centering_error(design, response))
               ? 1 - squared(model_get_norms(model).residual) / total
               : NAN;
}

static void add_metrics(const Fit *fit, Model *model) {
    const FitProblem *problem = fit->problem;
    const EffectStructure *structure = &fit->result.effects.structure;
    MetricList *metrics = &model_get_supplement(model)->metrics;
    bool has_link = method_has_link(model->method);
    if (problem->effects != nullptr && model_has_estimates(model)) {
        if (!has_link)
            metric_list_add(metrics, METRIC_OVERALL_R2, nullptr, compute_overall_r2(fit, model));
        for (int k = 0; k < problem->effects->sizes.effect_count; k++)
            metric_list_add(metrics, METRIC_LEVELS, problem->effect_names[k],
                            structure->level_counts[k]);
        if (structure->components.count > 0)
            metric_list_add(metrics, METRIC_COMPONENTS, nullptr, structure->components.count);
    }
    if (problem->effects != nullptr)
        metric_list_add(metrics, METRIC_SINGLETON_ROWS, nullptr, (double)fit->singleton_count);
    if (has_link)
        metric_list_add(metrics, METRIC_SEPARATED_ROWS, nullptr, (double)fit->separated_count);
    if (has_link || problem->effects != nullptr)
        metric_list_add(metrics, METRIC_ITERATIONS, nullptr, fit->iteration_count);
}

FitResult fit_stored_rows(const FitProblem *problem) {
    Fit *fit = NEW(Fit, 1);
    *fit = (Fit){.problem = problem, .rows = problem->rows};
    if (method_has_link(problem->method)) {
        fit_glm(fit);
        set_glm_counts(fit, fit->result.model);
    } else {
        fit_least_squares(fit);
    }
    Model *model = fit->result.model;
    add_metrics(fit, model);
    fit_covariance(model, problem, fit->residual_rows,
                   problem->effects != nullptr ? &fit->result.effects.structure : nullptr);
    if (fit->projection != nullptr && model_has_estimates(model))
        complete_effect_estimates(&fit->result.effects, model, problem->effects, fit->projection);
    if (fit->projection != nullptr)
        projection_free(fit->projection);
    if (fit->copy.spool != nullptr)
        spool_close(fit->copy.spool);
    return fit->result;
}
