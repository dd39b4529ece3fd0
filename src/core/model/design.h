/*
 * The regression that statistics describe: its coefficients, the column of the statistics for each,
 * and the terms that group them. Coefficient 0 is the intercept, whether or not it is fitted, and
 * index `coefficient_count` denotes the response.
 */
#pragma once

#include "core/base/names.h"
#include "core/model/status.h"
#include "core/stats/basis_change.h"
#include "core/stats/stats.h"

/* Coefficients that enter and leave a model together, such as the dummies of a category. */
typedef struct ModelTerm {
    const char *name;
    const char *alias; /* optional: the text in the formula, if that differs */
    int first_coefficient;
    int coefficient_count; /* 0 for a category of one level */
    int variable_count;
    const int *variables; /* ascending */
} ModelTerm;

constexpr int INTERCEPT_INDEX = 0;
constexpr int NO_COLUMN = -1;

typedef struct Design {
    const Stats *stats;
    GramView gram;
    int coefficient_count;
    bool has_intercept;
    int *columns;       /* by coefficient, then the response; NO_COLUMN if always zero */
    const char **names; /* optional; indexed as `columns` */
    const char *formula;
    int term_count;
    const ModelTerm *terms;     /* optional: without it, each predictor is one term */
    const Precision *precision; /* optional; by column */
    /*
     * Set only if `gram` has powers and products about a nonzero origin. These span the same space
     * as the columns about zero, whose coefficients are the ones reported.
     */
    const BasisChange *unshift; /* to the columns about zero */
    const double
        *origin_rounding;    /* by column: norm of the input rounding error before the shift */
    const bool *may_be_zero; /* optional; by column: nonzero_count is only an upper bound */
} Design;

/*
 * Creates a design of `stats` with `coefficient_count` coefficients. It has an intercept if
 * `intercept` is set and `stats` has no fixed effects. The caller sets the predictors' columns.
 */
Design *design_create(const Stats *stats, int coefficient_count, bool intercept);
/* Creates the design of `stats`, which have no formula. `intercept` is as for design_create. */
Design *design_create_from_arrays(const Stats *stats, bool intercept);

/* Returns `design` with its columns about zero, for methods that depend on the origin. */
const Design *design_unshift(const Design *design);

/* Returns whether the statistics of `design` have `flag`. */
static inline bool design_has_flag(const Design *design, StatsFlag flag) {
    return (design->stats->flags & flag) != 0;
}

/* Returns the weighted cross product of the coefficient indexes `a` and `b` of `design`. */
static inline dd design_get_product(const Design *design, int a, int b) {
    if (design->columns[a] == NO_COLUMN || design->columns[b] == NO_COLUMN)
        return dd_from_double(0);
    return gram_get(&design->gram, design->columns[a], design->columns[b]);
}

/* Returns the sum of the row weights of `design`. */
static inline dd design_get_weight_sum(const Design *design) {
    return design_get_product(design, INTERCEPT_INDEX, INTERCEPT_INDEX);
}

/* Returns the uncentered norm of `coefficient_index` in `design`: the scale of its rounding. */
double design_get_raw_norm(const Design *design, int coefficient_index);
/* Returns the cross product of `a` and `b` in `design` about their means. */
dd design_compute_centered_product(const Design *design, int a, int b);
/* Returns the sum of squares of `coefficient_index`, centered if `design` has an intercept. */
dd design_compute_total_square(const Design *design, int coefficient_index);
/* Returns Σw(y - x·coef)² over the rows of `design`. `coef` has every coefficient. */
dd design_compute_rss(const Design *design, const dd *coef);
/* Returns the row count of `design`, or the sum of its weights if they are frequencies. */
double design_get_observation_count(const Design *design);

/* Returns the number of parameters that were absorbed from `design`: its fixed effects. */
static inline int64_t design_get_absorbed_count(const Design *design) {
    return design->stats->counts.groups;
}

/* Returns the upper bound that the row count puts on the rank of `design`. */
static inline int64_t design_get_max_rank(const Design *design) {
    return design->stats->counts.rows - design_get_absorbed_count(design);
}

/*
 * Returns the residual degrees of freedom of a fit of `design` with `rank` estimates. They are
 * negative if frequency weights sum to less than the number of parameters.
 */
static inline double design_get_residual_df(const Design *design, int rank) {
    return design_get_observation_count(design) -
           (double)(rank + design_get_absorbed_count(design));
}

/* Returns the status that the counts and diagonal of `design` imply. See design_check_status. */
FitStatus design_get_status(const Design *design);

/* Returns the name of `coefficient_index` in `design`, which may be the response. */
const char *design_get_name(const Design *design, int coefficient_index);
/* Returns term `term_index` of `design`. The intercept is not a term. */
ModelTerm design_get_term(const Design *design, int term_index);
/* Returns whether `inner` is a main effect or lower-order interaction of `outer`. */
bool model_term_contains(ModelTerm outer, ModelTerm inner);

/* Resolves the name of a coefficient, a term, the intercept or the response. */
typedef struct CoefficientResolver CoefficientResolver;

constexpr int NO_TERM = -1;

typedef struct CoefficientRange {
    int first_coefficient;
    int coefficient_count;
    int term_index; /* of the enclosing term; NO_TERM for the intercept and the response */
} CoefficientRange;

/* Creates a resolver for the names of `design`, including its response if `with_response`. */
CoefficientResolver *coefficient_resolver_create(const Design *design, bool with_response);
/* Returns the range of `name` in `resolver`. Raises an error if it is unknown or ambiguous. */
CoefficientRange coefficient_resolver_find(CoefficientResolver *resolver, const char *name);
