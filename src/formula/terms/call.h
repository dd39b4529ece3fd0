/* A call of a formula function, with its arguments matched to the function's parameters. */
#pragma once

#include "core/base/calendar.h"
#include "formula/terms/columns.h"
#include "formula/terms/function.h"
#include "formula/terms/sample_parameters.h"

/* What the expressions of one formula are compiled against. */
typedef struct ExpressionContext {
    const ColumnList *columns;
    const char *time_zone;               /* null for the session's */
    SampleParameters *sample_parameters; /* null if the formula is evaluated in one scan */
    bool is_stored;     /* the text is a Program.source, in which a name such as pi is a column */
    int constant_count; /* the elements of all constant arguments so far */
} ExpressionContext;

/* Returns the zone `name`, or that of `context` if it is null. An error is reported at `node`. */
const HostTimeZone *resolve_time_zone(const ExpressionContext *context, const char *name,
                                      const AstNode *node);

typedef struct Argument {
    const AstNode *node; /* null if it is omitted */
    /* The value of a constant. The stored source of a call has each value whose count is not 0. */
    int count;
    double *numbers;
    const char **texts;
    bool is_logical; /* TRUE or FALSE */
} Argument;

struct FormulaCall {
    const AstNode *node;
    const FormulaFunction *function;
    Argument arguments[MAX_PARAMETERS]; /* by parameter */
    ExpressionContext *context;
    /* Of the first operand: */
    ColumnType operand_type;
    const char *operand_source;
    bool operand_depends_on_sample;
    /* Set by FormulaFunction.bind: */
    void *state;
    const char *sql_text;
    int component_count;       /* 1 by default */
    const char *const *labels; /* of the bins */
    bool depends_on_sample;
};

/*
 * Returns the call `node` of `function`, with the `node` of each argument set as R matches them:
 * by name, then by position. Raises an error if they do not match.
 */
FormulaCall match_arguments(const FormulaFunction *function, const AstNode *node);

/* Raises an error that argument `index` of `call` must be `requirement`. */
[[noreturn]] void raise_invalid_argument(const FormulaCall *call, int index,
                                         const char *requirement);
/* Returns argument `index` of `call`, which must be a whole number from `min` to `max`. */
int get_integer_argument(const FormulaCall *call, int index, int min, int max);
/* Returns argument `index` of `call`, which must be TRUE or FALSE, or else `default_value`. */
bool get_flag_argument(const FormulaCall *call, int index, bool default_value);
/* Sets the value of argument `index` of `call` to a copy of the `count` `numbers`. */
void set_numbers_argument(FormulaCall *call, int index, const double *numbers, int count);
/* Sorts the numbers of `argument` in ascending order. */
void sort_argument(Argument *argument);

/*
 * Returns the statistic `key` of the first operand of `call`, or NaN if it is unknown. Raises an
 * error, which suggests `constant_form`, if the context has no sample.
 */
double get_sample_statistic(FormulaCall *call, SampleParameter key, const char *constant_form);

/* Returns `value` as a constant in a formula. */
const char *format_constant(double value);
/* Returns `value` as an SQL constant of type float8. */
const char *format_sql_number(double value);
