/*
 * Wald tests of linear restrictions, with a model's covariance and degrees of freedom. Each
 * function raises an error if the model's method has no standard errors.
 */
#pragma once

#include "core/model/model.h"

/* An undefined member is NaN. `df` counts the independent restrictions. */
typedef struct WaldTest {
    double f_stat;
    double df;
    double df_resid;
    double p_value;
    double sum_of_squares; /* by which the restrictions raise the residual sum of squares */
} WaldTest;

constexpr WaldTest UNDEFINED_WALD_TEST = {NAN, NAN, NAN, NAN, NAN};

/* Raises an error if the method of `model` has no standard errors. */
void model_require_testable(const Model *model);
/* Raises an error that shows `name` if selection excluded `coefficient_index` from `model`. */
void model_require_selected(const Model *model, int coefficient_index, const char *name);
/* Returns `estimate` / `std_err`, or NaN if the constraints of `model` determine the estimate. */
double model_compute_t_statistic(const Model *model, double estimate, double std_err);
/* Returns whether the Wald tests of `model` are F tests of residual sums of squares. */
bool model_has_classical_tests(const Model *model);

/* R·coef = r, where R has a column for each listed coefficient. */
typedef struct Restrictions {
    int count;
    int column_count;
    const double *matrix; /* row-major */
    const double *rhs;
} Restrictions;

/* Tests `restrictions` on the coefficients of `model`. */
WaldTest wald_test(Model *model, Restrictions restrictions);
/*
 * Tests that the `name_count` coefficients or terms in `names` are zero in `model`. Coefficients
 * without an estimate are skipped.
 */
WaldTest wald_test_names(Model *model, const char *const *names, int name_count);
/* Tests that all coefficients of `model` except the intercept are zero. */
WaldTest wald_test_slopes(Model *model);
/*
 * Tests `model`, which must have estimates, against the model without the coefficients j that have
 * is_dropped[j]. An aliased column that is not dropped can replace a dropped one, which lowers
 * `df`.
 */
WaldTest wald_test_submodel(Model *model, const bool *is_dropped);
/*
 * Tests that the `count` whitened coefficients of `model` from index `first` are zero. `effects`
 * has the estimates of all of them.
 */
WaldTest wald_test_effects(Model *model, const double *effects, int first, int count);
