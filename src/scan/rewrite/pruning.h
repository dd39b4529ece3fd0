/* Removes from a row the columns that a call's formula and options cannot refer to. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/params.h"
#include "nodes/primnodes.h"

#include "scan/rewrite/row_call.h"

/* Returns the value of `expression`, given `parameters`, or null if it is NULL or can vary. */
const Const *evaluate_constant(Node *expression, ParamListInfo parameters);

/*
 * Returns a copy of `row`, which has column names, with only the columns that `call` may read.
 * Returns null if the call needs every column, or every name for the hint of an error.
 * `parameters` are the values of the query's parameters, or null in a generic plan.
 */
RowExpr *prune_row(const RowExpr *row, const RowCall *call, ParamListInfo parameters);
