/* Instruments as terms of a formula, or as names in statistics. */
#pragma once

#include "core/estimators/iv/two_stage.h"
#include "formula/levels/level_dictionary.h"

/*
 * Returns the role of each term of `formula`, the sum of its parts `exogenous`, `endogenous` and
 * `instruments`. Raises an error if there are fewer instruments than endogenous terms.
 */
CoefficientRole *find_term_roles(const Formula *formula, const Formula *exogenous,
                                 const Formula *endogenous, const Formula *instruments);

/*
 * Sets to 0 each of the `origins` of `formula`, by variable, whose subtraction would change the
 * span of the regressors or of the instruments. `term_roles` has a role for each term.
 */
void zero_instrumented_origins(const Formula *formula, const CoefficientRole *term_roles,
                               double *origins);
/* Returns `stats` about the origins that `term_roles` allows, or about zero if that is null. */
const Stats *stats_zero_instrumented_origins(const Stats *stats, const CoefficientRole *term_roles);

/* Names of terms or coefficients. */
typedef struct TermNames {
    int count;
    const char *const *items;
} TermNames;

/* Fits `stats` in two stages. Terms other than `endogenous` and `instruments` are exogenous. */
Model *fit_instrumented_stats(const Stats *stats, TermNames endogenous, TermNames instruments,
                              bool intercept);
