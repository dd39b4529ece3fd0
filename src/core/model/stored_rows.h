/*
 * Passes over a RowTable. Each batch of records goes through a chain of stages. The first encodes
 * it, and each later one changes the rows: to the working response of a generalized linear model,
 * to the residuals from fixed effects, and so on.
 */
#pragma once

#include "core/model/design.h"
#include "core/stats/row_table.h"

typedef struct StoredBatch {
    RecordBatch records;
    int row_count;
    Row rows[RECORD_BATCH_ROWS]; /* a stage may overwrite their weights and responses */
} StoredBatch;

/* The first member of a stage's state. */
typedef struct RowStage {
    void (*apply)(struct RowStage *stage, StoredBatch *batch);
    struct RowStage *previous; /* nullptr for the encoding */
} RowStage;

constexpr int NO_INDEX = -1;

/* The first stage. The formula layer implements it. */
typedef struct RowEncoding {
    RowStage stage;
    int capacity;     /* of a batch, in rows */
    int weight_index; /* among a record's numbers, or NO_INDEX */
    unsigned flags;   /* STATS_WEIGHTED and STATS_FREQUENCY */
    int column_count; /* grows during the first pass, as levels are found */
    /* Returns the design of a copy of `gram`, as statistics with `flags`. */
    const Design *(*create_design)(struct RowEncoding *encoding, const GramView *gram,
                                   unsigned flags);
    /* Replaces each default reference level that has no rows in `gram` by one that has. */
    void (*choose_references)(struct RowEncoding *encoding, const GramView *gram);
} RowEncoding;

typedef struct StoredRows {
    const RowTable *table;
    RowEncoding *encoding;
    RowStage *last_stage;
} StoredRows;

/* Returns `rows` followed by `stage`, whose function becomes `apply`. */
static inline StoredRows stored_rows_add_stage(StoredRows rows, RowStage *stage,
                                               void (*apply)(RowStage *, StoredBatch *)) {
    *stage = (RowStage){apply, rows.last_stage};
    rows.last_stage = stage;
    return rows;
}

/* Advances `batch`, whose records come from record_batch_open, over `rows`. False at the end. */
bool stored_rows_read(StoredRows rows, StoredBatch *batch);

/* Loops over the StoredRows `source`, with the StoredBatch `batch` as the loop variable. */
#define FOR_EACH_BATCH(batch, source)                                                              \
    for (StoredBatch batch = {.records = record_batch_open((source).table)};                       \
         stored_rows_read(source, &(batch));)

/* Returns the weight that the user gave to row `row_index` of `batch` of `rows`. */
static inline double get_stored_weight(StoredRows rows, const StoredBatch *batch, int row_index) {
    int weight_index = rows.encoding->weight_index;
    return weight_index == NO_INDEX
               ? 1
               : record_batch_get_numbers(&batch->records, row_index)[weight_index];
}

/* Overwrites the response of `row`, a row of a StoredBatch, with `response`. */
static inline void row_set_response(const Row *row, double response) {
    ((double *)row->values)[RESPONSE_COLUMN] = response;
    if (row->low != nullptr)
        ((double *)row->low)[RESPONSE_COLUMN] = 0;
}

/* Returns the Gram matrix of those of `rows` whose weight is not 0, as statistics of no formula. */
Stats *stored_rows_compute_gram(StoredRows rows);
