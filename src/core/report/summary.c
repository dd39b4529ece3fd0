/* The text report. */
#include <string.h>

#include "core/base/host.h"
#include "core/model/degrees_of_freedom.h"
#include "core/report/escape.h"
#include "core/report/report.h"

static const char *format_value(const char *format, int precision, double value) {
    if (isnan(value))
        return "NULL";
    if (isinf(value))
        return value > 0 ? "Inf" : "-Inf";
    return format_string(format, precision, value);
}

static const char *format_significant(double value, int digits) {
    return format_value("%.*g", digits, value);
}

/* Returns the decimals that give all `values` four significant digits, or -1 past MAX_DIGITS. */
static int choose_decimal_count(const double *values, int count) {
    constexpr int MAX_DIGITS = 11;
    int decimal_count = 0;
    int integer_digit_count = 1;
    for (int i = 0; i < count; i++) {
        if (!isfinite(values[i]) || values[i] == 0)
            continue;
        int magnitude = (int)floor(log10(fabs(values[i])));
        decimal_count = 3 - magnitude > decimal_count ? 3 - magnitude : decimal_count;
        integer_digit_count =
            magnitude + 1 > integer_digit_count ? magnitude + 1 : integer_digit_count;
    }
    return decimal_count + integer_digit_count <= MAX_DIGITS ? decimal_count : -1;
}

typedef struct TableColumn {
    const char **cells; /* cell 0 is the heading */
    int width;
} TableColumn;

static void set_cell(TableColumn *column, int row, const char *text) {
    int width = host_get_display_width(text);
    column->cells[row] = text;
    column->width = width > column->width ? width : column->width;
}

static TableColumn table_column_create(const char *heading, int count) {
    TableColumn column = {NEW(const char *, count + 1), 0};
    set_cell(&column, 0, heading);
    return column;
}

static TableColumn create_number_column(const char *heading, const double *values, int count,
                                        int decimal_count) {
    TableColumn column = table_column_create(heading, count);
    for (int i = 0; i < count; i++)
        set_cell(&column, i + 1,
                 decimal_count >= 0 ? format_value("%.*f", decimal_count, values[i])
                                    : format_value("%.*e", 3, values[i]));
    return column;
}

static const char *get_significance_code(double p) {
    static const struct {
        double threshold;
        const char *code;
    } codes[] = {{0.001, " ***"}, {0.01, " **"}, {0.05, " *"}, {0.1, " ."}};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (p < codes[i].threshold)
            return codes[i].code;
    return "";
}

static void write_coefficients(Bytes *out, const Model *model, const Report *report) {
    constexpr double MAX_FIXED_POINT_T = 1e9;
    bool has_standard_errors = get_covariance_info(model->covariance_type)->has_standard_errors;
    bool has_link = method_has_link(model->method);
    int count = report->coefficient_count;
    TableColumn columns[] = {
        table_column_create("", count),
        create_number_column("Estimate", report->coef, count,
                             choose_decimal_count(report->coef, count)),
        create_number_column("Std. Error", report->std_err, count,
                             choose_decimal_count(report->std_err, count)),
        table_column_create(has_link ? "z value" : "t value", count),
        table_column_create(has_link ? "Pr(>|z|)" : "Pr(>|t|)", count),
    };
    for (int i = 0; i < count; i++) {
        double t = report->t_stat[i];
        set_cell(&columns[0], i + 1, replace_control_characters(report->terms[i]));
        set_cell(&columns[3], i + 1,
                 format_value(fabs(t) < MAX_FIXED_POINT_T ? "%.*f" : "%.*e", 2, t));
        set_cell(&columns[4], i + 1, format_significant(report->p_value[i], 4));
    }

    bytes_put_text(out, "\nCoefficients:\n");
    for (int row = 0; row <= count; row++) {
        for (size_t c = 0; c < (has_standard_errors ? COUNT_OF(columns) : 2); c++) {
            const char *cell = columns[c].cells[row];
            int padding = columns[c].width - host_get_display_width(cell);
            if (c == 0)
                bytes_printf(out, "%s%*s", cell, padding, "");
            else
                bytes_printf(out, "  %*s%s", padding, "", cell);
        }
        bytes_printf(
            out, "%s\n",
            has_standard_errors && row > 0 ? get_significance_code(report->p_value[row - 1]) : "");
    }
    if (has_standard_errors)
        bytes_put_text(out,
                       "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1\n");
}

static const char *format_df(double df) {
    return format_significant(df, df == floor(df) ? 12 : 6);
}

static void write_least_squares(Bytes *out, const Model *model, const Report *report) {
    bool has_fixed_effects = design_has_flag(model->design, STATS_WITHIN);
    bytes_printf(out, "Residual standard error: %s on %s degrees of freedom\n",
                 format_significant(report->sigma, 4), format_df(model_get_residual_df(model)));
    bytes_printf(out, "%s R-squared: %s,  Adjusted R-squared: %s\n",
                 has_fixed_effects ? "Within" : "Multiple", format_significant(report->r2, 4),
                 format_significant(report->adj_r2, 4));
    if (!isnan(report->f_stat))
        bytes_printf(out, "F-statistic: %s on %s and %s DF,  p-value: %s\n",
                     format_significant(report->f_stat, 4), format_df(report->df_model),
                     format_df(report->df_resid), format_significant(report->f_p_value, 4));
    if (method_selects_terms(model->method) && method_is_least_squares(model->method))
        bytes_put_text(out, "The terms were selected on these rows, so the p-values are "
                            "optimistic.\n");
}

static void write_likelihood(Bytes *out, const Report *report) {
    bytes_printf(out, "Deviance: %s on %s degrees of freedom,  Null deviance: %s\n",
                 format_significant(report->rss, 7), format_df(report->df_resid),
                 format_significant(report->tss, 7));
    bytes_printf(out, "Deviance R-squared: %s,  Log-likelihood: %s,  AIC: %s\n",
                 format_significant(report->r2, 4), format_significant(report->log_lik, 7),
                 format_significant(report->aic, 7));
}

/* Writes a line of `heading` and each metric of `kind`, as "term (count)", if there is any. */
static void write_counts(Bytes *out, const MetricList *metrics, MetricKind kind,
                         const char *heading) {
    int written_count = 0;
    for (int i = 0; i < metrics->count; i++)
        if (metrics->items[i].kind == kind)
            bytes_printf(out, "%s%s (%s)", written_count++ == 0 ? heading : ", ",
                         replace_control_characters(metrics->items[i].term),
                         format_significant(metrics->items[i].value, 15));
    bytes_put_text(out, written_count > 0 ? "\n" : "");
}

static void write_instruments(Bytes *out, const Model *model) {
    const Design *design = model->design;
    int written_count = 0;
    for (int t = 0; t < design->term_count; t++) {
        ModelTerm term = design_get_term(design, t);
        int end = term.first_coefficient + term.coefficient_count;
        int excluded_count = 0;
        for (int j = term.first_coefficient; j < end; j++)
            excluded_count += model->coefficient_status[j] == COEFFICIENT_EXCLUDED;
        bool is_whole = excluded_count == term.coefficient_count;
        for (int j = term.first_coefficient;
             j < (is_whole && excluded_count > 0 ? term.first_coefficient + 1 : end); j++)
            if (model->coefficient_status[j] == COEFFICIENT_EXCLUDED)
                bytes_printf(
                    out, "%s%s", written_count++ == 0 ? "Instruments: " : ", ",
                    replace_control_characters(is_whole ? term.name : design_get_name(design, j)));
    }
    bytes_put_text(out, written_count > 0 ? "\n" : "");
}

/* Writes what linreg_fit removed, absorbed and grouped. */
static void write_sample(Bytes *out, const Model *model) {
    const MetricList *metrics = &model->supplement->metrics;
    double singleton_count = metric_list_get(metrics, METRIC_SINGLETON_ROWS);
    double separated_count = metric_list_get(metrics, METRIC_SEPARATED_ROWS);
    if (singleton_count > 0)
        bytes_printf(out, "Singleton rows removed: %s\n", format_significant(singleton_count, 15));
    if (separated_count > 0)
        bytes_printf(out, "Perfectly predicted rows removed: %s\n",
                     format_significant(separated_count, 15));
    write_counts(out, metrics, METRIC_LEVELS, "Fixed effects: ");
    write_counts(out, metrics, METRIC_CLUSTERS, "Clusters: ");
    if (get_method_info(model->method)->is_instrumented)
        write_instruments(out, model);
}

/* Each test's p-value is the metric after its statistic. */
static void write_supplement(Bytes *out, const MetricList *metrics) {
    static const char *const TEST_NAMES[METRIC_KIND_COUNT] = {[METRIC_FIRST_STAGE_F] =
                                                                  "First-stage F of ",
                                                              [METRIC_WU_HAUSMAN] = "Wu-Hausman F",
                                                              [METRIC_SARGAN] = "Sargan statistic"};
    double overall_r2 = metric_list_get(metrics, METRIC_OVERALL_R2);
    if (!isnan(overall_r2))
        bytes_printf(out, "Overall R-squared: %s\n", format_significant(overall_r2, 4));
    for (int i = 0; i + 1 < metrics->count; i++) {
        const Metric *metric = &metrics->items[i];
        if (TEST_NAMES[metric->kind] != nullptr && !isnan(metric->value))
            bytes_printf(out, "%s%s: %s,  p-value: %s\n", TEST_NAMES[metric->kind],
                         replace_control_characters(metric->term),
                         format_significant(metric->value, 4),
                         format_significant(metric[1].value, 4));
    }
    if (metric_list_get(metrics, METRIC_COVARIANCE_REPAIRED) > 0)
        bytes_put_text(out, "The covariance matrix was not positive semi-definite. Its negative "
                            "eigenvalues were set to zero.\n");
}

static void write_fit(Bytes *out, const Model *model, const Report *report) {
    if (method_has_sigma(model->method))
        write_least_squares(out, model, report);
    else if (method_has_link(model->method))
        write_likelihood(out, report);
    else if (method_is_penalized(model->method))
        bytes_printf(out, "Lambda: %s,  L1 ratio: %s,  Non-zero coefficients: %d\nR-squared: %s\n",
                     format_significant(report->lambda, 6), format_significant(report->l1_ratio, 6),
                     report->rank, format_significant(report->r2, 4));
    else if (get_method_info(model->method)->loss_label != nullptr)
        bytes_printf(out, "%s: %s\n", get_method_info(model->method)->loss_label,
                     format_significant(model->loss, 7));
}

char *model_format_summary(Model *model) {
    Report report = model_create_report(model);
    Bytes out = {};
    if (report.formula != nullptr)
        bytes_printf(&out, "Formula: %s\n", replace_control_characters(report.formula));
    else
        bytes_printf(&out, "Response: %s\n", replace_control_characters(report.response));
    bytes_printf(&out, "Method: %s\nRows: %lld", report.method, (long long)report.row_count);
    if (report.skipped_count > 0)
        bytes_printf(&out, " (%lld more skipped for a NULL or a zero weight)",
                     (long long)report.skipped_count);
    if (design_has_flag(model->design, STATS_WITHIN) && !model_keeps_effects(model))
        bytes_printf(&out, " in %lld groups", (long long)design_get_absorbed_count(model->design));
    bytes_put_text(&out, "\n");
    if (model->supplement != nullptr)
        write_sample(&out, model);
    const char *explanation = get_status_info(model->status)->explanation;
    if (explanation != nullptr)
        bytes_printf(&out, "Status: %s (%s)\n", report.status, explanation);

    if (model_has_estimates(model)) {
        write_coefficients(&out, model, &report);
        bytes_put_text(&out, "\n");
        write_fit(&out, model, &report);
        if (model->supplement != nullptr)
            write_supplement(&out, &model->supplement->metrics);
    }
    out.data[out.size - 1] = '\0';
    return out.data;
}
