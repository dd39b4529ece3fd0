/* The second stage of encoding: from the values of a formula's variables to a row's entries. */
#pragma once

#include "formula/encoder/row_batch.h"

/* The values of one variable in the rows of a batch. Those of skipped rows are arbitrary. */
typedef struct VariableValues {
    /* Component c of row r is at index r * row_stride + c * component_stride. */
    const double *hi;
    const double *lo; /* optional */
    ptrdiff_t row_stride;
    ptrdiff_t component_stride;
    /* Only for a category, whose number is the sort key of the level: */
    const DictionaryKey *keys; /* by row */
    LevelFormat format;
} VariableValues;

/* Returns `component` of row `row_index` of `values`. */
static inline dd get_variable_value(const VariableValues *values, int row_index, int component) {
    ptrdiff_t index = row_index * values->row_stride + component * values->component_stride;
    return (dd){values->hi[index], values->lo != nullptr ? values->lo[index] : 0};
}

/* Returns the number of components in the VariableValues of `variable`. A poly() has its base. */
static inline int get_evaluated_component_count(const FormulaVariable *variable) {
    return variable->degree > 0 ? 1 : variable_get_component_count(variable);
}

typedef struct TermExpander {
    const Formula *formula;
    const bool *required_terms;
    VariableValues *variables; /* the input, which the caller sets for each required variable */
    int capacity;              /* in rows */

    /* Intermediate results; `hi` is null where the input is used as it is. */
    VariableValues *powers;   /* by variable */
    VariableValues *products; /* by term */
    bool has_intermediates;
    /* The steps that write the output: */
    int dense_step_count;
    struct DenseStep *dense_steps;
    int level_step_count;
    struct LevelStep *level_steps;
    int interaction_step_count;
    struct InteractionStep *interaction_steps;
    int *level_indexes; /* by variable, and then by row: the cell of the level */

    /* The output, with `stride` elements for each row: */
    size_t stride;
    double *values;
    double *low; /* null unless a variable, power or product has a low word */
    int *columns;
} TermExpander;

/*
 * Returns a flag per variable of `formula`: whether it is an offset, or a term of `required_terms`
 * has it. If that is null, all terms and the response are required.
 */
bool *find_required_variables(const Formula *formula, const bool *required_terms);

/*
 * Creates an expander for `formula` with output space for `capacity` rows. If `required_terms` is
 * not null, the response and the entries of all other terms are 0. `required_variables` is the
 * result of find_required_variables. `has_low_words` is whether a numeric variable can have a low
 * word.
 */
TermExpander *term_expander_create(const Formula *formula, const bool *required_terms,
                                   const bool *required_variables, bool has_low_words,
                                   int capacity);

/*
 * Sets the status and the entries of `row_count` elements of `rows` from index `first_row`, from
 * the same rows of the variables of `expander`. Weights and skipped rows are unchanged.
 */
void term_expander_expand(TermExpander *expander, int first_row, int row_count, EncodedRow *rows);
