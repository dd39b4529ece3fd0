/*
 * The rows that linreg_fit keeps: the numbers that it read from each, and a dense index for each
 * value of a category, fixed effect or cluster. They are encoded again on every pass.
 */
#pragma once

#include <stdint.h>

#include "core/base/spool.h"

typedef struct RowTable {
    Spool *spool;
    int number_count;
    int key_count;
    size_t record_size; /* the numbers, then the keys, padded to 8 bytes */
    int64_t row_count;
} RowTable;

/* Returns an empty table in the context of `owner`, the start of an earlier allocation. */
RowTable row_table_create(const void *owner, int number_count, int key_count);

/* Appends a record to `table`, and returns its numbers. The caller fills them and the keys. */
static inline double *row_table_append(RowTable *table) {
    double *numbers = spool_append(table->spool, table->record_size);
    table->row_count++;
    /* Clears the padding, which would otherwise reach temporary files uninitialized. */
    numbers[table->record_size / sizeof(double) - 1] = 0;
    return numbers;
}

/* Returns the keys of the record of `table` that starts with `numbers`. */
static inline uint32_t *row_table_get_keys(const RowTable *table, const double *numbers) {
    return (uint32_t *)(numbers + table->number_count);
}

constexpr int RECORD_BATCH_ROWS = 64;

/* A position in a table, and the consecutive records there. */
typedef struct RecordBatch {
    const RowTable *table;
    int row_count;
    SpoolChunk chunk; /* from the first record of the batch */
} RecordBatch;

/* Returns the position before the first record of `table`. This ends any earlier pass over it. */
RecordBatch record_batch_open(const RowTable *table);
/* Advances `batch` to the next records, at most `capacity`. Returns false at the end. */
bool record_batch_advance(RecordBatch *batch, int capacity);

/* Returns the numbers of record `row_index` of `batch`. */
static inline const double *record_batch_get_numbers(const RecordBatch *batch, int row_index) {
    return (const double *)(batch->chunk.data + (size_t)row_index * batch->table->record_size);
}

/* Returns the keys of record `row_index` of `batch`. */
static inline const uint32_t *record_batch_get_keys(const RecordBatch *batch, int row_index) {
    return row_table_get_keys(batch->table, record_batch_get_numbers(batch, row_index));
}

/* Appends record `row_index` of `batch` to `table`, which has the same layout. */
void row_table_append_copy(RowTable *table, const RecordBatch *batch, int row_index);
