#include "pg/rows/tuple_inputs.h"

void tuple_inputs_find_ranges(TupleInputs *inputs) {
    inputs->has_only_attributes = true;
    for (const TupleInput *input = inputs->items; input < inputs->items + inputs->count; input++)
        inputs->has_only_attributes &= input->expression == nullptr &&
                                       input->conversion.cast == nullptr &&
                                       input->conversion.elements == nullptr;
    AttributeRange *ranges = NEW(AttributeRange, inputs->count);
    int range_count = 0;
    inputs->range_count = 0;
    inputs->has_only_float8 = false;
    for (const TupleInput *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (!inputs->has_only_attributes || input->conversion.kind != VALUE_FLOAT8 ||
            input->is_category)
            return;
        if (range_count == 0 ||
            input->attribute != ranges[range_count - 1].first + ranges[range_count - 1].count)
            ranges[range_count++].first = input->attribute;
        ranges[range_count - 1].count++;
    }
    constexpr int MIN_MEAN_RANGE_LENGTH = 3;
    inputs->has_only_float8 = true;
    inputs->range_count = inputs->count >= MIN_MEAN_RANGE_LENGTH * range_count ? range_count : 0;
    inputs->ranges = ranges;
}

/* Assigned by field, because GCC would copy the structure through the stack. */
[[gnu::always_inline]] static inline void set_key(DictionaryKey *target, DictionaryKey key) {
    target->word = key.word;
    target->data = key.data;
    target->size = key.size;
}

/* Converts `datum` of `kind` to `number`, and to `key` if it `is_category`. */
[[gnu::always_inline]] static inline void
convert_datum(ValueKind kind, bool is_category, Datum datum, double *number, DictionaryKey *key) {
    *number = convert_value_to_double(kind, datum);
    if (!is_category)
        return;
    set_key(key, create_value_key(kind, datum));
}

/*
 * Sets `key` and returns true if the attribute at `pointer` is text of 1 to 8 bytes. Its number is
 * always 0. A tuple's header, or that of a default value's allocation, makes the load valid.
 */
[[gnu::always_inline]] static inline bool read_short_text_key(const char *pointer,
                                                              DictionaryKey *key) {
    size_t size = VARSIZE_1B(pointer) - VARHDRSZ_SHORT;
    if (unlikely(!VARATT_IS_1B(pointer) || size - 1 >= 8))
        return false;
    set_key(key, create_short_bytes_key(VARDATA_1B(pointer), size));
    return true;
}

static inline DictionaryKey *get_next_key(const TupleInput *input, const RowBatch *batch,
                                          int input_index) {
    return input->is_category ? row_batch_get_keys(batch, input_index) + batch->row_count : nullptr;
}

/* convert_tuple_inputs for any `inputs` and `tuple`, from input `first`. */
static pg_noinline bool convert_general_inputs(const TupleInputs *inputs, int first,
                                               const AttributeOffsets *tuple, const RowBatch *batch,
                                               double *numbers) {
    bool has_null = false;
    for (int i = first; i < inputs->count; i++) {
        const TupleInput *input = &inputs->items[i];
        NullableDatum datum =
            tuple_input_get_datum(input, inputs->deformer, inputs->context, *tuple);
        has_null |= datum.isnull;
        if (unlikely(has_null) && (datum.isnull || !inputs->converts_after_null))
            continue;
        if (input->conversion.elements != nullptr) {
            has_null |= element_reader_read(input->conversion.elements, i, datum.value, numbers);
            continue;
        }
        if (unlikely(input->conversion.cast != nullptr))
            datum.value = FunctionCall1(input->conversion.cast, datum.value);
        convert_datum(input->conversion.kind, input->is_category, datum.value, &numbers[i],
                      get_next_key(input, batch, i));
    }
    return has_null;
}

/* The kinds that get their own loops, with the attbyval and attlen of their types. */
#define FOR_EACH_COMMON_KIND(MACRO)                                                                \
    MACRO(VALUE_FLOAT8, true, 8)                                                                   \
    MACRO(VALUE_FLOAT4, true, 4)                                                                   \
    MACRO(VALUE_INT2, true, 2)                                                                     \
    MACRO(VALUE_INT4, true, 4)                                                                     \
    MACRO(VALUE_INT8, true, 8)                                                                     \
    MACRO(VALUE_NUMERIC, false, -1)                                                                \
    MACRO(VALUE_BOOLEAN, true, 1)                                                                  \
    MACRO(VALUE_TEXT, false, -1)                                                                   \
    MACRO(VALUE_ENUM, true, 4)                                                                     \
    MACRO(VALUE_UUID, false, UUID_LEN)

bool convert_tuple_inputs(const TupleInputs *inputs, AttributeOffsets tuple, const RowBatch *batch,
                          double *restrict numbers) {
    if (!inputs->has_only_attributes)
        return convert_general_inputs(inputs, 0, &tuple, batch, numbers);
    const TupleInput *input = inputs->items;
    for (int i = 0, count = inputs->count; i < count; i++, input++) {
        if (unlikely(tuple.offsets[input->attribute] == NULL_OFFSET))
            return !inputs->converts_after_null ||
                   convert_general_inputs(inputs, i, &tuple, batch, numbers);
        const char *pointer = get_attribute_pointer(tuple, input->attribute);
        if (likely(input->conversion.kind == VALUE_FLOAT8 && !input->is_category)) {
            memcpy(&numbers[i], pointer, sizeof(double));
            continue;
        }
        DictionaryKey *key = get_next_key(input, batch, i);
        if (input->conversion.kind == VALUE_TEXT && input->is_category &&
            read_short_text_key(pointer, key))
            continue;
        switch (input->conversion.kind) {
#define CONVERT_VALUE(kind, by_value, length)                                                      \
    case kind:                                                                                     \
        convert_datum(kind, input->is_category, fetch_att(pointer, by_value, length), &numbers[i], \
                      key);                                                                        \
        break;
            FOR_EACH_COMMON_KIND(CONVERT_VALUE)
        default:
            convert_datum(input->conversion.kind, input->is_category,
                          get_attribute_datum(inputs->deformer, tuple, input->attribute),
                          &numbers[i], key);
        }
    }
    return false;
}

void column_reader_begin(ColumnReader *reader, const TupleInputs *inputs,
                         const AttributeOffsets *tuples, const uint16 *indexes, int count,
                         const RowBatch *batch, Size memory_limit) {
    Assert(inputs->has_only_attributes && batch->row_count == 0);
    reader->inputs = inputs;
    reader->batch = batch;
    reader->memory_limit = memory_limit;
    reader->row_count = Min(count, batch->capacity);
    reader->null_rows = 0;
    for (int r = 0; r < reader->row_count; r++) {
        reader->data[r] = tuples[indexes[r]].data;
        reader->offsets[r] = tuples[indexes[r]].offsets;
    }
}

/* Converts input `input_index`, which has `kind` and is stored with `by_value` and `length`. */
[[gnu::always_inline]] static inline void convert_column(ColumnReader *reader, int input_index,
                                                         bool is_category, ValueKind kind,
                                                         bool by_value, int length) {
    const TupleInput *input = &reader->inputs->items[input_index];
    ptrdiff_t attribute = input->attribute;
    ptrdiff_t stride = reader->batch->stride;
    double *number = row_batch_get_numbers(reader->batch, 0) + input_index;
    DictionaryKey *keys = get_next_key(input, reader->batch, input_index);
    /* Only the conversion of a variable-length value can fail, or allocate much memory. */
    RowMask ignored_rows =
        length < 0 && !reader->inputs->converts_after_null ? reader->null_rows : 0;
    for (ptrdiff_t r = 0, count = reader->row_count; r < count; r++, number += stride) {
        intptr_t offset = reader->offsets[r][attribute];
        if (unlikely(offset == NULL_OFFSET)) {
            reader->null_rows |= (RowMask)1 << r;
            continue;
        }
        const char *pointer = (const char *)((intptr_t)reader->data[r] + offset);
        if (kind == VALUE_TEXT && is_category && read_short_text_key(pointer, &keys[r]))
            continue;
        if (unlikely(ignored_rows >> r & 1))
            continue;
        bool is_toasted =
            length == -1 && (VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer));
        convert_datum(kind, is_category, fetch_att(pointer, by_value, length), number,
                      is_category ? &keys[r] : nullptr);
        if (unlikely(is_toasted) && CurrentMemoryContext->mem_allocated > reader->memory_limit) {
            reader->row_count = (int)r + 1;
            return;
        }
    }
}

void column_reader_convert(ColumnReader *reader, int input_index) {
    const TupleInput *input = &reader->inputs->items[input_index];
    const StoredColumn *stored = &reader->inputs->deformer->columns[input->attribute];
    switch (input->conversion.kind) {
#define CONVERT_COLUMN(kind, by_value, length)                                                     \
    case kind:                                                                                     \
        if (input->is_category)                                                                    \
            convert_column(reader, input_index, true, kind, by_value, length);                     \
        else                                                                                       \
            convert_column(reader, input_index, false, kind, by_value, length);                    \
        break;
        FOR_EACH_COMMON_KIND(CONVERT_COLUMN)
    default:
        convert_column(reader, input_index, input->is_category, input->conversion.kind,
                       stored->by_value, stored->length);
    }
}
