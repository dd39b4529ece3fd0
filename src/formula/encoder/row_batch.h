/* The rows that a source has read, before and after encoding. */
#pragma once

#include "formula/levels/level_dictionary.h"

constexpr int MAX_BATCH_ROWS = 64;

/* A bit for each row of a batch. */
typedef uint64_t RowMask;
static_assert(MAX_BATCH_ROWS <= 64);

/*
 * Input values in row-major order. Each row starts with the constant 1, and with a zero response if
 * none is read, so that a row whose inputs need no transform is already encoded.
 */
typedef struct RowBatch {
    int capacity;
    int row_count;
    int first_input; /* the index of input 0 in a row */
    int stride;
    double *numbers; /* for a category, the sort key of the level */
    /* Null if no input is a category: */
    DictionaryKey *keys;  /* by input, and then by row */
    LevelFormat *formats; /* by input; the reader sets them before the first row */
} RowBatch;

/* Returns the input numbers of row `row_index` of `batch`. */
static inline double *row_batch_get_numbers(const RowBatch *batch, int row_index) {
    return batch->numbers + (ptrdiff_t)row_index * batch->stride + batch->first_input;
}

/* Returns the keys of the category `input_index` in the rows of `batch`. */
static inline DictionaryKey *row_batch_get_keys(const RowBatch *batch, int input_index) {
    return batch->keys + (ptrdiff_t)input_index * batch->capacity;
}

/* Returns row `row_index` of `batch` as a dense row of its inputs, without a weight. */
static inline Row row_batch_get_row(const RowBatch *batch, int row_index) {
    return (Row){.entry_count = batch->stride,
                 .dense_count = batch->stride,
                 .values = batch->numbers + (ptrdiff_t)row_index * batch->stride};
}

typedef enum RowStatus : uint8_t {
    ROW_ENCODED,
    ROW_SKIPPED,            /* because of a NULL or a zero weight */
    ROW_UNSEEN_COMBINATION, /* the row is complete except for the entries of the combination */
    ROW_UNSEEN_LEVEL,
} RowStatus;

/* The encoder's options and result for one row. Rows of a batch can belong to different groups. */
typedef struct EncodedRow {
    /* Required if formula_needs_level_dictionary. An unset origin is set to this row's value. */
    LevelDictionary *levels;
    MissAction miss_action;
    RowStatus status; /* the inputs of a skipped row are undefined */
    Row row;          /* the reader sets the weight; valid until the next batch is read */
} EncodedRow;
