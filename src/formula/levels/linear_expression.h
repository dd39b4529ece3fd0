/*
 * Parses linear expressions in the names of a design's coefficients:
 *
 *     equation = sum "=" sum
 *     sum      = product {("+" | "-") product}
 *     product  = signed {("*" | "/") signed}
 *     signed   = ("+" | "-") signed | number | "(intercept)" | "(" sum ")" | quoted name | name
 *
 * An unquoted name may have the calls, subscripts, powers and colons of a term, as in log(x):z^2.
 */
#pragma once

#include "core/model/design.h"
#include "core/model/linear_function.h"

typedef struct LinearParser LinearParser;

/* Creates a parser for the coefficients of `design`. */
LinearParser *linear_parser_create(const Design *design);
/* Returns the function that the `sum` in `text` denotes. Raises an error if it is invalid. */
LinearFunction linear_parser_parse_expression(LinearParser *parser, const char *text);
/* As linear_parser_parse_expression, for an `equation`. Returns its left side minus its right. */
LinearFunction linear_parser_parse_equation(LinearParser *parser, const char *text);
