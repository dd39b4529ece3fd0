/* The results of a model that are not fields of linreg_model. */
#include "pg/types/values.h"

#include "core/model/degrees_of_freedom.h"
#include "core/report/report.h"
#include "pg/support/fields.h"

static void add_metric(const ResultRows *rows, const char *name, const char *term, double value) {
    Fields fields = {};
    put_text(&fields, name);
    put_text(&fields, term != nullptr && *term != '\0' ? term : nullptr);
    put_double(&fields, value);
    result_rows_add(rows, &fields);
}

SQL_FUNCTION(linreg_metrics) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    Report report = model_create_report(model);
    const MethodInfo *method = get_method_info(model->method);
    const CovarianceInfo *covariance = get_covariance_info(model->covariance_type);
    const MetricList *stored = &model_get_supplement(model)->metrics;
    bool has_link = method_has_link(model->method);
    const struct {
        const char *name;
        double value;
        bool applies;
    } metrics[] = {
        {"n", (double)report.row_count, true},
        {"n_skipped", (double)report.skipped_count, true},
        {"r2", report.r2, !method->needs_rows || !isnan(report.r2)},
        {"adj_r2", report.adj_r2, method_has_sigma(model->method)},
        {"sigma", report.sigma, method_has_sigma(model->method)},
        {"deviance", report.rss, has_link},
        {"null_deviance", report.tss, has_link},
        {"log_lik", report.log_lik, !isnan(report.log_lik)},
        {"aic", report.aic, !isnan(report.aic)},
        {"bic", report.bic, !isnan(report.bic)},
        {"loss", model_has_estimates(model) ? model->loss : NAN, method->loss_label != nullptr},
        {"absorbed_df", (double)design_get_absorbed_count(model->design),
         design_has_flag(model->design, STATS_WITHIN)},
        {"clusters", (double)model->cluster_count,
         covariance->has_clusters && isnan(metric_list_get(stored, METRIC_CLUSTERS))},
        {"lags", (double)model->lag_count, covariance->has_lags},
        {"half_life", model->decay.half_life, method->has_decay},
        {"effective_row_count", model->decay.effective_row_count, method->has_decay},
    };
    ResultRows rows = result_rows_begin(fcinfo);
    for (size_t i = 0; i < lengthof(metrics); i++)
        if (metrics[i].applies)
            add_metric(&rows, metrics[i].name, nullptr, metrics[i].value);
    for (int i = 0; i < stored->count; i++)
        add_metric(&rows, get_metric_name(stored->items[i].kind), stored->items[i].term,
                   stored->items[i].value);
    return result_rows_end(&rows);
}

/* Consumes the labels of a level of `effect` from `labels`, and joins them with "^". */
static const char *read_level_name(const FixedEffect *effect, ByteReader *labels) {
    Bytes name = {};
    for (int c = 0; c < effect->column_count; c++) {
        bytes_put_text(&name, c > 0 ? "^" : "");
        bytes_put_text(&name, byte_reader_read_string(labels));
    }
    return name.data;
}

SQL_FUNCTION(linreg_fixed_effects) {
    const Model *model = get_model_argument(PG_GETARG_DATUM(0));
    const FixedEffects *effects = model->effects;
    if (effects == nullptr && model_has_estimates(model))
        model_require_no_fixed_effects(model, "linreg_fixed_effects");
    ResultRows rows = result_rows_begin(fcinfo);
    for (int k = 0; effects != nullptr && k < effects->count; k++) {
        const FixedEffect *effect = &effects->items[k];
        ByteReader labels = effect->labels;
        for (int level = 0; level < effect->level_count; level++) {
            CHECK_FOR_INTERRUPTS();
            Fields fields = {};
            put_text(&fields, effect->name);
            put_text(&fields, read_level_name(effect, &labels));
            put_double(&fields, fixed_effects_get_reported(effects, k, level));
            result_rows_add(&rows, &fields);
        }
    }
    return result_rows_end(&rows);
}
