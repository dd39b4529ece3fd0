/* A small sample table, and statistics of it. */
#pragma once

#include "formula/encoder/encoder.h"

constexpr int SAMPLE_ROWS = 14;
/* Values with more columns are stored and read but not fitted, so each run takes milliseconds. */
constexpr int MAX_FITTED_COLUMNS = 24;

/* Null-terminated. */
extern const char *const sample_formulas[];
/* Returns a null-terminated array of statistics of every kind. */
const Stats **create_sample_statistics(void);

/* Returns the columns of the table. */
const ColumnList *create_sample_columns(void);
/* Returns a batch with the inputs of `encoder` in row `row_index` of the table. */
RowBatch read_sample_row(const Encoder *encoder, int row_index);
/*
 * Sets `row` to row `row_index` of the table, encoded by `encoder` with `levels` and `miss_action`.
 * Returns false for an unseen level or combination.
 */
bool encode_sample_row(Encoder *encoder, LevelDictionary *levels, MissAction miss_action,
                       int row_index, Row *row);
/* Returns the dense row `row_index` of `column_count` columns. */
Row create_sample_row(int column_count, int row_index);
/*
 * Returns the statistics of `formula` from `first_row` on, with weights if `weighted`. Stops early
 * if the column count exceeds MAX_FITTED_COLUMNS.
 */
Stats *compute_sample_stats(Formula *formula, int first_row, bool weighted);
