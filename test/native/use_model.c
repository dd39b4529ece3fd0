#include "native/uses.h"

#include <string.h>

#include "core/covariance/newey_west.h"
#include "core/covariance/robust.h"
#include "core/diagnostics/anova.h"
#include "core/diagnostics/assumption_tests.h"
#include "core/diagnostics/comparison.h"
#include "core/diagnostics/condition.h"
#include "core/diagnostics/contrast.h"
#include "core/diagnostics/influence.h"
#include "core/diagnostics/sample_check.h"
#include "core/diagnostics/vif.h"
#include "core/diagnostics/wald.h"
#include "core/estimators/ols/ols.h"
#include "core/model/estimability.h"
#include "core/model/inference.h"
#include "core/report/model_table.h"
#include "core/report/report.h"
#include "core/report/residual_plots.h"
#include "formula/export/coefficient_plot.h"
#include "formula/export/model_sql.h"
#include "formula/levels/linear_expression.h"
#include "formula/statistics/nesting.h"
#include "native/arena.h"
#include "native/samples.h"

static Model *deserialize_model(Bytes stored) {
    return model_assemble(stored_model_read(byte_reader_create(stored.data, stored.size)));
}

Bytes check_model_round_trip(const Model *model) {
    Bytes out = {};
    Bytes reserialized = {};
    RUN_EXPECTING_SUCCESS(stored_model_write(model_store(model), &out);
                          stored_model_write(model_store(deserialize_model(out)), &reserialized));
    expect(out.size == reserialized.size && memcmp(out.data, reserialized.data, out.size) == 0,
           "a model differs after deserialization");
    return out;
}

static void expect_utf8(const char *text) {
    expect(host_is_utf8(text, strlen(text)), "a text result is not UTF-8");
}

static void run_reports(Model *model) {
    model_create_report(model);
    expect_utf8(model_format_summary(model));
    if (model_has_standard_errors(model)) {
        model_get_critical_value(model, 0.95);
        model_compute_vcov(model, &(int){});
    }
}

static void test_matrix(Model *model) {
    int coefficient_count =
        model_list_coefficients(model, NEW(double, model->design->coefficient_count));
    double *matrix = NEW(double, 2 * coefficient_count);
    for (int i = 0; i < 2 * coefficient_count; i++)
        matrix[i] = i % 3 - 1;
    if (coefficient_count > 0)
        wald_test(model, (Restrictions){2, coefficient_count, matrix, (const double[]){0, 1}});
}

static void test_last_coefficient(Model *model) {
    const char *name = design_get_name(model->design, model->design->coefficient_count - 1);
    wald_test_names(model, &name, 1);
}

void use_contrast(Model *model, const char *expression) {
    LinearParser *parser = linear_parser_create(model->design);
    model_compute_contrast(model, linear_parser_parse_expression(parser, expression), 0.95);
}

static void contrast_last_coefficients(Model *model) {
    int last_index = model->design->coefficient_count - 1;
    use_contrast(model,
                 format_string("%s - 2 * %s + 1",
                               quote_text(design_get_name(model->design, last_index), '"'),
                               quote_text(design_get_name(model->design, last_index / 2), '"')));
}

static void compare_models(Model *restricted, Model *unrestricted) {
    check_comparable_methods(restricted, unrestricted);
    if (!model_has_estimates(restricted) || !model_has_estimates(unrestricted))
        return;
    check_same_rows(restricted, unrestricted);
    compare_nested_models(restricted, unrestricted, check_nested(restricted, unrestricted));
}

/* Compares the model in `stored` with itself, with least squares, and with one term fewer. */
static void run_comparisons(Bytes stored) {
    Model *model = deserialize_model(stored);
    RUN_IGNORING_ERRORS(compare_models(deserialize_model(stored), model));
    RUN_IGNORING_ERRORS(compare_models(model, ols_fit(model->design, nullptr)));
    Model *restricted = deserialize_model(stored);
    int last_index = restricted->design->coefficient_count - 1;
    if (last_index == INTERCEPT_INDEX)
        return;
    restricted->coefficient_status[last_index] = COEFFICIENT_EXCLUDED;
    restricted->coef[last_index] = dd_from_double(0);
    restricted->covariance = restricted->unit_leverage_gram = nullptr;
    compare_models(restricted, model);
}

static void render_table(Bytes stored) {
    ModelTable *table = model_table_create(2);
    model_table_add(table, deserialize_model(stored), nullptr);
    Model *model = deserialize_model(stored);
    model_table_add(table, model, design_get_name(model->design, 0));
    expect_utf8(model_table_render(table, (TableFormat)(stored.size % TABLE_FORMAT_COUNT)));
}

static void plot_coefficients(Model *model) {
    const Design *design = model->design;
    expect_utf8(model_plot_coefficients(model, nullptr, 0, 0.95));
    if (design->term_count == 0)
        return;
    const char *name = design_get_term(design, design->term_count - 1).name;
    expect_utf8(model_plot_coefficients(model, &name, 1, 0.5));
}

static const char *quote_sql_column(const void *, const char *name, ColumnType) {
    return quote_text(name, '"');
}

static const char *quote_sql_literal(const void *, const char *text) {
    return quote_text(text, '\'');
}

const SqlWriter SAMPLE_SQL_WRITER = {nullptr, quote_sql_column, quote_sql_literal};

static void export_model(Model *model) {
    if (model->effects == nullptr && model_has_estimates(model))
        model_require_no_fixed_effects(model, "linreg_to_sql");
    expect_utf8(model_to_sql(model, &SAMPLE_SQL_WRITER));
}

/* Reads the sample rows, encoded for a design. */
typedef struct SampleReader {
    int column_count;
    LevelDictionary *levels;
    Encoder *encoder;
    int next_row_index;
} SampleReader;

static SampleReader sample_reader_create(const Design *design) {
    SampleReader reader = {.column_count = design->gram.column_count};
    if (design->formula != nullptr) {
        reader.levels = level_dictionary_read(stats_get_descriptor(design->stats));
        level_dictionary_zero_origins(reader.levels, design->unshift == nullptr);
        reader.encoder =
            encoder_create(reader.levels->formula, create_sample_columns(), nullptr, 1);
    }
    return reader;
}

static bool read_next_row(SampleReader *reader, Row *row) {
    while (reader->column_count > 0 && reader->next_row_index < SAMPLE_ROWS) {
        int row_index = reader->next_row_index++;
        if (reader->encoder == nullptr)
            *row = create_sample_row(reader->column_count, row_index);
        else if (!encode_sample_row(reader->encoder, reader->levels, MISS_REPORT, row_index, row))
            continue;
        return true;
    }
    return false;
}

static void predict_with_effects(Model *model) {
    const FixedEffects *effects = model->effects;
    int levels[MAX_FIXED_EFFECTS];
    for (int k = 0; k < effects->count; k++) {
        levels[k] = effects->items[k].level_count - 1;
        if (levels[k] < 0)
            return;
        fixed_effects_get_reported(effects, k, levels[k]);
    }
    SampleReader reader = sample_reader_create(model->design);
    for (Row row; reader.next_row_index < 3 && read_next_row(&reader, &row);) {
        row.offset += fixed_effects_sum(effects, levels, &row);
        model_predict(model, &row);
    }
}

static void run_predictions(Model *model) {
    if (model->effects != nullptr)
        predict_with_effects(model);
    model_require_no_fixed_effects(model, "linreg_predict");
    SampleReader reader = sample_reader_create(model->design);
    for (Row row; reader.next_row_index < 3 && read_next_row(&reader, &row);) {
        model_is_estimable(model, &row);
        model_predict(model, &row);
        model_compute_interval(model, &row, 0.95);
    }
}

static void run_second_scans(Model *model) {
    model_require_least_squares(model, "a second scan");
    model_require_no_fixed_effects(model, "a second scan");
    const Observer *observer = observer_create(model);
    InfluenceContext context = observer->context;
    SampleCheck *sample_check = sample_check_create(model);
    void *robust = robust_reducer.create(model, &context, COVARIANCE_HC3);
    void *tests = assumption_tests_reducer.create(model, &context, 0);
    void *plots = residual_plots_reducer.create(model, &context, 0);
    NeweyWest *newey_west = newey_west_create(context.rank, 2);
    double *score = NEW(double, context.rank);

    SampleReader reader = sample_reader_create(model->design);
    for (Row row; read_next_row(&reader, &row);) {
        Observation observation =
            compute_observation(observer, &row, OBSERVE_LEVERAGE | OBSERVE_WHITENED);
        compute_influence(&context, &observation);
        sample_check_add(sample_check, &observation, 1);
        robust_reducer.add(robust, &context, &observation, 1);
        assumption_tests_reducer.add(tests, &context, &observation, 1);
        residual_plots_reducer.add(plots, &context, &observation, 1);
        newey_west_compute_score(&context, &observation, score);
        newey_west_add(newey_west, score, false);
    }
    sample_check_verify(sample_check, model, "a second scan");
    assumption_tests_compute_report(tests, &context);
    residual_plots_render_svg(plots, &context, model);
    robust_apply(robust, model);
    run_reports(deserialize_model(check_model_round_trip(model)));
    newey_west_apply(newey_west, model);
    check_model_round_trip(model);
}

void use_model(Model *model) {
    Bytes stored = check_model_round_trip(model);
    if (model->design->coefficient_count > MAX_FITTED_COLUMNS)
        return;
    /* Each SQL function starts from the serialized model, with empty caches. */
    RUN_IGNORING_ERRORS(run_reports(model));
    RUN_IGNORING_ERRORS(run_reports(deserialize_model(stored)));
    RUN_IGNORING_ERRORS(test_matrix(deserialize_model(stored)));
    RUN_IGNORING_ERRORS(test_last_coefficient(deserialize_model(stored)));
    RUN_IGNORING_ERRORS(model_compute_vif(deserialize_model(stored)));
    RUN_IGNORING_ERRORS(model_compute_condition_number(deserialize_model(stored)));
    RUN_IGNORING_ERRORS(model_compute_anova(deserialize_model(stored), 1));
    RUN_IGNORING_ERRORS(model_compute_anova(deserialize_model(stored), 2));
    RUN_IGNORING_ERRORS(run_comparisons(stored));
    RUN_IGNORING_ERRORS(render_table(stored));
    RUN_IGNORING_ERRORS(export_model(deserialize_model(stored)));
    if (model_has_estimates(model)) {
        RUN_IGNORING_ERRORS(contrast_last_coefficients(deserialize_model(stored)));
        RUN_IGNORING_ERRORS(plot_coefficients(deserialize_model(stored)));
        RUN_IGNORING_ERRORS(run_predictions(deserialize_model(stored)));
        RUN_IGNORING_ERRORS(run_second_scans(deserialize_model(stored)));
    }
}
