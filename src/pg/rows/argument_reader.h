/* Reads rows from the arguments of a transition function: the state, then y, x or formula, data. */
#pragma once

#include "pg/rows/argument_precision.h"
#include "pg/rows/arguments.h"
#include "pg/rows/binding.h"

constexpr int Y_ARGUMENT = 1; /* or the formula */
constexpr int X_ARGUMENT = 2; /* or the data */

typedef struct ArgumentReader {
    CallSite *site;
    RowArguments positions;
    bool has_scalar_and_array; /* y is a float8 and x a float8[] */
    bool has_constant_formula;
    unsigned flags; /* of the statistics */
    const ArgumentPrecision *precision;
    const Binding *constant_binding; /* of a constant formula, to the type of the first record */
    RowSource *array_source;         /* for the lengths of the latest arrays */
    RowSource *empty_source;         /* for a NULL argument, which does not determine the columns */
} ArgumentReader;

/*
 * Creates a reader in the memory of `site`, whose function has `option_count` arguments between the
 * row and the weight. `expressions` are the aggregate's arguments, or NIL if they are unknown.
 */
ArgumentReader *argument_reader_create(CallSite *site, int option_count, List *expressions);

/* Creates the reader of the call site of `fcinfo`; see get_argument_reader. */
ArgumentReader *initialize_argument_reader(FunctionCallInfo fcinfo, int option_count);

/* Returns the reader of the call site of `fcinfo`, whose function has `option_count` options. */
static inline ArgumentReader *get_argument_reader(FunctionCallInfo fcinfo, int option_count) {
    const CallSite *site = fcinfo->flinfo->fn_extra;
    return likely(site != nullptr && site->function_state != nullptr)
               ? site->function_state
               : initialize_argument_reader(fcinfo, option_count);
}

/*
 * Creates a source for the arrays of `reader` with `response_count` and `predictor_count` elements,
 * in batches of `capacity`. Raises an error if a count is outside the limits.
 */
RowSource *create_array_source(const ArgumentReader *reader, int response_count,
                               int predictor_count, int capacity);

/* Replaces the array source of `reader` by one for `response_count` and `predictor_count`. */
void replace_array_source(ArgumentReader *reader, int response_count, int predictor_count);

/* Tuples fill a page from its end, so the arrays that follow `x` are at lower addresses. */
[[gnu::always_inline]] static inline void prefetch_later_array(Float8Array x) {
    constexpr int MIN_ELEMENT_COUNT = 32;
    constexpr size_t TUPLE_OVERHEAD = 64;
    size_t tuple_size = (size_t)x.count * sizeof(double) + TUPLE_OVERHEAD;
    if (x.count >= MIN_ELEMENT_COUNT)
        prefetch_bytes((const void *)((uintptr_t)x.data - 2 * tuple_size), tuple_size);
}

/* As push_arrays with `y`, `x`, `weight`, `consumer` and `sink`, for the source of `reader`. */
[[gnu::always_inline]] static inline void
push_array_arguments(ArgumentReader *reader, Float8Array y, Float8Array x, double weight,
                     const RowConsumer *consumer, RowSink *sink) {
    const RowSource *source = reader->array_source;
    if (unlikely(source == nullptr || source->descriptor.response_count != y.count ||
                 source->descriptor.column_count != 1 + y.count + x.count))
        replace_array_source(reader, y.count, x.count);
    prefetch_later_array(x);
    push_arrays(reader->array_source, y, x, nullptr, weight, consumer, sink);
}

/* push_arguments for any types of `arguments`; the other parameters are the same too. */
void push_general_arguments(ArgumentReader *reader, const NullableDatum *arguments,
                            const RowConsumer *consumer, RowSink *sink);

/* push_arguments for a `reader` that has a constant binding, with the same other parameters. */
void push_record_arguments(ArgumentReader *reader, const NullableDatum *arguments,
                           const RowConsumer *consumer, RowSink *sink);

/* Reads `arguments` with `reader`, as a row for the state `sink` of `consumer`. */
[[gnu::always_inline]] static inline void push_arguments(ArgumentReader *reader,
                                                         const NullableDatum *arguments,
                                                         const RowConsumer *consumer,
                                                         RowSink *sink) {
    if (unlikely(!reader->has_scalar_and_array | arguments[Y_ARGUMENT].isnull |
                 arguments[X_ARGUMENT].isnull)) {
        if (reader->constant_binding != nullptr)
            push_record_arguments(reader, arguments, consumer, sink);
        else
            push_general_arguments(reader, arguments, consumer, sink);
        return;
    }
    double weight = get_row_weight(arguments, reader->positions);
    push_array_arguments(reader, (Float8Array){.count = 1, .data = &arguments[Y_ARGUMENT].value},
                         float8_array_from_datum(arguments[X_ARGUMENT].value, "x"), weight,
                         consumer, sink);
}
