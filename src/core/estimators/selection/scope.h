/* The search space of a model selection: the terms of a design, and those that must be kept. */
#pragma once

#include "core/linalg/sweep.h"
#include "core/model/model.h"

/* Residual sums of squares with a smaller relative difference count as equal. */
constexpr double RSS_TIE_TOLERANCE = 1e-13;

typedef struct ScopeOptions {
    const char *const *keep;
    int keep_count;
    int max_terms; /* INT_MAX for no limit */
} ScopeOptions;

typedef struct Scope {
    const Design *design;
    FitStatus status; /* if it allows no estimates, the scope has no terms */
    int term_count;
    ModelTerm *terms; /* those with coefficients; an interaction follows its marginal terms */
    bool *is_kept;    /* named in `keep`, or contained in an interaction that is */
    int kept_count;
    int max_terms; /* from kept_count to term_count */
} Scope;

/* Returns the scope of `design` under `options`. Raises an error if `options` is invalid. */
Scope scope_create(const Design *design, ScopeOptions options);
/* Returns the least-squares fit of the terms i of `scope` with is_selected[i], labeled `method`. */
Model *scope_fit(const Scope *scope, const bool *is_selected, Method method);

/*
 * Returns a sweep whose column j is coefficient j of the design of `scope`, with only the
 * intercept, if any, in the fit. The status of `scope` must allow estimates.
 */
Sweep *scope_create_sweep(const Scope *scope);

/*
 * Returns the residual degrees of freedom of `fit` on the design of `scope`. They are negative if
 * frequency weights sum to less than the rank.
 */
static inline double scope_get_residual_df(const Scope *scope, SweepFit fit) {
    return design_get_residual_df(scope->design, fit.rank);
}
