/* The arguments that give one row: y, x or formula, data or data alone, and an optional weight. */
#pragma once

#include "pg/support/pg.h"

#include "catalog/pg_type.h"

#include "pg/rows/row_source.h"
#include "pg/support/arrays.h"
#include "pg/support/call_site.h"

/* Argument indexes. */
typedef struct RowArguments {
    int first;  /* y, the formula, or the data alone */
    int last;   /* x or the data; the function's own options follow it */
    int weight; /* 0 if there is none */
    bool has_data;
} RowArguments;

/* For a row of `site` that starts at `first`, followed by `option_count` options and the weight. */
static inline RowArguments get_row_arguments(const CallSite *site, int first, int option_count) {
    int last = site->argument_types[first] == RECORDOID ? first : first + 1;
    int weight = last + 1 + option_count;
    return (RowArguments){first, last, weight < site->argument_count ? weight : 0,
                          site->argument_types[last] == RECORDOID};
}

/* Raises the error for the negative `weight`. */
[[noreturn]] void raise_negative_weight(double weight);

/* Returns the weight `argument`, with 0 for NULL. Raises an error if it is negative. */
static inline double get_checked_weight(NullableDatum argument) {
    double weight = argument.isnull ? 0 : DatumGetFloat8(argument.value);
    if (unlikely(weight < 0))
        raise_negative_weight(weight);
    return weight;
}

/* Returns the weight of `row` in `arguments`, or 1 if it has none. */
static inline double get_row_weight(const NullableDatum *arguments, RowArguments row) {
    return row.weight == 0 ? 1 : get_checked_weight(arguments[row.weight]);
}

/* Parses `text` as a float8 or a float8[], and caches the result in `site`. */
const Float8Array *parse_literal_doubles(CallSite *site, Datum text);

/*
 * Returns the x or y at `position` in the `arguments` of `site`: a float8, or a non-NULL float8[]
 * or text of either. `name` is for error messages.
 */
[[gnu::always_inline]] static inline Float8Array
get_numbers_argument(CallSite *site, const NullableDatum *arguments, int position,
                     const char *name) {
    static_assert(sizeof(Datum) == sizeof(double), "a float8 is passed by value");
    if (site->argument_types[position] == FLOAT8ARRAYOID)
        return float8_array_from_datum(arguments[position].value, name);
    if (site->argument_types[position] == FLOAT8OID)
        return (Float8Array){.count = 1, .data = &arguments[position].value};
    return *parse_literal_doubles(site, arguments[position].value);
}

/*
 * Reads `y` and `x`, which have the lengths of `source`, as a row of `weight` for the state `sink`
 * of `consumer`. If `is_ignored` is not null, the elements of `x` that it marks are read as 0, even
 * if they are NULL.
 */
[[gnu::always_inline]] static inline void push_arrays(RowSource *source, Float8Array y,
                                                      Float8Array x, const bool *is_ignored,
                                                      double weight, const RowConsumer *consumer,
                                                      RowSink *sink) {
    RowWriter writer = get_row_writer(source, sink);
    double *numbers = row_writer_get_numbers(writer);
    float8_array_unpack(y, 0, numbers);
    float8_array_unpack(x, 0, numbers + y.count);
    bool has_null = y.null_bitmap != nullptr || (x.null_bitmap != nullptr && is_ignored == nullptr);
    for (int i = 0; i < x.count && is_ignored != nullptr; i++) {
        if (is_ignored[i])
            numbers[y.count + i] = 0;
        else
            has_null |= !float8_array_has_element(x, i);
    }
    row_writer_commit(writer, has_null, weight, consumer);
    row_writer_prefetch(writer);
}

/* Sets the weight of row `row_index` of `source` from `input`, and skips the row if that is 0. */
static inline void read_weight_column(RowSource *source, int row_index, int input) {
    EncodedRow *encoded = &source->rows[row_index];
    if (encoded->status == ROW_SKIPPED)
        return;
    double weight = row_batch_get_numbers(&source->batch, row_index)[input];
    encoded->row.weight = get_checked_weight((NullableDatum){.value = Float8GetDatum(weight)});
    encoded->status = weight == 0 ? ROW_SKIPPED : encoded->status;
}
