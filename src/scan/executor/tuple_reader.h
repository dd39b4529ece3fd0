/* Reads the attributes of a page's tuples, directly or through the scan tuple and the executor. */
#pragma once

#include "pg/support/pg.h"

#include "pg/compat/tuple_batch.h"
#include "pg/rows/tuple_inputs.h"

/* A column of the scan tuple that expressions read. */
typedef struct SlotColumn {
    int position;
    int column;
} SlotColumn;

typedef struct SlotColumns {
    int count;
    SlotColumn *items;
} SlotColumns;

/* The index of a tuple in a TupleBatch. */
typedef uint16 RowIndex;

/* A subset of the tuples of a TupleBatch, in ascending order. */
typedef struct RowSelection {
    int count;
    const RowIndex *indexes;
} RowSelection;

/* Removes the first `count` of `rows`, and returns them. */
static inline RowSelection selection_take_rows(RowSelection *rows, int count) {
    RowSelection first = {count, rows->indexes};
    *rows = (RowSelection){rows->count - count, rows->indexes + count};
    return first;
}

/* The part of the next page that has not been prefetched. */
typedef struct PagePrefetch {
    const char *next;
    const char *end;
    size_t step_size; /* in bytes */
    int64 step_count; /* since reader_begin_prefetch */
} PagePrefetch;

typedef struct TupleReader {
    CustomScanState *node;
    ExprContext *context;
    TupleDeformer deformer;
    TupleBatch *batch;
    const RowIndex *all_indexes; /* 0, 1, 2, ... */
    PagePrefetch prefetch;
} TupleReader;

/* Creates a reader for the table of `node`. */
TupleReader reader_create(CustomScanState *node);
/* Returns the zero-based table column of the scan tuple's `variable`, or -1 for the whole row. */
int reader_get_column(const TupleReader *reader, const Var *variable);

/* Deforms the batch of `reader`, and returns all its rows. Repeat after requiring a new column. */
RowSelection reader_deform_batch(TupleReader *reader);

/* Spreads the prefetching of `page`, or null, over the step count of the last page of `reader`. */
void reader_begin_prefetch(TupleReader *reader, const char *page);

/* One step of `prefetch`, for each row of a loop. Prefetching a whole page would stall the CPU. */
static inline void advance_prefetch(PagePrefetch *prefetch) {
    prefetch->step_count++;
    if (prefetch->next == prefetch->end)
        return;
    prefetch_bytes(prefetch->next, prefetch->step_size);
    prefetch->next += prefetch->step_size;
}

/* Takes one step of the prefetching of `reader`. */
static inline void reader_advance_prefetch(TupleReader *reader) {
    advance_prefetch(&reader->prefetch);
}

/* Returns an empty set with the capacity for every column of the scan tuple of `reader`. */
SlotColumns create_slot_columns(const TupleReader *reader);
/* Adds the columns of `expression` to `columns`, and makes `reader` deform them. */
void reader_require_expression(TupleReader *reader, SlotColumns *columns, Node *expression);

/* Stores `columns` of `tuple` in the scan tuple of `reader`. */
static inline void reader_fill_slot(const TupleReader *reader, SlotColumns columns,
                                    AttributeOffsets tuple) {
    for (int i = 0; i < columns.count; i++) {
        TupleTableSlot *slot = reader->node->ss.ss_ScanTupleSlot;
        SlotColumn item = columns.items[i];
        bool is_null = is_attribute_null(tuple, item.column);
        slot->tts_isnull[item.position] = is_null;
        slot->tts_values[item.position] =
            is_null ? 0 : get_attribute_datum(&reader->deformer, tuple, item.column);
    }
}

/*
 * Returns a copy of `header` in which the columns that nothing reads are NULL, as a varlena in the
 * current memory context.
 */
HeapTupleHeader reader_copy_needed_columns(const TupleReader *reader, HeapTupleHeader header);
/* Marks every column of the table of `reader` as required. */
void reader_require_all_columns(TupleReader *reader);

/* Resets the per-tuple memory of `reader`, which the labels of a batch can point into. */
static inline void reader_reset_memory(const TupleReader *reader) {
    MemoryContext per_row = reader->context->ecxt_per_tuple_memory;
    if (unlikely(!per_row->isReset))
        MemoryContextReset(per_row);
}

/* Returns whether the per-tuple memory of `reader` should be reset before the page ends. */
static inline bool reader_exceeds_memory(const TupleReader *reader) {
    return reader->context->ecxt_per_tuple_memory->mem_allocated > 2 * ALLOCSET_DEFAULT_INITSIZE;
}

/* Creates an input for the zero-based `column` of the table of `reader`. */
TupleInput create_column_input(TupleReader *reader, int column);
/* Creates an input for `expression` of `reader`. The scan tuple must then have `columns`. */
TupleInput create_value_input(TupleReader *reader, SlotColumns *columns, Node *expression);
/* As create_value_input with `reader` and `columns`, for `expression` without casts to float8. */
TupleInput create_number_input(TupleReader *reader, SlotColumns *columns, Node *expression);

/* Returns the value of `input` for `tuple` of `reader`. */
static inline NullableDatum reader_get_datum(const TupleReader *reader, const TupleInput *input,
                                             AttributeOffsets tuple) {
    return tuple_input_get_datum(input, &reader->deformer, reader->context, tuple);
}
