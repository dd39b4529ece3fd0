/* Translates the variables of a stored formula into plain SQL. */
#pragma once

#include "formula/terms/formula.h"

typedef struct SqlWriter {
    const void *context;
    /* Returns the quoted and qualified column `name`, without a cast. `type` is that of the fit. */
    const char *(*get_column)(const void *context, const char *name, ColumnType type);
    /* Returns `text` as a string literal. */
    const char *(*quote_literal)(const void *context, const char *text);
} SqlWriter;

/*
 * Returns float8 SQL for each component of `variable` of `formula`, or for the base of a poly(). A
 * computed category gives the sort key of its level; one that is a column by itself is not allowed.
 * The value is NULL where a function is outside its domain, but not always where an input is NULL.
 */
const char **variable_to_sql(const Formula *formula, int variable, const SqlWriter *writer);

/*
 * Returns the columns that `formula` reads in `variable_count` variables from `first_variable`,
 * with the types that they had in the fit.
 */
ColumnList formula_list_columns(const Formula *formula, int first_variable, int variable_count);
