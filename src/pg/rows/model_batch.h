/*
 * Buffers the rows of one model over the calls of a transition function, so that they are encoded
 * and consumed a batch at a time. A call only converts its row.
 */
#pragma once

#include "pg/rows/model_rows.h"

/* The rows of a batch that read_observation would return as ROW_ENCODED. */
typedef struct ModelRows {
    LoadedModel *loaded;
    int unseen_level_count; /* the number of other rows that were not skipped */
    int count;
    const Row *items[MAX_BATCH_ROWS];
} ModelRows;

/* Sets `rows` from `row_count` `encoded_rows` of `loaded`, which it points to. */
void collect_model_rows(ModelRows *rows, LoadedModel *loaded, EncodedRow *encoded_rows,
                        int row_count);

/* Adds `rows` to `state`. */
typedef void (*ModelRowsCallback)(void *state, const ModelRows *rows);

typedef struct ModelBatch {
    LoadedModel *loaded;
    RowSource *source;
    Oid function; /* the only one whose calls may append rows */
    RowArguments positions;
    ModelRowsCallback callback;
    void *state;
    /* The keys of categories point into their row, so the batch has copies of their bytes: */
    int category_count;
    DictionaryKey **keys; /* by category, and then by row */
    char *key_bytes;
    size_t key_size;
    size_t key_capacity;
} ModelBatch;

/*
 * Creates a batch that owns `loaded` and passes its rows to `callback` with `state`. The rows are
 * like that at `positions` in `fcinfo`, which read_observation must have encoded.
 */
ModelBatch *model_batch_create(LoadedModel *loaded, FunctionCallInfo fcinfo, RowArguments positions,
                               ModelRowsCallback callback, void *state);

/*
 * Appends the row in the `arguments` of `site` to `batch`, which may flush it. Returns false, and
 * appends nothing, if the row has another type or length.
 */
[[nodiscard]] bool model_batch_try_append(ModelBatch *batch, CallSite *site,
                                          const NullableDatum *arguments);

/* Passes the buffered rows of `batch`, if any, to its callback. */
void model_batch_flush(ModelBatch *batch);
