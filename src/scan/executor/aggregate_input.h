/* Reads the arguments of one aggregate from heap tuples, and adds them to its states. */
#pragma once

#include "pg/rows/argument_reader.h"
#include "scan/executor/row_filter.h"
#include "scan/executor/transition.h"

typedef enum AggregateInputKind {
    INPUT_NONE,       /* count(*), whose state is an int64 */
    INPUT_TRANSITION, /* an aggregate without a RowConsumer */
    INPUT_NUMBERS,    /* y and x are numbers or ARRAY[…] of numbers, so no array is built */
    INPUT_FORMULA,    /* the formula is the same on every row, so no record is built */
    INPUT_ARGUMENTS,  /* any other arguments, as the transition function would receive them */
} AggregateInputKind;

typedef struct AggregateInput {
    AggregateInputKind kind;
    size_t state_offset;    /* in the states of a group */
    RowFilter *filter;      /* null without FILTER */
    int64 state_count;      /* of the groups that the rows can belong to; set by the caller */
    Transition *transition; /* only for INPUT_TRANSITION */

    /* For an aggregate with a consumer: */
    const RowConsumer *consumer;
    SlotColumns slot_columns;
    bool is_weighted;
    TupleInput weight;
    TupleInputs inputs;
    ArgumentReader *arguments;
    /* Except for INPUT_ARGUMENTS. Created for the first row, so errors occur as on other plans. */
    RowSource *source;

    /* For INPUT_NUMBERS: */
    int response_count;
    /* For INPUT_FORMULA: */
    List *constants; /* an ExprState for each argument before the weight; null for the row */
    Node *data;
    MemoryContext binding_memory;
} AggregateInput;

/*
 * Creates the input of `aggregate` from the tuples of `reader`. `expressions` is the FILTER or
 * null, then the arguments. `is_shared` is whether another aggregate has the same state. The state
 * starts at `*state_size`, which is increased by its size.
 */
AggregateInput aggregate_input_create(TupleReader *reader, const Aggref *aggregate,
                                      List *expressions, bool is_shared, size_t *state_size);
/* Prepares `input` for a new scan, in which its formula may differ. */
void aggregate_input_rescan(AggregateInput *input);

/* Returns whether `input` has yet to determine which columns it reads. */
static inline bool aggregate_input_has_unknown_columns(const AggregateInput *input) {
    return input->kind == INPUT_FORMULA && input->source == nullptr;
}

/*
 * Initializes the state of `input` in a group's zeroed `states`. The state allocates in the
 * per-tuple memory of `owner`, and is destroyed by a rescan of `owner`.
 */
void aggregate_input_initialize(const AggregateInput *input, char *states, ExprContext *owner);
/* Returns whether the partial states of `input` can be passed by reference. */
static inline bool aggregate_input_has_references(const AggregateInput *input) {
    return input->consumer != nullptr && input->consumer->get_state_reference != nullptr;
}

/*
 * Returns the partial state of `input` in a group's `states`. With `allows_reference`, these must
 * live until the aggregate's final function has run.
 */
NullableDatum aggregate_input_get_partial_state(const AggregateInput *input, char *states,
                                                bool allows_reference);

/*
 * Adds each of the `rows` of `reader` to the state of `input` in its group's `states`, which is
 * indexed like the batch. The per-tuple memory of `reader` must be current, and is reset.
 */
void aggregate_input_add_rows(AggregateInput *input, TupleReader *reader, RowSelection rows,
                              char *const *states);
