#include "core/stats/column_names.h"

#include <assert.h>
#include <string.h>

#include "core/base/dictionary.h"
#include "core/base/host.h"

const char *format_numbered_name(char letter, int number) {
    constexpr int BUFFER_SIZE = 16;
    char *start = NEW(char, BUFFER_SIZE) + BUFFER_SIZE - 1;
    for (; number > 0; number /= 10)
        *--start = (char)('0' + number % 10);
    *--start = letter;
    return start;
}

const char **descriptor_get_column_names(StatsDescriptor descriptor) {
    const char **names = NEW(const char *, descriptor.column_count + 1);
    ByteReader in = descriptor_get_section(descriptor, SECTION_NAMES);
    if (in.cursor != nullptr) {
        for (int j = 1; j < descriptor.column_count; j++)
            names[j] = byte_reader_read_string(&in);
        require_valid(byte_reader_get_remaining_size(&in) == 0,
                      "expected one name per column, found more");
        return names;
    }
    for (int j = 1; j <= descriptor.response_count; j++)
        names[j] = descriptor.response_count == 1 ? "y" : format_numbered_name('y', j);
    for (int j = descriptor.response_count + 1; j < descriptor.column_count; j++)
        names[j] = format_numbered_name('x', j - descriptor.response_count);
    return names;
}

static bool are_default_names(StatsDescriptor descriptor, const char **names) {
    const char **defaults = descriptor_get_column_names(descriptor);
    for (int j = 1; j < descriptor.column_count; j++)
        if (strcmp(names[j], defaults[j]) != 0)
            return false;
    return true;
}

/* Omits the section for the default names, so that the result merges with unnamed statistics. */
static StatsDescriptor set_names_section(StatsDescriptor descriptor, const char **names) {
    Bytes section = {};
    if (!are_default_names(descriptor_set_section(descriptor, SECTION_NAMES, nullptr, 0), names))
        for (int j = 1; j < descriptor.column_count; j++)
            bytes_put_string(&section, names[j]);
    return descriptor_set_section(descriptor, SECTION_NAMES, section.data, section.size);
}

StatsDescriptor descriptor_name_columns(StatsDescriptor descriptor, const char **names,
                                        const int *columns, const Precision *source_precision) {
    Precision *precision = NEW(Precision, descriptor.column_count);
    for (int j = 0; j < descriptor.column_count && source_precision != nullptr; j++)
        precision[j] = columns[j] >= 0 ? source_precision[columns[j]] : PRECISION_FLOAT8;
    return descriptor_set_precision(set_names_section(descriptor, names), precision,
                                    descriptor.column_count);
}

static void check_predictor_names(const char **names, int column_count) {
    Dictionary *unique_names = dictionary_create((const void *)names);
    for (int j = FIRST_PREDICTOR_COLUMN; j < column_count; j++) {
        int new_index = unique_names->count;
        if (names[j][0] == '\0' || strcmp(names[j], "(intercept)") == 0)
            RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                        .message = format_string("a predictor cannot be named \"%s\"", names[j]),
                        .hint = "Give one name for each element of x, and none for the intercept.");
        if (dictionary_intern(unique_names, names[j], strlen(names[j])) != new_index)
            RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                        .message = format_string("the name \"%s\" is given twice", names[j]),
                        .hint = "Give each predictor its own name.");
    }
}

void require_one_response(const Stats *stats) {
    if (stats->response_count > 1)
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message = format_string("expected statistics of one response, found %d",
                                             stats->response_count),
                    .hint = "Use the models that linreg_multi returns.");
}

Stats *stats_rename_predictors(const Stats *stats, const char **predictors, int predictor_count) {
    require_one_response(stats);
    StatsDescriptor descriptor = stats_get_descriptor(stats);
    if (descriptor_has_formula(descriptor))
        RAISE_ERROR(
            ERROR_UNSUPPORTED, .message = "the terms of a formula cannot be renamed",
            .hint = "Rename the columns in a subquery, and write the formula with those names.");
    if (descriptor.column_count == 0)
        return stats_copy(stats);
    if (predictor_count != descriptor_get_predictor_count(descriptor))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("got %d names for %d predictors", predictor_count,
                                             descriptor_get_predictor_count(descriptor)),
                    .hint = "Give one name for each element of x, and none for the intercept.");

    const char **names = descriptor_get_column_names(descriptor);
    int *columns = NEW(int, descriptor.column_count);
    for (int j = 0; j < descriptor.column_count; j++) {
        columns[j] = j;
        if (j >= FIRST_PREDICTOR_COLUMN)
            names[j] = predictors[j - FIRST_PREDICTOR_COLUMN];
    }
    check_predictor_names(names, descriptor.column_count);
    return stats_gather(stats, set_names_section(descriptor, names), columns);
}

Stats *stats_select_response(const Stats *stats, int response_index) {
    assert(response_index >= 0 && response_index < stats->response_count);
    int column_count =
        FIRST_PREDICTOR_COLUMN + descriptor_get_predictor_count(stats_get_descriptor(stats));
    const char **names = descriptor_get_column_names(
        (StatsDescriptor){.response_count = 1, .column_count = column_count});
    int *columns = NEW(int, column_count);
    names[RESPONSE_COLUMN] = format_numbered_name('y', response_index + 1);
    columns[RESPONSE_COLUMN] = RESPONSE_COLUMN + response_index;
    for (int j = FIRST_PREDICTOR_COLUMN; j < column_count; j++)
        columns[j] = j + stats->response_count - 1;
    StatsDescriptor descriptor = {
        .flags = stats->flags, .response_count = 1, .column_count = column_count};
    descriptor = descriptor_name_columns(descriptor, names, columns,
                                         descriptor_get_precision(stats_get_descriptor(stats)));
    return stats_gather(stats, descriptor, columns);
}
