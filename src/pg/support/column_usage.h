/*
 * PostgreSQL stores every row of a function in FROM before it filters and projects them. This tells
 * the function in which rows the query reads a large column, so that it can be NULL in the others.
 */
#pragma once

#include "pg/support/fields.h"

typedef struct ColumnUsage ColumnUsage;

/* Finds how the query reads the last column of the rows that `fcinfo` returns. */
ColumnUsage *analyze_last_column(FunctionCallInfo fcinfo);
/* Returns whether the query of `usage` can read that column in the row that starts with `fields`.
 */
bool is_last_column_read(const ColumnUsage *usage, const Fields *fields);
