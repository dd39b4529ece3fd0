/* An expanded formula: its variables, and its terms as sets of variables. */
#pragma once

#include "core/base/bytes.h"
#include "formula/terms/inputs.h"
#include "formula/terms/program.h"
#include "formula/terms/sample_parameters.h"

constexpr int MAX_DEGREE = 100;
constexpr int MAX_INTERACTION = 32;
constexpr int RESPONSE_VARIABLE = 0;

typedef struct FormulaVariable {
    const char *source; /* its expression, as Program.source */
    const char *name;   /* as it appears in coefficient names */
    bool is_category;
    bool is_offset;              /* then it is in no term */
    int degree;                  /* of a poly(), else 0 */
    int basis_size;              /* of a spline or Fourier basis of several columns, else 0 */
    bool has_harmonics;          /* the basis alternates sines and cosines */
    const char *reference_level; /* the reference level given to factor(), or null */
    /* For i(): every term omits exactly these levels, whatever the other terms are. */
    bool has_fixed_coding;
    int omitted_count;
    const char **omitted_levels;
    Precision precision;
    /* Set by formula_finish: whether its powers and products are summed about an origin. */
    bool is_shifted;
} FormulaVariable;

/* A column that the variables read, with its type at fit time. TYPE_NUMBER is not listed. */
typedef struct FormulaInput {
    const char *name;
    ColumnType type;
    bool is_untransformed; /* it occurs only as a numeric variable, outside any expression */
    int element_count;     /* of an array that is used as a whole, else 0 */
} FormulaInput;

/* The element_count of an array that is used as a whole, before a row has shown its length. */
constexpr int UNKNOWN_ARRAY_LENGTH = INT32_MAX;

constexpr int CONSTANT_TERM = -1;

typedef struct FormulaTerm {
    int variable_count;
    int *variables; /* ascending */
    /* Set by formula_finish: */
    int category_count;
    int component_count; /* columns for each combination of levels: a product over the variables */
    int first_column;    /* the first column, if the term has no category */
    /*
     * Null if no variable is shifted. Otherwise, for each shifted variable: the index of the term
     * without that variable, or CONSTANT_TERM.
     */
    int *lower_terms;
} FormulaTerm;

typedef struct Formula {
    const char *text; /* as the user wrote it */
    bool has_intercept;
    int variable_count;
    FormulaVariable *variables;
    int term_count;
    FormulaTerm *terms;
    bool has_types; /* false in a value of format version 1 */
    int input_count;
    FormulaInput *inputs;
    bool converts_units; /* see Program */
    /* Not stored. If it is set, an input has UNKNOWN_ARRAY_LENGTH and every row is skipped. */
    bool needs_array_lengths;
    /* Set by formula_finish: */
    int offset_count;
    int dense_column_count; /* the constant, the response and the terms without a category */
    bool has_categories;
    bool has_category_term; /* a categorical main effect, whose levels span the constant */
    bool has_origins;
} Formula;

/* Returns the number of columns of the numeric `variable`: its powers or its basis functions. */
static inline int variable_get_component_count(const FormulaVariable *variable) {
    int count = variable->degree + variable->basis_size;
    return count > 0 ? count : 1;
}

/*
 * Compiles the stored source of `variable` over `columns`, and adds what it reads to `inputs`.
 * Raises an error if the result is not of the variable's kind.
 */
Program variable_compile(const FormulaVariable *variable, const ColumnList *columns,
                         InputList *inputs);
/* Appends the stored form of `variable` to `out`. */
void variable_write(const FormulaVariable *variable, Bytes *out);

/* Returns whether adding rows to statistics of `formula` requires a LevelDictionary. */
static inline bool formula_needs_level_dictionary(const Formula *formula) {
    return formula->has_categories || formula->has_origins;
}

/* Parses and expands `text`, and resolves its names in `columns`. The result points to `text`. */
Formula *formula_create(const char *text, const ColumnList *columns);
/*
 * As formula_create, but allows functions of all the rows, such as scale(x). Their values are taken
 * from `parameters`. Any that is absent is appended, and has a placeholder in the result, which
 * differs from the final formula only in the sources of its variables.
 */
Formula *formula_create_with_parameters(const char *text, const ColumnList *columns,
                                        SampleParameters *parameters);
/*
 * Returns `text` with the session's time zone attached, so that it has the same meaning on another
 * server. formula_create removes that from the formula's text. Returns `text` itself if it has a
 * time zone already, or has no date part and no date literal.
 */
const char *formula_pin_time_zone(const char *text);
/* Sorts the terms of `formula` by interaction order, as R does, and computes the derived fields. */
void formula_finish(Formula *formula);

/* Appends `formula`, except its text, to `out`. Equal bytes mean the same model. */
void formula_write(const Formula *formula, Bytes *out);
/* Reads and validates a formula from `in`. The result points into `in` and to `text`. */
Formula *formula_read(ByteReader *in, const char *text);
