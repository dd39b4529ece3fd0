/*
 * Deforms the tuples of a page together, a column at a time. Each offset in a tuple depends on the
 * previous one, but different tuples are independent, so the CPU overlaps their loads.
 */
#pragma once

#include "pg/compat/tuple_deformer.h"

typedef struct TupleBatch {
    int count;
    HeapTupleHeader headers[MaxHeapTuplesPerPage];
    AttributeOffsets tuples[MaxHeapTuplesPerPage]; /* set by tuple_batch_deform */

    /* Two arrays of `capacity` rows of `stride` offsets. Regular rows start with the fixed ones. */
    int capacity;
    int stride;
    intptr_t *regular_offsets;
    intptr_t *irregular_offsets;
} TupleBatch;

/*
 * Sets the tuples of `batch` from its headers, with `deformer`, which must be the same in every
 * call. `batch` must have been allocated by palloc0.
 */
void tuple_batch_deform(TupleBatch *batch, const TupleDeformer *deformer);
