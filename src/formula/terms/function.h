/* The description of a formula function or operator. function_table.c has an entry for each. */
#pragma once

#include "core/kernel/kernel.h"

/* The most columns that one spline or Fourier term can have. */
constexpr int MAX_BASIS_SIZE = 200;
constexpr int MAX_PARAMETERS = 6;

typedef enum ParameterKind : uint8_t {
    PARAMETER_OPERAND, /* an expression with a value in each row; operands come first */
    PARAMETER_NUMBER,  /* the kinds from here on are constants */
    PARAMETER_PERIOD,  /* a number, or an interval in the units of the first operand */
    PARAMETER_VALUES,  /* a list of values of the first operand's type */
    PARAMETER_TEXT,
    PARAMETER_TEXTS,
} ParameterKind;

typedef struct Parameter {
    const char *name;
    ParameterKind kind;
    bool is_optional;
    bool is_keyword_only;
    const char *alias; /* optional: its name in patsy */
} Parameter;

/* How the type and the rounding of a result follow from those of the operands. */
typedef enum TypeRule : uint8_t {
    RULE_NUMBER,    /* a number, as coarsely rounded as the operand */
    RULE_LOGARITHM, /* the same, but the rounding error is absolute */
    RULE_EXACT,     /* a number whose rounding does not depend on the operand's type */
    RULE_SAME_TYPE,
    RULE_SUM,
    RULE_DIFFERENCE,
    RULE_PRODUCT,
    RULE_QUOTIENT,
    RULE_POWER,
    RULE_CHOICE,     /* one of the last two operands, in a common unit */
    RULE_COMPARISON, /* a condition on two operands in a common unit */
    RULE_CONDITION,
} TypeRule;

/* Where a function can occur. */
typedef enum FunctionRole : uint8_t {
    ROLE_SCALAR, /* anywhere in an expression */
    ROLE_BINS,   /* these three only as a whole variable */
    ROLE_SPLINE,
    ROLE_HARMONICS,
    ROLE_POLY, /* these describe a term, and are interpreted by variables.c */
    ROLE_FACTOR,
    ROLE_INDICATORS,
    ROLE_OFFSET,
} FunctionRole;

/*
 * Consecutive slots of a stack, each with `row_count` values. A function's operands start at slot
 * 0, and it replaces them with the components of its result.
 */
typedef struct Operands {
    DdArray slots;
    size_t stride;
    int row_count;
} Operands;

/* Returns slot `index` of `operands`. */
static inline DdArray get_operand(Operands operands, int index) {
    return dd_array_slice(operands.slots, (size_t)index * operands.stride);
}

typedef struct FormulaCall FormulaCall;

typedef struct FormulaFunction {
    const char *name;            /* null for an operator */
    const char *aliases[2];      /* optional */
    const Parameter *parameters; /* ends with a null name */
    const char *example;         /* optional: a valid call, for hints */
    char symbol;                 /* of an operator */
    bool is_variadic;            /* further operands are combined from the left */
    FunctionRole role;
    TypeRule rule;
    int variant; /* optional: distinguishes the functions that share their callbacks */

    /* Optional: checks and completes the constant arguments of `call`, and sets its `state`. */
    void (*bind)(FormulaCall *call);
    /* Optional: completes `state` before it is used. Work that is not a check belongs here. */
    void (*prepare)(void *state);
    /* At most one of these is set. With neither, the result is the operand. */
    double (*apply)(double value);
    void (*evaluate)(Operands operands, const void *state);

    /*
     * The same computation in SQL, from float8 to float8, with NULL outside the domain. $1 to $3
     * are the operands, and $t is the call's `sql_text` as a literal.
     */
    const char *sql;
    /* Used if `sql` is null: returns that template for `component` of the result. */
    const char *(*build_sql)(const void *state, int component);
} FormulaFunction;
