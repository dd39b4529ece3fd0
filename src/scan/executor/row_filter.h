/* Evaluates a WHERE or FILTER clause for the rows of a page. */
#pragma once

#include "scan/executor/tuple_reader.h"

typedef struct RowFilter RowFilter;

/*
 * Creates a filter for the tuples of `reader`. `state` is ExecInitQual of `conditions`, which has
 * checked the privileges on their functions.
 */
RowFilter *row_filter_create(TupleReader *reader, List *conditions, ExprState *state);

/*
 * Returns the `rows` of `reader` that pass `filter`, valid until its next use. The per-tuple memory
 * of `reader` must be current, and is reset.
 */
RowSelection row_filter_select(RowFilter *filter, TupleReader *reader, RowSelection rows);
