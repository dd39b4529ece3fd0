/* linreg_to_json. */
#include "pg/types/values.h"

#include "lib/stringinfo.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"

#include "core/model/inference.h"
#include "core/report/report.h"
#include "pg/support/text.h"

static void put_key(StringInfo json, const char *key) {
    if (json->data[json->len - 1] != '{')
        appendStringInfoChar(json, ',');
    escape_json(json, from_utf8(key));
    appendStringInfoChar(json, ':');
}

/* As in to_jsonb, an infinity is a string. */
static void put_number(StringInfo json, const char *key, double value) {
    put_key(json, key);
    if (isnan(value))
        appendStringInfoString(json, "null");
    else
        appendStringInfo(json, isinf(value) ? "\"%s\"" : "%s", format_number(value));
}

static void put_string(StringInfo json, const char *key, const char *value) {
    put_key(json, key);
    if (value == nullptr)
        appendStringInfoString(json, "null");
    else
        escape_json(json, from_utf8(value));
}

static void begin_object(StringInfo json, const char *key) {
    put_key(json, key);
    appendStringInfoChar(json, '{');
}

static void put_coefficients(StringInfo json, Model *model, const Report *report, double level) {
    double critical_value = model_get_critical_value(model, level);
    Dictionary *names = dictionary_create(json);
    begin_object(json, "coefficients");
    for (int i = 0; i < report->coefficient_count; i++) {
        if (dictionary_intern(names, report->terms[i], strlen(report->terms[i])) != i)
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("two terms of the model are named \"%s\"", from_utf8(report->terms[i])),
                    errhint("Rename a column, or use linreg_coefficients."));
        begin_object(json, report->terms[i]);
        put_number(json, "estimate", report->coef[i]);
        put_number(json, "std_err", report->std_err[i]);
        put_number(json, "t_stat", report->t_stat[i]);
        put_number(json, "p_value", report->p_value[i]);
        put_number(json, "conf_low", report->coef[i] - critical_value * report->std_err[i]);
        put_number(json, "conf_high", report->coef[i] + critical_value * report->std_err[i]);
        appendStringInfoChar(json, '}');
    }
    appendStringInfoChar(json, '}');

    /* A jsonb object does not keep the order of its keys. */
    put_key(json, "terms");
    appendStringInfoChar(json, '[');
    for (int i = 0; i < report->coefficient_count; i++) {
        appendStringInfoString(json, i > 0 ? "," : "");
        escape_json(json, from_utf8(report->terms[i]));
    }
    appendStringInfoChar(json, ']');
}

static void put_metrics(StringInfo json, const MetricList *metrics) {
    put_key(json, "metrics");
    appendStringInfoChar(json, '[');
    for (int i = 0; i < metrics->count; i++) {
        const Metric *metric = &metrics->items[i];
        appendStringInfoString(json, i > 0 ? ",{" : "{");
        put_string(json, "metric", get_metric_name(metric->kind));
        put_string(json, "term", metric->term[0] != '\0' ? metric->term : nullptr);
        put_number(json, "value", metric->value);
        appendStringInfoChar(json, '}');
    }
    appendStringInfoChar(json, ']');
}

SQL_FUNCTION(linreg_to_json) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    double level = PG_GETARG_FLOAT8(1);
    check_level(level);
    Report report = model_create_report(model);
    StringInfo json = makeStringInfo();
    appendStringInfoChar(json, '{');
    put_coefficients(json, model, &report, level);
    put_number(json, "r2", report.r2);
    put_number(json, "adj_r2", report.adj_r2);
    put_number(json, "f_stat", report.f_stat);
    put_number(json, "f_p_value", report.f_p_value);
    put_number(json, "sigma", report.sigma);
    put_number(json, "rss", report.rss);
    put_number(json, "tss", report.tss);
    put_number(json, "log_lik", report.log_lik);
    put_number(json, "aic", report.aic);
    put_number(json, "bic", report.bic);
    put_number(json, "df_model", report.df_model);
    put_number(json, "df_resid", report.df_resid);
    put_number(json, "rank", model_has_estimates(model) ? (double)report.rank : NAN);
    put_number(json, "n", (double)report.row_count);
    put_number(json, "n_skipped", (double)report.skipped_count);
    put_number(json, "sum_weights", report.sum_weights);
    put_number(json, "lambda", report.lambda);
    put_number(json, "l1_ratio", report.l1_ratio);
    put_string(json, "response", report.response);
    put_string(json, "formula", report.formula);
    put_string(json, "method", report.method);
    put_string(json, "status", report.status);
    put_metrics(json, model->supplement != nullptr ? &model->supplement->metrics : &(MetricList){});
    appendStringInfoChar(json, '}');
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(json->data));
}
