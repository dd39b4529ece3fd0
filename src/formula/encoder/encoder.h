/* Encodes batches of input rows as the rows of a formula's model matrix. */
#pragma once

#include "formula/encoder/term_expander.h"
#include "formula/terms/expression.h"

typedef struct Encoder {
    const Formula *formula;
    ColumnList columns; /* with the types that the formula expects, which the source converts to */
    InputList inputs;
    int capacity;     /* in rows */
    bool is_identity; /* a batch's rows are already encoded: see row_batch_get_row */
    struct VariableEvaluator *evaluators; /* by variable */
    const double *bound_numbers;          /* of the batch that the expander reads */
    bool has_programs;
    /* Only with offsets: the response, and by row what remains after they are subtracted. */
    VariableValues response;
    DdArray net_response;
    TermExpander *expander;
} Encoder;

/* Returns the number of rows per batch that suits statistics of `column_count` columns. */
int choose_batch_capacity(int column_count);
/* As choose_batch_capacity, for the rows of `formula`. */
int formula_choose_batch_capacity(const Formula *formula);

/*
 * Creates an encoder of `formula` for batches of up to `capacity` rows of `columns`. If
 * `required_terms` is not null, only those terms are read and the response is not: the other
 * entries are 0, and their columns need not exist.
 */
Encoder *encoder_create(const Formula *formula, const ColumnList *columns,
                        const bool *required_terms, int capacity);

/*
 * Adds `column` to the inputs of `encoder`, which must have no batch yet, and returns its index
 * there. If no variable reads the column, it is converted to the type `expected`.
 */
int encoder_add_input(Encoder *encoder, int column, ColumnType expected, bool needs_label);

/*
 * Creates a batch of `capacity` rows for `encoder`, or, if that is null, for dense rows of
 * `input_count` responses and predictors.
 */
RowBatch row_batch_create(const Encoder *encoder, int input_count, int capacity);

/*
 * Evaluates each variable of `encoder` over the first `row_count` rows of `batch`, then expands the
 * terms and looks up the levels into `rows`, except where the status there is ROW_SKIPPED. A row
 * that is in no bin of a cut() gets that status.
 */
void encoder_encode(Encoder *encoder, const RowBatch *batch, int row_count, EncodedRow *rows);
