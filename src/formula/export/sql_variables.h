/*
 * The variables of a model as SQL, in a form that is accurate in float8.
 *
 * A model computes in double-double, so its coefficients can cancel in many digits, as those of t,
 * t² and t³ do for a timestamp. So each numeric variable is written as a polynomial in a base: an
 * expression minus a center near its values. Terms with the same powers are then summed before
 * their coefficient is rounded.
 */
#pragma once

#include "core/model/model.h"
#include "formula/export/sql_text.h"
#include "formula/levels/level_dictionary.h"

typedef struct BasePolynomial {
    int base;
    int degree;
    dd *coefficients; /* from the constant up */
} BasePolynomial;

typedef struct SqlVariable {
    bool is_required;
    /* Of a numeric variable: */
    int component_count;
    BasePolynomial *components;
    const char **values; /* SQL of each basis function, or of the variable itself */
    double origin;
    /* Of a category: */
    const char *key;
    int level_count;
    int *level_cells;
} SqlVariable;

typedef struct SqlVariables {
    const Model *model;
    const LevelDictionary *levels; /* nullptr for a model of arrays, whose term t is variable t */
    const bool *required_terms;
    int count;
    SqlVariable *items;
    Dictionary *bases;           /* their SQL */
    const char **level_literals; /* by cell */
} SqlVariables;

/* Returns the variables that a prediction of `model` reads, written by `writer`. */
SqlVariables sql_variables_create(const Model *model, const SqlWriter *writer);
