#include "native/samples.h"

#include <string.h>

#include "core/stats/column_names.h"
#include "formula/statistics/merge.h"
#include "formula/statistics/stats_builder.h"

const char *const sample_formulas[] = {
    "y ~ 1",
    "y ~ a + b",
    "y ~ g",
    "y ~ a * g - 1",
    "y ~ 0 + g:flag + b",
    "log(y) ~ poly(a, 2) + factor(k, ref = '1')",
    "y ~ (a + b + flag)^2 - a:b",
    "y ~ . - tags - at - t - g - `größe x` - zero - features",
    "\"y\" ~ I(a * b / 2 - -t ** 2) + sqrt(B) + exp(-a) + `größe x`",
    "log1p(y) ~ g / a + ln(b):log10(t) + factor(I(k + flag))",
    "y ~ poly(t, 2) * flag + I(t - k)",
    "y ~ I(a > 2 & !flag | g == 'west') * b + I(g %in% c('süd', \"\")) + I(k %in% 0:1)",
    "np.log(y) ~ C(g, Treatment('west')) + ifelse(a <= pi, pmax(a, b, 2), Q('b') %% 2)",
    "y ~ cut(a, c(1.5, 2, Inf), right = FALSE) + factor(month(k)) + hour(t) + offset(b)",
    "y ~ ns(a, knots = seq(1.5, 2.5, by = 1), Boundary.knots = [1, 3]) + fourier(t, '1 day', 1)",
    "y ~ bs(b, degree = 2, Boundary.knots = c(1, 3)):flag + scale(a, 2, 0.5) + I(k >= '1970-1-2')",
    "y ~ i(k, a, ref = c(0, 5)) + relevel(factor(g), ref = 'süd') + features - features[2]",
    "y ~ dow(at) + I(at - t) + fourier(at, '1 week', 1):flag @ 'UTC'",
    "y ~ pmin(a, round(b), 2) + I(a == b | k != 1):square(a) + power(b, 0.5) + center(a, 2)",
    nullptr,
};

static const Column COLUMNS[] = {
    {"y", "float8", nullptr, COLUMN_NUMBER, TYPE_NUMBER, .precision = PRECISION_FLOAT8},
    {"a", "float8", nullptr, COLUMN_NUMBER, TYPE_NUMBER, .precision = PRECISION_FLOAT8},
    {"b", "real", nullptr, COLUMN_NUMBER, TYPE_NUMBER, .precision = PRECISION_FLOAT4},
    {"k", "date", nullptr, COLUMN_NUMBER, TYPE_DATE, .precision = PRECISION_FLOAT8},
    {"t", "timestamp", nullptr, COLUMN_NUMBER, TYPE_TIMESTAMP, .precision = PRECISION_FLOAT8},
    {"at", "timestamptz", nullptr, COLUMN_NUMBER, TYPE_TIMESTAMPTZ, .precision = PRECISION_FLOAT8},
    {"zero", "float8", nullptr, COLUMN_NUMBER, TYPE_NUMBER, .precision = PRECISION_FLOAT8},
    {"größe x", "float8", nullptr, COLUMN_NUMBER, TYPE_NUMBER, .precision = PRECISION_FLOAT8},
    {"g", "text", "Cast it.", COLUMN_CATEGORY, TYPE_TEXT, .precision = PRECISION_FLOAT8},
    {"flag", "boolean", nullptr, COLUMN_BOOLEAN, TYPE_BOOLEAN, .precision = PRECISION_FLOAT8},
    {"features", "real[]", nullptr, COLUMN_ARRAY, TYPE_ARRAY, .element_count = 2},
    {"tags", "text[]", "Leave it out.", COLUMN_UNUSABLE, TYPE_TEXT, .precision = PRECISION_FLOAT8},
};

const ColumnList *create_sample_columns(void) {
    ColumnList *columns = NEW(ColumnList, 1);
    *columns = column_list_create(COLUMNS, COUNT_OF(COLUMNS));
    return columns;
}

static double generate_value(int column, int row) {
    return 2 + sin((row + 1) * (row + 2 * column + 1));
}

static double get_sample_number(int column, int row) {
    const char *name = COLUMNS[column].name;
    if (strcmp(name, "k") == 0)
        return row / 2 % 3; /* NOLINT(bugprone-integer-division) */
    if (strcmp(name, "t") == 0)
        return 1.7e9 + row;
    if (strcmp(name, "at") == 0)
        return 1.7e9 + 5e4 * (row % 5);
    if (strcmp(name, "flag") == 0)
        return row % 2;
    return strcmp(name, "zero") == 0 || strcmp(name, "g") == 0 ? 0 : generate_value(column, row);
}

static const char *get_sample_label(int column, int row, double number) {
    static const char *const regions[] = {"west", "", "süd"};
    if (COLUMNS[column].kind == COLUMN_CATEGORY)
        return regions[row % COUNT_OF(regions)];
    if (COLUMNS[column].kind == COLUMN_BOOLEAN)
        return number != 0 ? "true" : "false";
    return format_number_label(number, NEW(char, NUMBER_TEXT_SIZE)).text;
}

RowBatch read_sample_row(const Encoder *encoder, int row_index) {
    const InputList *inputs = &encoder->inputs;
    RowBatch batch = row_batch_create(encoder, inputs->count, 1);
    double *numbers = row_batch_get_numbers(&batch, 0);
    for (int i = 0; i < inputs->count; i++) {
        int column = inputs->columns[i];
        numbers[i] = get_sample_number(column, row_index + inputs->subscripts[i] % 7);
        if (inputs->needs_label[i]) {
            const char *label = get_sample_label(column, row_index, numbers[i]);
            *row_batch_get_keys(&batch, i) = create_bytes_key(label, strlen(label));
        }
    }
    return batch;
}

bool encode_sample_row(Encoder *encoder, LevelDictionary *levels, MissAction miss_action,
                       int row_index, Row *row) {
    RowBatch batch = read_sample_row(encoder, row_index);
    EncodedRow encoded = {.levels = levels, .miss_action = miss_action, .row.weight = 1};
    encoder_encode(encoder, &batch, 1, &encoded);
    *row = encoded.row;
    return encoded.status == ROW_ENCODED;
}

Row create_sample_row(int column_count, int row_index) {
    double *value = NEW(double, column_count);
    for (int j = 0; j < column_count; j++)
        value[j] = j == CONSTANT_COLUMN ? 1 : generate_value(j, row_index);
    return (Row){
        .entry_count = column_count, .dense_count = column_count, .values = value, .weight = 1};
}

Stats *compute_sample_stats(Formula *formula, int first_row, bool weighted) {
    Encoder *encoder = encoder_create(formula, create_sample_columns(), nullptr, 1);
    StatsDescriptor descriptor = level_dictionary_get_descriptor(level_dictionary_create(formula),
                                                                 weighted ? STATS_WEIGHTED : 0);
    StatsBuilder *builder = stats_builder_create(stats_create(descriptor));
    for (int i = first_row;
         i < SAMPLE_ROWS && builder->accumulator->gram.column_count <= MAX_FITTED_COLUMNS; i++) {
        Row row;
        if (!encode_sample_row(encoder, builder->levels, MISS_ADD, i, &row))
            continue;
        row.weight = weighted ? 1 + i % 3 : 1;
        stats_builder_add_row(builder, &row);
    }
    return stats_builder_get_stats(builder);
}

static Stats *compute_array_stats(int response_count, int predictor_count, int row_count) {
    int column_count = 1 + response_count + predictor_count;
    StatsBuilder *builder = stats_builder_create(stats_create(
        (StatsDescriptor){.response_count = response_count, .column_count = column_count}));
    for (int i = 0; i < row_count; i++) {
        Row row = create_sample_row(column_count, i);
        stats_builder_add_row(builder, &row);
    }
    return stats_builder_get_stats(builder);
}

const Stats **create_sample_statistics(void) {
    Stats *counted = compute_array_stats(1, 2, SAMPLE_ROWS);
    counted->flags |= STATS_WEIGHTED | STATS_FREQUENCY;
    const Stats *of_arrays[] = {
        stats_create((StatsDescriptor){}),
        compute_array_stats(1, 0, 1),
        compute_array_stats(1, 1, SAMPLE_ROWS),
        compute_array_stats(1, 4, SAMPLE_ROWS),
        compute_array_stats(1, 3, 3),
        compute_array_stats(2, 1, SAMPLE_ROWS),
        counted,
        stats_within(compute_array_stats(1, 2, SAMPLE_ROWS)),
        stats_merge(compute_array_stats(1, 2, SAMPLE_ROWS), compute_array_stats(1, 2, 4),
                    UPDATE_SUBTRACT),
        stats_rename_predictors(compute_array_stats(1, 2, SAMPLE_ROWS),
                                (const char *[]){"tv", "größe"}, 2),
    };
    const Stats **all = NEW(const Stats *, COUNT_OF(of_arrays) + COUNT_OF(sample_formulas));
    memcpy((void *)all, (const void *)of_arrays, sizeof of_arrays);
    for (int i = 0; sample_formulas[i] != nullptr; i++)
        all[COUNT_OF(of_arrays) + i] = compute_sample_stats(
            formula_create(sample_formulas[i], create_sample_columns()), 0, i % 2 != 0);
    return all;
}
