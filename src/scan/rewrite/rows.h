/*
 * The representations of a row argument. The rewrites work on a named row: a RowExpr of type record
 * with a name for each field. The other two keep the names in SQL text:
 *
 *     ROW('{y,x}'::linreg_column_names, t.y, t.x)    a labeled row, for Citus
 *     linreg_row('{y,x}', t.y, t.x)                  for postgres_fdw, which sends no ROW(…)
 */
#pragma once

#include "pg/support/pg.h"

#include "nodes/parsenodes.h"

/* Returns whether `node` is a whole-row Var of a composite type. */
bool is_whole_row(const Node *node);

/* Returns the named row of the columns of `whole_row`, whose range table is that of `query`. */
RowExpr *expand_whole_row(const Var *whole_row, const Query *query);
/* Returns the named row with the fields of `row`, which may have a named type. */
RowExpr *convert_to_named_row(const RowExpr *row);

/* Returns the named `row` as a labeled row, or null if `schema` has no linreg_column_names. */
RowExpr *make_labeled_row(const RowExpr *row, Oid schema);
/* Returns any `row` as a call of linreg_row in `schema`, or null if that is impossible. */
FuncExpr *make_row_constructor(const RowExpr *row, Oid schema);
/* Returns the named row that the labeled row or linreg_row call `node` stands for, or else null. */
RowExpr *restore_named_row(const Node *node);
