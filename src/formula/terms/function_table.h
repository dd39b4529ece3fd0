/* Lookup in the table of every function and operator that formulas have. */
#pragma once

#include "formula/parser/ast.h"
#include "formula/terms/function.h"

/* The indexes of the parameters of the functions that describe a term. */
enum { POLY_DEGREE = 1, POLY_RAW };
enum { FACTOR_REFERENCE = 1 };
enum { FACTOR_WITH_CONTRAST = 1 }; /* the variant of C(), whose second argument is a coding */
enum { INDICATORS_MULTIPLIER = 1, INDICATORS_REFERENCE };

/* Returns the function of the AST_CALL `call`. Raises an error with a hint if there is none. */
const FormulaFunction *find_function(const AstNode *call);
/* Returns the operator `symbol` of `operand_count` operands, or null if expressions have none. */
const FormulaFunction *find_operator(char symbol, int operand_count);
/* Returns whether `name` is that of month() or another function that can read a time zone. */
bool is_date_part(const char *name);
/* Returns `name` without a Python module's prefix, such as "np.". */
const char *strip_module_prefix(const char *name);

/* The conversions that are inserted between operands of different temporal types. */
extern const FormulaFunction DATE_TO_TIMESTAMP;
extern const FormulaFunction TIMESTAMP_TO_TIMESTAMPTZ;
