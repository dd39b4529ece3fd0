#include "core/report/report.h"

#include "core/base/host.h"
#include "core/diagnostics/wald.h"
#include "core/model/coefficients.h"
#include "core/model/distributions.h"
#include "core/model/standard_errors.h"

int model_list_coefficients(Model *model, double *coef) {
    int count = 0;
    for (int coefficient_index = 0; coefficient_index < model->design->coefficient_count;
         coefficient_index++)
        if (model->coefficient_status[coefficient_index] != COEFFICIENT_EXCLUDED)
            coef[count++] = model->coefficient_status[coefficient_index] == COEFFICIENT_ESTIMATED
                                ? model_get_coefficient(model, coefficient_index).hi
                                : NAN;
    return count;
}

static void report_set_coefficients(Report *report, Model *model) {
    int max_count = model->design->coefficient_count;
    report->terms = NEW(const char *, max_count);
    report->coef = NEW(double, 4 * max_count);
    report->std_err = report->coef + max_count;
    report->t_stat = report->std_err + max_count;
    report->p_value = report->t_stat + max_count;
    report->coefficient_count = model_list_coefficients(model, report->coef);

    double *z = model_has_standard_errors(model) ? model_allocate_whitened(model) : nullptr;
    for (int coefficient_index = 0, i = 0; coefficient_index < max_count; coefficient_index++) {
        if (model->coefficient_status[coefficient_index] == COEFFICIENT_EXCLUDED)
            continue;
        host_check_interrupts();
        report->terms[i] = design_get_name(model->design, coefficient_index);
        report->std_err[i] = NAN;
        if (z != nullptr && !isnan(report->coef[i])) {
            model_whiten_coefficient(model, coefficient_index, z);
            report->std_err[i] = model_compute_standard_error(model, z);
        }
        report->t_stat[i] = model_compute_t_statistic(model, report->coef[i], report->std_err[i]);
        i++;
    }
    /* A separate loop, so that the CPU can pipeline the divisions above. */
    double df = model_get_test_df(model);
    for (int i = 0; i < report->coefficient_count; i++)
        report->p_value[i] = compute_t_p_value(report->t_stat[i], df);
}

static void report_set_likelihood(Report *report, Likelihood likelihood) {
    report->log_lik = likelihood.log_lik;
    report->aic = likelihood.aic;
    report->bic = likelihood.bic;
}

static void report_set_least_squares_fit(Report *report, Model *model) {
    FitNorms norms = model_get_norms(model);
    double df = model_get_residual_df(model);
    report->rss = squared(norms.residual);
    report->tss = squared(norms.total);
    report->sigma = model_get_sigma(model);
    report->r2 = squared(norms.explained / norms.total);
    if (df > 0)
        report->adj_r2 = 1 - squared(norms.residual / norms.total) * ((df + report->df_model) / df);
    if (report->df_model > 0 && model_has_standard_errors(model))
        report->f_stat = model->covariance != nullptr
                             ? wald_test_slopes(model).f_stat
                             : squared(norms.explained / report->sigma) / report->df_model;
    report->f_p_value = compute_f_p_value(report->f_stat, report->df_model, report->df_resid);
    /* Decaying weights do not describe the variances of the rows, so they give no likelihood. */
    if (get_method_info(model->method)->has_decay)
        return;
    report_set_likelihood(report, compute_likelihood(model->design, report->rank, norms.residual));
}

/* The statistics of these models do not give the total, and their tests are Wald tests. */
static void report_set_supplement_fit(Report *report, Model *model) {
    const Supplement *supplement = model->supplement;
    double df = model_get_residual_df(model);
    report->tss = supplement->null_loss;
    if (method_has_link(model->method)) {
        report->rss = supplement->deviance;
        report_set_likelihood(report, likelihood_create(supplement->log_likelihood,
                                                        model_get_parameter_count(model),
                                                        supplement->observation_count));
    } else {
        report->rss = squared(model_get_norms(model).residual);
        report->sigma = model_get_sigma(model);
        if (df > 0 && report->tss > 0)
            report->adj_r2 = 1 - report->rss / report->tss * ((df + report->df_model) / df);
    }
    if (report->tss > 0)
        report->r2 = 1 - report->rss / report->tss;
    if (report->df_model > 0 && model_has_standard_errors(model)) {
        WaldTest test = wald_test_slopes(model);
        report->f_stat = test.f_stat;
        report->f_p_value = test.p_value;
    }
    if (method_has_link(model->method))
        report->df_resid = df;
}

/* Penalized estimates have sums of squares, but no degrees of freedom or tests. */
static void report_set_penalized_fit(Report *report, const Model *model) {
    const Design *design = model->design;
    int response_index = design->coefficient_count;
    dd total = design_compute_total_square(design, response_index);
    bool is_constant = total.hi <= squared(design_get_centering_error(design, response_index));
    int slope_count = 0;
    for (int coefficient_index = 1; coefficient_index < design->coefficient_count;
         coefficient_index++)
        slope_count += model->coef[coefficient_index].hi != 0;
    dd residual =
        slope_count == 0 && !is_constant ? total : design_compute_rss(design, model->coef);
    report->rss = residual.hi;
    report->tss = is_constant ? 0 : total.hi;
    report->r2 = is_constant ? NAN : dd_sub(total, residual).hi / total.hi;
    report->df_model = NAN;
    report->df_resid = NAN;
    report->rank = slope_count + design->has_intercept;
}

/* Bounds have no fixed degrees of freedom, so a fit with them has sums of squares only. */
static void report_set_constrained_fit(Report *report, Model *model) {
    int parameter_count = report->rank - model->constraints.count;
    report_set_penalized_fit(report, model);
    report->rss = model->loss;
    report->r2 = report->tss > 0 ? 1 - report->rss / report->tss : NAN;
    if (!method_has_sigma(model->method))
        return;
    report->rank = parameter_count;
    report->df_model = fmax(parameter_count - model->design->has_intercept, 0);
    report->df_resid = model_get_residual_df(model);
    report->sigma = model_get_sigma(model);
    if (report->df_resid > 0)
        report->adj_r2 =
            1 - (1 - report->r2) *
                    design_get_residual_df(model->design, model->design->has_intercept) /
                    report->df_resid;
    report_set_likelihood(report,
                          compute_likelihood(model->design, parameter_count, sqrt(model->loss)));
}

static void append_count(Bytes *text, int64_t count, const char *noun) {
    bytes_printf(text, ", %lld %s%s", (long long)count, noun, count == 1 ? "" : "s");
}

static const char *describe_method(const Model *model) {
    const MethodInfo *method = get_method_info(model->method);
    const CovarianceInfo *covariance = get_covariance_info(model->covariance_type);
    const Design *design = model->design;
    Bytes text = {};
    bytes_put_text(&text, method->name);
    if (method->has_tau)
        bytes_printf(&text, ", tau %s", format_number(model->tau));
    if (model->constraints.count > 0)
        append_count(&text, model->constraints.count, "constraint");
    if (method->has_decay)
        bytes_printf(&text, ", half-life %s", format_number(model->decay.half_life));
    if ((model_get_weight_flags(model) & STATS_FREQUENCY) != 0)
        bytes_put_text(&text, ", frequency weights");
    else if (model_get_weight_flags(model) != 0)
        bytes_put_text(&text, ", weighted");
    if (design_has_flag(design, STATS_WITHIN))
        bytes_put_text(&text, ", fixed effects");
    if (covariance->has_standard_errors) {
        bytes_put_text(&text, "; ");
        bytes_put_text(&text, covariance->name);
        bytes_put_text(&text, " standard errors");
    }
    if (covariance->has_lags)
        append_count(&text, model->lag_count, "lag");
    if (covariance->has_clusters)
        append_count(&text, model->cluster_count, "cluster");
    return text.data;
}

Report model_create_report(Model *model) {
    const Design *design = model->design;
    const RowCounts *counts = &design->stats->counts;
    bool is_penalized = method_is_penalized(model->method);
    bool has_estimates = model_has_estimates(model);
    int rank = model_get_rank(model);
    Report report = {
        .r2 = NAN,
        .adj_r2 = NAN,
        .f_stat = NAN,
        .f_p_value = NAN,
        .sigma = NAN,
        .rss = NAN,
        .tss = NAN,
        .log_lik = NAN,
        .aic = NAN,
        .bic = NAN,
        .df_model = has_estimates ? (double)(rank - design->has_intercept) : NAN,
        .df_resid = has_estimates ? model_get_test_df(model) : NAN,
        .rank = rank,
        .row_count = counts->rows + counts->non_finite + counts->overflowed,
        .skipped_count = counts->skipped,
        .sum_weights =
            counts->non_finite + counts->overflowed > 0 ? NAN : model_get_weight_sum(model),
        .lambda = is_penalized ? model->lambda : NAN,
        .l1_ratio = is_penalized ? model->l1_ratio : NAN,
        .response = design_get_name(design, design->coefficient_count),
        .formula = design->formula,
        .method = describe_method(model),
        .status = get_status_info(model->status)->name,
    };
    report_set_coefficients(&report, model);
    if (has_estimates && is_penalized)
        report_set_penalized_fit(&report, model);
    else if (has_estimates && method_is_constrained(model->method))
        report_set_constrained_fit(&report, model);
    else if (has_estimates && method_is_least_squares(model->method))
        report_set_least_squares_fit(&report, model);
    else if (has_estimates && model->supplement != nullptr)
        report_set_supplement_fit(&report, model);
    return report;
}
