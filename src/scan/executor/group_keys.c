#include "scan/executor/group_keys.h"

#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

struct KeyColumn {
    TupleInput source;
    SlotColumns slot_columns;
    int16 length;
    bool by_value;
};

GroupKeys group_keys_create(TupleReader *reader, List *expressions) {
    int count = list_length(expressions);
    if (count == 0)
        return (GroupKeys){};
    GroupKeys keys = {.count = count,
                      .columns = NEW(KeyColumn, count),
                      .context = CreateExprContext(reader->node->ss.ps.state),
                      .values = NEW(DictionaryKey, MaxHeapTuplesPerPage * (size_t)count)};
    keys.context->ecxt_scantuple = reader->node->ss.ss_ScanTupleSlot;
    for (int i = 0; i < count; i++) {
        KeyColumn *column = &keys.columns[i];
        Node *expression = list_nth(expressions, i);
        column->slot_columns = create_slot_columns(reader);
        column->source = create_value_input(reader, &column->slot_columns, expression);
        get_typlenbyval(exprType(expression), &column->length, &column->by_value);
    }
    return keys;
}

static pg_noinline DictionaryKey create_key_value(const KeyColumn *column, NullableDatum datum) {
    if (datum.isnull)
        return (DictionaryKey){.tag = 1};
    if (column->by_value)
        return create_word_key(datum.value);
    if (column->length != -1)
        return create_bytes_key(DatumGetPointer(datum.value),
                                datumGetSize(datum.value, false, column->length));
    const struct varlena *flat = PG_DETOAST_DATUM_PACKED(datum.value);
    return create_bytes_key(VARDATA_ANY(flat), VARSIZE_ANY_EXHDR(flat));
}

/* GCC copies a whole struct through the stack, with wide loads that stall on the narrow stores. */
[[gnu::always_inline]] static inline void store_key(DictionaryKey *destination, DictionaryKey key) {
    destination->word = key.word;
    destination->data = key.data;
    destination->size = key.size;
    destination->tag = key.tag;
}

/* Returns false, leaving `key` unset, unless `column` of `tuple` needs no evaluation or memory. */
static inline bool try_stored_value(const KeyColumn *column, AttributeOffsets tuple,
                                    DictionaryKey *key) {
    if (column->source.expression != nullptr || is_attribute_null(tuple, column->source.attribute))
        return false;
    const char *value = get_attribute_pointer(tuple, column->source.attribute);
    if (column->by_value)
        store_key(key, create_word_key(fetch_att(value, true, column->length)));
    else if (column->length > 0)
        store_key(key, create_bytes_key(value, (size_t)column->length));
    else if (likely(column->length == -1 && has_short_header(value)))
        store_key(key,
                  create_bytes_key(VARDATA_SHORT(value), VARSIZE_SHORT(value) - VARHDRSZ_SHORT));
    else
        return false;
    return true;
}

/* Reads column `index` of the leading `rows`, until their memory is full. Returns their count. */
static int read_column(const GroupKeys *keys, int index, TupleReader *reader, RowSelection rows) {
    constexpr Size MAX_COLUMN_MEMORY = 128 * 1024;
    MemoryContext memory = keys->context->ecxt_per_tuple_memory;
    Size memory_limit = memory->mem_allocated + MAX_COLUMN_MEMORY;
    const KeyColumn column = keys->columns[index];
    const AttributeOffsets *tuples = reader->batch->tuples;
    DictionaryKey *values = keys->values + index;
    ptrdiff_t stride = keys->count;
    for (int i = 0; i < rows.count; i++) {
        reader_advance_prefetch(reader);
        RowIndex row = rows.indexes[i];
        if (likely(try_stored_value(&column, tuples[row], &values[row * stride])))
            continue;
        CHECK_FOR_INTERRUPTS();
        reader_fill_slot(reader, column.slot_columns, tuples[row]);
        values[row * stride] = create_key_value(
            &keys->columns[index],
            tuple_input_get_datum(&column.source, &reader->deformer, keys->context, tuples[row]));
        if (memory->mem_allocated > memory_limit)
            return i + 1;
    }
    return rows.count;
}

int group_keys_read(const GroupKeys *keys, TupleReader *reader, RowSelection rows) {
    if (keys->count == 0)
        return rows.count;
    ResetExprContext(keys->context);
    MemoryContext caller = MemoryContextSwitchTo(keys->context->ecxt_per_tuple_memory);
    for (int i = 0; i < keys->count; i++)
        rows.count = read_column(keys, i, reader, rows);
    MemoryContextSwitchTo(caller);
    return rows.count;
}

DictionaryKey *key_values_copy(const DictionaryKey *values, int count, MemoryContext memory) {
    size_t size = sizeof(DictionaryKey) * (size_t)count;
    for (int i = 0; i < count; i++)
        size += values[i].size;
    DictionaryKey *copies = MemoryContextAllocHuge(memory, size);
    char *data = (char *)(copies + count);
    for (int i = 0; i < count; i++) {
        copies[i] = values[i];
        if (values[i].size > 0)
            copies[i].data = memcpy(data, values[i].data, values[i].size);
        data += values[i].size;
    }
    return copies;
}
