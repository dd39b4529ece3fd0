/* Reads the inputs of a row from a tuple: a record argument, or a tuple on a heap page. */
#pragma once

#include "pg/support/pg.h"

#include "executor/executor.h"

#include "pg/compat/tuple_deformer.h"
#include "pg/rows/column_types.h"
#include "pg/rows/row_source.h"
#include "pg/support/arrays.h"

/* An attribute of the tuple, or an expression that the executor evaluates. */
typedef struct TupleInput {
    int attribute;         /* zero-based */
    ExprState *expression; /* null for an attribute */
    Conversion conversion;
    bool is_category;
} TupleInput;

/* Adjacent float8 attributes, which are contiguous in a tuple without NULLs. */
typedef struct AttributeRange {
    int first;
    int count;
} AttributeRange;

typedef struct TupleInputs {
    int count;
    TupleInput *items;
    const TupleDeformer *deformer;
    ExprContext *context; /* only for expressions */
    /* Whether values after a NULL are still converted, as the casts of an array's elements are. */
    bool converts_after_null;
    bool has_only_attributes; /* no input has an expression or a cast */
    bool has_only_float8;     /* every input is a float8 attribute, and none is a category */
    int range_count;          /* 0 unless `has_only_float8`, and the ranges are long */
    AttributeRange *ranges;
} TupleInputs;

/* Sets the ranges and the flags of `inputs` from its items. */
void tuple_inputs_find_ranges(TupleInputs *inputs);

/* Returns the unconverted value of `input` in `tuple` of `deformer`, or evaluated in `context`. */
static inline NullableDatum tuple_input_get_datum(const TupleInput *input,
                                                  const TupleDeformer *deformer,
                                                  ExprContext *context, AttributeOffsets tuple) {
    NullableDatum datum = {};
    if (input->expression != nullptr)
        datum.value = ExecEvalExpr(input->expression, context, &datum.isnull);
    else if (is_attribute_null(tuple, input->attribute))
        datum.isnull = true;
    else
        datum.value = get_attribute_datum(deformer, tuple, input->attribute);
    return datum;
}

/*
 * Converts `inputs` of `tuple` to `numbers`, and to the keys of the next row of `batch`. Returns
 * whether one is NULL. A key can point into the tuple or into the current memory context.
 */
bool convert_tuple_inputs(const TupleInputs *inputs, AttributeOffsets tuple, const RowBatch *batch,
                          double *restrict numbers);

/* Converts many tuples as convert_tuple_inputs does, but an input at a time. */
typedef struct ColumnReader {
    const TupleInputs *inputs;
    const RowBatch *batch;
    Size memory_limit;
    int row_count;
    RowMask null_rows; /* the rows in which an input so far is NULL */
    /* By row: */
    const char *data[MAX_BATCH_ROWS];
    const intptr_t *offsets[MAX_BATCH_ROWS];
} ColumnReader;

/*
 * Prepares `reader` to convert `inputs`, which must have only attributes, from tuples[indexes[r]]
 * to row r of the empty `batch`, for as many of the `count` tuples as fit.
 */
void column_reader_begin(ColumnReader *reader, const TupleInputs *inputs,
                         const AttributeOffsets *tuples, const uint16 *indexes, int count,
                         const RowBatch *batch, Size memory_limit);
/*
 * Converts input `input_index`, after all earlier ones. Lowers the row count of `reader`, but not
 * to 0, if detoasted values make the current memory context exceed its `memory_limit` bytes.
 */
void column_reader_convert(ColumnReader *reader, int input_index);

/* Writes `inputs` of `tuple` as the next row of `writer`. Returns whether one is NULL. */
[[gnu::always_inline]] static inline bool
write_tuple_inputs(RowWriter writer, const TupleInputs *inputs, AttributeOffsets tuple) {
    double *numbers = row_writer_get_numbers(writer);
    if (!inputs->has_only_float8 || !tuple.has_fixed_layout)
        return convert_tuple_inputs(inputs, tuple, &writer.source->batch, numbers);
    if (inputs->range_count == 0) {
        const TupleInput *input = inputs->items;
        for (const double *end = numbers + inputs->count; numbers < end; numbers++, input++)
            memcpy(numbers, get_attribute_pointer(tuple, input->attribute), sizeof(double));
        return false;
    }
    for (const AttributeRange *range = inputs->ranges; range < inputs->ranges + inputs->range_count;
         range++) {
        copy_doubles(numbers, get_attribute_pointer(tuple, range->first), range->count);
        numbers += range->count;
    }
    return false;
}
