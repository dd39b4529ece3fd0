/* A call of linreg_fit, resolved against the columns of its rows. All groups share it. */
#pragma once

#include "core/fit/problem.h"
#include "formula/encoder/encoder.h"
#include "formula/fit/options.h"
#include "formula/fit/parts.h"
#include "formula/terms/sample_parameters.h"

/* The indexes of an input in a stored row, or NO_INDEX. A level has only a key. */
typedef struct InputSlot {
    int number_index;
    int key_index;
} InputSlot;

typedef struct FitPlan {
    const char *text;
    FitOptions options; /* whose method is METHOD_TWO_STAGE if there are instruments */
    unsigned flags;     /* STATS_WEIGHTED and STATS_FREQUENCY */
    ColumnList columns;
    const char *all_terms; /* the text of `formula` */
    Formula *formula;
    SampleParameters parameters;       /* that `formula` has placeholders for */
    const CoefficientRole *term_roles; /* nullptr without instruments */
    GroupingList effects;
    GroupingList clusters;
    GroupingList unit; /* at most one */
    int weight_input;  /* or NO_INDEX */
    int time_input;    /* or NO_INDEX */

    /* Its inputs are those of `formula`, and then the other columns that the fit reads. */
    Encoder *encoder;
    bool keeps_rows;    /* otherwise the statistics determine the model */
    bool can_skip_rows; /* even if they have no NULL */
    /* The layout of a stored row: */
    InputSlot *slots; /* by input */
    int number_count;
    int *number_inputs;
    int key_count;
    int *key_inputs;
    int *key_index_by_column; /* set only for the columns that have a key */
    uint32_t *key_buffer;     /* scratch space for the keys of a batch */
} FitPlan;

/*
 * Resolves the formula `text` and `options` in `columns`. The encoder has batches of one row unless
 * `is_batched`.
 */
FitPlan *fit_plan_create(const char *text, FitOptions options, const ColumnList *columns,
                         bool is_batched);

/* Returns the index among the numbers of `plan` of `input`, or NO_INDEX if `input` is that. */
static inline int fit_plan_get_number_index(const FitPlan *plan, int input) {
    return input == NO_INDEX ? NO_INDEX : plan->slots[input].number_index;
}
