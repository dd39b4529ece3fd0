/* To add a function to formulas, add one entry to FUNCTIONS. */
#include "formula/terms/function_table.h"

#include <string.h>
#include <strings.h>

#include "core/base/bytes.h"
#include "formula/parser/lexer.h"
#include "formula/terms/bins.h"
#include "formula/terms/date_parts.h"
#include "formula/terms/fourier.h"
#include "formula/terms/operators.h"
#include "formula/terms/scaling.h"
#include "formula/terms/splines.h"
#include "formula/terms/unsupported.h"

static const Parameter UNARY[] = {{.name = "x"}, {}};
static const Parameter BINARY[] = {{.name = "x"}, {.name = "y"}, {}};
static const Parameter IFELSE_PARAMETERS[] = {
    {.name = "test"}, {.name = "yes"}, {.name = "no"}, {}};
static const Parameter POLY_PARAMETERS[] = {
    {.name = "x"}, {.name = "degree"}, {"raw", .is_optional = true, .is_keyword_only = true}, {}};
/* The second argument of R's factor() is not the reference. */
static const Parameter FACTOR_PARAMETERS[] = {
    {.name = "x"}, {"ref", .is_optional = true, .is_keyword_only = true}, {}};
static const Parameter RELEVEL_PARAMETERS[] = {{.name = "x"}, {.name = "ref"}, {}};
static const Parameter CONTRAST_PARAMETERS[] = {
    {.name = "data"}, {"contrast", .is_optional = true}, {}};
static const Parameter INDICATORS_PARAMETERS[] = {
    {.name = "factor_var"}, {"var", .is_optional = true}, {"ref", .is_optional = true}, {}};

#define OPERATOR(code, operands, type_rule, evaluator, template)                                   \
    {.symbol = (code),                                                                             \
     .parameters = (operands),                                                                     \
     .rule = (type_rule),                                                                          \
     .evaluate = (evaluator),                                                                      \
     .sql = (template)}
#define COMPARISON(code, evaluator, sql_operator)                                                  \
    OPERATOR(code, BINARY, RULE_COMPARISON, evaluator, "($1 " sql_operator " $2)::int::float8")
#define MATH(function_name, function, type_rule, template, ...)                                    \
    {.name = (function_name),                                                                      \
     .parameters = UNARY,                                                                          \
     .rule = (type_rule),                                                                          \
     .apply = (function),                                                                          \
     .sql = (template),                                                                            \
     __VA_ARGS__}
#define DATE_PART(function_name, field)                                                            \
    {.name = (function_name),                                                                      \
     .parameters = DATE_PART_PARAMETERS,                                                           \
     .rule = RULE_EXACT,                                                                           \
     .variant = (field),                                                                           \
     .bind = bind_date_part,                                                                       \
     .evaluate = evaluate_date_part,                                                               \
     .build_sql = build_date_part_sql}
#define SCALING(function_name, kind)                                                               \
    {.name = (function_name),                                                                      \
     .parameters = SCALE_PARAMETERS,                                                               \
     .variant = (kind),                                                                            \
     .example = "scale(x) or scale(x, center = 10, scale = 2)",                                    \
     .bind = bind_scale,                                                                           \
     .evaluate = evaluate_scale,                                                                   \
     .build_sql = build_scale_sql}
/* NOLINTBEGIN(bugprone-macro-parentheses): the name is concatenated with a literal. */
#define SPLINE(function_name, parameter_list, kind)                                                \
    {.name = function_name,                                                                        \
     .parameters = (parameter_list),                                                               \
     .role = ROLE_SPLINE,                                                                          \
     .example = function_name "(x, knots = c(20, 50), Boundary.knots = c(0, 100))",                \
     .rule = RULE_EXACT,                                                                           \
     .variant = (kind),                                                                            \
     .bind = bind_spline,                                                                          \
     .prepare = prepare_spline,                                                                    \
     .evaluate = evaluate_spline,                                                                  \
     .build_sql = build_spline_sql}
/* NOLINTEND(bugprone-macro-parentheses) */

#define POSITIVE_SQL(value) "nullif(greatest(" value ", 0), 0)"
#define FINITE_SQL "nullif(nullif($1, 'Infinity'), '-Infinity')"
#define POWER_SQL                                                                                  \
    "CASE WHEN $1 > 0 OR $1 = 0 AND $2 >= 0 OR $1 < 0 AND $2 = floor($2) THEN power($1, $2) END"

/* clang-format off */
static const FormulaFunction FUNCTIONS[] = {
    OPERATOR('+', BINARY, RULE_SUM, evaluate_sum, "($1 + $2)"),
    OPERATOR('-', BINARY, RULE_DIFFERENCE, evaluate_difference, "($1 - $2)"),
    OPERATOR('*', BINARY, RULE_PRODUCT, evaluate_product, "($1 * $2)"),
    OPERATOR('/', BINARY, RULE_QUOTIENT, evaluate_quotient, "($1 / nullif($2, 0))"),
    OPERATOR('^', BINARY, RULE_POWER, evaluate_power, POWER_SQL),
    OPERATOR('-', UNARY, RULE_SAME_TYPE, evaluate_negation, "(- $1)"),
    OPERATOR(SYMBOL_MODULO, BINARY, RULE_EXACT, evaluate_modulo,
             "($1 - $2 * floor($1 / nullif($2, 0)))"),
    COMPARISON('<', evaluate_less, "<"),
    COMPARISON('>', evaluate_greater, ">"),
    COMPARISON(SYMBOL_LESS_EQUAL, evaluate_less_equal, "<="),
    COMPARISON(SYMBOL_GREATER_EQUAL, evaluate_greater_equal, ">="),
    COMPARISON(SYMBOL_EQUAL, evaluate_equal, "="),
    COMPARISON(SYMBOL_NOT_EQUAL, evaluate_not_equal, "<>"),
    OPERATOR('&', BINARY, RULE_CONDITION, evaluate_and, "($1 <> 0 AND $2 <> 0)::int::float8"),
    OPERATOR('|', BINARY, RULE_CONDITION, evaluate_or, "($1 <> 0 OR $2 <> 0)::int::float8"),
    OPERATOR('!', UNARY, RULE_CONDITION, evaluate_not, "($1 = 0)::int::float8"),
    {.symbol = SYMBOL_IN, .parameters = UNARY, .rule = RULE_CONDITION,
     .evaluate = evaluate_membership, .build_sql = build_membership_sql},

    {"I", .parameters = UNARY, .rule = RULE_SAME_TYPE, .example = "I(a * b) or I(g == 'a')"},
    {"as.numeric", {"as.double"}, .parameters = UNARY},
    {"abs", {"absolute", "fabs"}, .parameters = UNARY, .rule = RULE_SAME_TYPE,
     .evaluate = evaluate_abs, .sql = "abs($1)"},
    {"power", {"pow"}, .parameters = BINARY, .example = "power(x, 2)", .rule = RULE_POWER,
     .evaluate = evaluate_power, .sql = POWER_SQL},
    {"square", .parameters = UNARY, .rule = RULE_POWER, .evaluate = evaluate_square,
     .sql = "power($1, 2)"},
    {"ifelse", {"where", "if_else"}, .parameters = IFELSE_PARAMETERS,
     .example = "ifelse(x > 0, x, 0)", .rule = RULE_CHOICE, .evaluate = evaluate_ifelse,
     .sql = "CASE $1 <> 0 WHEN true THEN $2 WHEN false THEN $3 END"},
    {"pmin", {"minimum", "least"}, .parameters = BINARY, .is_variadic = true,
     .example = "pmin(x, 10)", .rule = RULE_CHOICE, .evaluate = evaluate_minimum,
     .sql = "CASE $1 <= $2 WHEN true THEN $1 WHEN false THEN $2 END"},
    {"pmax", {"maximum", "greatest"}, .parameters = BINARY, .is_variadic = true,
     .example = "pmax(x - 10, 0)", .rule = RULE_CHOICE, .evaluate = evaluate_maximum,
     .sql = "CASE $1 >= $2 WHEN true THEN $1 WHEN false THEN $2 END"},

    MATH("log", log, RULE_LOGARITHM, "ln(" POSITIVE_SQL("$1") ")",
         .example = "log(x), log2(x), log10(x) or I(log(x) / log(5))"),
    MATH("ln", log, RULE_LOGARITHM, "ln(" POSITIVE_SQL("$1") ")"),
    MATH("log2", log2, RULE_LOGARITHM, "(ln(" POSITIVE_SQL("$1") ") / ln(2::float8))"),
    MATH("log10", log10, RULE_LOGARITHM, "log10(" POSITIVE_SQL("$1") ")"),
    MATH("log1p", log1p, RULE_NUMBER, "ln(" POSITIVE_SQL("1 + $1") ")"),
    MATH("sqrt", sqrt, RULE_NUMBER, "sqrt(CASE WHEN $1 >= 0 THEN $1 END)"),
    MATH("exp", exp, RULE_NUMBER, "CASE WHEN $1 < -700 THEN 0 WHEN $1 < 709.78 THEN exp($1) END"),
    MATH("sin", sin, RULE_NUMBER, "sin(" FINITE_SQL ")"),
    MATH("cos", cos, RULE_NUMBER, "cos(" FINITE_SQL ")"),
    MATH("tan", tan, RULE_NUMBER, "tan(" FINITE_SQL ")"),
    MATH("tanh", tanh, RULE_NUMBER, "tanh($1)"),
    MATH("asinh", asinh, RULE_NUMBER, "asinh($1)", .aliases = {"arcsinh"}),
    MATH("floor", floor, RULE_EXACT, "floor($1)"),
    MATH("ceiling", ceil, RULE_EXACT, "ceil($1)", .aliases = {"ceil"}),
    MATH("round", rint, RULE_EXACT, "round($1)"),
    MATH("trunc", trunc, RULE_EXACT, "trunc($1)", .aliases = {"as.integer"}),

    DATE_PART("year", FIELD_YEAR),
    DATE_PART("isoyear", FIELD_ISOYEAR),
    DATE_PART("quarter", FIELD_QUARTER),
    DATE_PART("month", FIELD_MONTH),
    DATE_PART("week", FIELD_WEEK),
    DATE_PART("day", FIELD_DAY),
    DATE_PART("dow", FIELD_DOW),
    DATE_PART("isodow", FIELD_ISODOW),
    DATE_PART("doy", FIELD_DOY),
    DATE_PART("hour", FIELD_HOUR),
    DATE_PART("minute", FIELD_MINUTE),

    SCALING("scale", SCALING_STANDARDIZE),
    SCALING("center", SCALING_CENTER),
    SPLINE("ns", NATURAL_SPLINE_PARAMETERS, SPLINE_NATURAL),
    SPLINE("bs", B_SPLINE_PARAMETERS, SPLINE_B),
    {"fourier", .parameters = FOURIER_PARAMETERS, .role = ROLE_HARMONICS, .rule = RULE_EXACT,
     .example = "fourier(t, 12, 2) or fourier(day, '1 year', 3)", .bind = bind_fourier,
     .evaluate = evaluate_fourier, .build_sql = build_fourier_sql},
    {"cut", .parameters = CUT_PARAMETERS, .role = ROLE_BINS, .rule = RULE_EXACT,
     .example = "cut(x, c(0, 10, 50, Inf))", .bind = bind_cut, .evaluate = evaluate_cut,
     .build_sql = build_cut_sql},

    {"poly", .parameters = POLY_PARAMETERS, .role = ROLE_POLY, .example = "poly(x, 3)"},
    {"factor", {"as.factor"}, .parameters = FACTOR_PARAMETERS, .role = ROLE_FACTOR,
     .example = "factor(region, ref = 'west')"},
    {"relevel", .parameters = RELEVEL_PARAMETERS, .role = ROLE_FACTOR,
     .example = "relevel(factor(region), ref = 'west')"},
    {"C", .parameters = CONTRAST_PARAMETERS, .role = ROLE_FACTOR, .variant = FACTOR_WITH_CONTRAST,
     .example = "C(region) or C(region, Treatment('west'))"},
    {"i", .parameters = INDICATORS_PARAMETERS, .role = ROLE_INDICATORS,
     .example = "i(period, treated, ref = 5)"},
    {"offset", .parameters = UNARY, .role = ROLE_OFFSET},
};
/* clang-format on */

const FormulaFunction DATE_TO_TIMESTAMP =
    OPERATOR('\0', UNARY, RULE_SAME_TYPE, convert_days_to_seconds, "($1 * 86400)");
const FormulaFunction TIMESTAMP_TO_TIMESTAMPTZ =
    OPERATOR('\0', UNARY, RULE_SAME_TYPE, convert_local_time_to_utc,
             "date_part('epoch', (to_timestamp($1) AT TIME ZONE 'UTC')::timestamptz)");

const FormulaFunction *find_operator(char symbol, int operand_count) {
    for (const FormulaFunction *function = FUNCTIONS; function->name == nullptr; function++)
        if (function->symbol == symbol &&
            function->parameters == (operand_count == 1 ? UNARY : BINARY))
            return function;
    return nullptr;
}

const char *strip_module_prefix(const char *name) {
    static const char *const prefixes[] = {"np.", "numpy.", "math.", "pd."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

/*
 * R's I() and fixest's i() differ only in letter case, which names otherwise ignore. So a call of
 * one argument is i() only if it is written so, and the argument is a column or has discrete
 * values.
 */
static bool is_call_of_indicators(const AstNode *call) {
    const AstNode *argument = call->first_child;
    if (argument == nullptr || argument->next_sibling != nullptr)
        return argument != nullptr;
    if (call->formula[call->offset] != 'i' || argument->kind != AST_CALL)
        return call->formula[call->offset] == 'i' && argument->kind == AST_NAME;
    const FormulaFunction *inner = find_function(argument);
    return inner->rule == RULE_EXACT || inner->role == ROLE_FACTOR;
}

static bool has_name(const FormulaFunction *function, const char *name) {
    for (size_t i = 0; i < COUNT_OF(function->aliases); i++)
        if (function->aliases[i] != nullptr && strcmp(function->aliases[i], name) == 0)
            return true;
    return function->name != nullptr && strcasecmp(function->name, name) == 0;
}

[[noreturn]] static void raise_unknown_function(const AstNode *call, const char *name) {
    const char *hint = get_unsupported_function_hint(name);
    NameIndex *names = name_index_create(IGNORE_CASE);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (FUNCTIONS[i].name != nullptr)
            name_index_add(names, FUNCTIONS[i].name, (int)i);
    const char *nearest = name_index_find_nearest(names, name);
    if (hint == nullptr)
        hint = nearest != nullptr ? format_string("Perhaps you meant %s().", nearest)
                                  : "Compute it as a column of a subquery.";
    RAISE_ERROR_AT(call, ERROR_SYNTAX,
                   .message = format_string("formulas have no function %s()", call->text),
                   .hint = hint);
}

const FormulaFunction *find_function(const AstNode *call) {
    const char *name = strip_module_prefix(call->text);
    bool needs_indicators = strcmp(name, "i") == 0 && is_call_of_indicators(call);
    for (const FormulaFunction *function = FUNCTIONS; function < FUNCTIONS + COUNT_OF(FUNCTIONS);
         function++)
        if (has_name(function, name) && needs_indicators == (function->role == ROLE_INDICATORS))
            return function;
    raise_unknown_function(call, name);
}

bool is_date_part(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (has_name(&FUNCTIONS[i], strip_module_prefix(name)))
            return FUNCTIONS[i].bind == bind_date_part;
    return false;
}
