/* Quoted literals and named constants, whose values depend on what they are combined with. */
#pragma once

#include "formula/terms/call.h"

/*
 * Returns whether `node` is quoted text. As in R, double quotes enclose text too, unless they
 * enclose the name of one of `columns`, which may be null.
 */
bool is_text_literal(const AstNode *node, const ColumnList *columns);

/* Returns whether `text` starts as an ISO 8601 date does. */
bool has_iso_date(const char *text);

/*
 * Returns the value of the text `literal` in the units of the temporal `type`. If `is_period`, it
 * is the length of a cycle, and otherwise a value of `type`.
 */
double parse_time_literal(const AstNode *literal, ColumnType type, bool is_period,
                          ExpressionContext *context);

typedef struct NamedConstant {
    const char *name;
    double value;
    bool is_logical;
    bool is_argument_only; /* it cannot be an operand beside columns */
} NamedConstant;

/* Returns the constant that the AST_NAME `name` denotes, such as pi or TRUE, or null. */
const NamedConstant *find_named_constant(const AstNode *name);
