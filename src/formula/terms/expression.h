/* Compiles the expressions inside a formula's variables. */
#pragma once

#include "formula/terms/call.h"
#include "formula/terms/inputs.h"
#include "formula/terms/program.h"

/*
 * Compiles `expression` in `context`, and adds what it reads to `inputs`. Only its outermost
 * function may be one that gives bins or several columns.
 */
Program expression_compile(const AstNode *expression, ExpressionContext *context,
                           InputList *inputs);

/* Raises an error at `expression` unless its `program` gives one number, as `usage` needs. */
void require_scalar_result(const Program *program, const AstNode *expression, const char *usage);

/* Returns the column `name` as it is written in a formula: in double quotes if it needs them. */
const char *quote_column_name(const char *name);
/* Adds to `names` the columns that `source`, the parsed source of a Program, reads. */
void collect_column_names(const AstNode *source, Dictionary *names);
