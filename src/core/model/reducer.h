/* The interface of a computation over the observations of one model, as run by a second scan. */
#pragma once

#include "core/model/observation.h"

/* Allocations last as long as the state, so each function frees its temporary memory. */
typedef struct Reducer {
    /* Returns an empty state for `model` and its `context`. The reducer defines `option`. */
    void *(*create)(Model *model, const InfluenceContext *context, int option);
    /* Adds `count` ≥ 1 `observations` of one model, computed with `context`, to `state`. */
    void (*add)(void *state, const InfluenceContext *context, const Observation *observations,
                int count);
    /* Appends `state` to `out`, in a portable form. */
    void (*serialize)(const void *state, Bytes *out);
    /* Merges the next serialized state of `in`, which is untrusted, into `state`. */
    void (*merge_serialized)(void *state, ByteReader *in);
    /* Returns whether `add` reads the leverage under `option`. If this is null, it always does. */
    bool (*needs_leverage)(int option);
} Reducer;
