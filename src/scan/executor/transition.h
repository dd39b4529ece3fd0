/* Runs an aggregate without a RowConsumer by calling its functions, as a partial Agg node does. */
#pragma once

#include "scan/executor/tuple_reader.h"

typedef struct Transition Transition;

typedef struct TransitionState {
    Datum value; /* 0 if NULL */
    bool is_null;
    bool is_unset; /* a strict function's state, which the first input without a NULL will become */
    ExprContext *owner;
} TransitionState;

/*
 * Prepares the calls for `aggregate` of `arguments`, over the tuples of `reader`. `is_shared` is
 * whether another aggregate has the same state.
 */
Transition *transition_create(TupleReader *reader, const Aggref *aggregate, List *arguments,
                              bool is_shared);
/* Sets `state` to the initial value of `transition`, in the per-tuple memory of `owner`. */
void transition_initialize(const Transition *transition, TransitionState *state,
                           ExprContext *owner);

/*
 * Calls the function of `transition` for each of the `rows` of `reader`. A row's state is at
 * `state_offset` in its entry of `states`. The per-tuple memory of `reader` must be current, and is
 * reset.
 */
void transition_add_rows(const Transition *transition, TupleReader *reader, RowSelection rows,
                         char *const *states, size_t state_offset);

/* Returns the value of `state` of `transition`, serialized if its type is internal. */
NullableDatum transition_get_partial_state(const Transition *transition,
                                           const TransitionState *state);
