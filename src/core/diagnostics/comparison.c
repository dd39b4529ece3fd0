#include "core/diagnostics/comparison.h"

#include "core/diagnostics/wald.h"
#include "core/model/distributions.h"
#include "core/model/standard_errors.h"

/* The relative difference that rounding can cause between the sums of two fits. */
constexpr double SUM_TOLERANCE = 0x1p-40;
/* The same for results of an iterative solver. */
constexpr double SOLVER_TOLERANCE = 1e-6;

void check_comparable_methods(const Model *restricted, const Model *unrestricted) {
    model_require_testable(restricted);
    model_require_testable(unrestricted);
    const MethodInfo *inner = get_method_info(restricted->method);
    const MethodInfo *outer = get_method_info(unrestricted->method);
    if (inner->has_decay || outer->has_decay)
        model_require_least_squares(inner->has_decay ? restricted : unrestricted, "linreg_compare");
    if (outer->is_constrained)
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message = "linreg_compare cannot use a constrained model as unrestricted",
                    .hint =
                        "Compare it with linreg_ols(model), or test its terms with linreg_test.");
    bool are_least_squares =
        (inner->is_least_squares || inner->is_constrained) && outer->is_least_squares;
    if (!are_least_squares && (inner != outer || restricted->tau != unrestricted->tau))
        RAISE_ERROR(ERROR_MISMATCH,
                    .message = inner != outer
                                   ? format_string("the models are not nested: their methods are "
                                                   "%s and %s",
                                                   inner->name, outer->name)
                                   : format_string("the models are not nested: tau is %s and %s",
                                                   format_number(restricted->tau),
                                                   format_number(unrestricted->tau)),
                    .hint = "Fit both models in the same way.");
}

static bool are_close(double a, double b, double relative_tolerance) {
    return fabs(a - b) <= relative_tolerance * fmax(fabs(a), fabs(b));
}

static double compute_centered_norm(const Design *design, int index) {
    return sqrt(fmax(design_compute_centered_product(design, index, index).hi, 0));
}

/* Compares the centered products of the columns (`a1`, `a2`) of `a` and (`b1`, `b2`) of `b`. */
static bool have_same_product(const Design *a, int a1, int a2, const Design *b, int b1, int b2) {
    double error1 = SUM_TOLERANCE * design_get_raw_norm(a, a1);
    double error2 = SUM_TOLERANCE * design_get_raw_norm(a, a2);
    dd difference = dd_sub(design_compute_centered_product(a, a1, a2),
                           design_compute_centered_product(b, b1, b2));
    return fabs(difference.hi) <= error1 * compute_centered_norm(a, a2) +
                                      error2 * compute_centered_norm(a, a1) + error1 * error2;
}

bool have_same_sums(const Design *a, int index_a, const Design *b, int index_b) {
    double norm = design_get_raw_norm(a, index_a);
    /* Fixed effects change every sum, but the part of the square that they absorb is recorded. */
    if (design_has_flag(a, STATS_WITHIN) || design_has_flag(b, STATS_WITHIN))
        return are_close(norm, design_get_raw_norm(b, index_b), SOLVER_TOLERANCE);
    dd sum_difference = dd_sub(design_get_product(a, index_a, INTERCEPT_INDEX),
                               design_get_product(b, index_b, INTERCEPT_INDEX));
    return fabs(sum_difference.hi) <= SUM_TOLERANCE * norm * sqrt(design_get_weight_sum(a).hi) &&
           have_same_product(a, index_a, index_a, b, index_b, index_b) &&
           have_same_product(a, index_a, a->coefficient_count, b, index_b, b->coefficient_count);
}

static bool have_same_response(const Model *a, const Model *b) {
    const Design *design_a = a->design;
    const Design *design_b = b->design;
    if (!method_has_link(a->method) && !get_method_info(a->method)->is_instrumented)
        return have_same_sums(design_a, design_a->coefficient_count, design_b,
                              design_b->coefficient_count);
    /* These statistics have another response, but the loss of the null model depends on y alone. */
    bool have_same_null_model =
        design_a->has_intercept == design_b->has_intercept &&
        design_get_absorbed_count(design_a) == design_get_absorbed_count(design_b);
    return have_same_null_model
               ? are_close(a->supplement->null_loss, b->supplement->null_loss, SOLVER_TOLERANCE)
               : strcmp(design_get_name(design_a, design_a->coefficient_count),
                        design_get_name(design_b, design_b->coefficient_count)) == 0;
}

void check_same_rows(const Model *a, const Model *b) {
    int64_t row_count_a = a->design->stats->counts.rows;
    int64_t row_count_b = b->design->stats->counts.rows;
    if (row_count_a != row_count_b)
        RAISE_ERROR(ERROR_MISMATCH,
                    .message = format_string("the models are not fitted to the same rows: they "
                                             "have %lld and %lld",
                                             (long long)row_count_a, (long long)row_count_b),
                    .hint = "A NULL in any column of a model skips the row. Filter the rows for "
                            "both fits, or derive the smaller model with linreg_subset.");
    if (!are_close(model_get_weight_sum(a), model_get_weight_sum(b), SOLVER_TOLERANCE) ||
        ((model_get_weight_flags(a) ^ model_get_weight_flags(b)) & STATS_FREQUENCY) != 0)
        RAISE_ERROR(ERROR_MISMATCH, .message = "the models do not have the same weights",
                    .hint = "Fit both with the same weights, of the same type.");
    if (!have_same_response(a, b))
        RAISE_ERROR(ERROR_MISMATCH,
                    .message = "the models are not fitted to the same rows: their responses differ",
                    .hint = "Fit both to the same response and offset, on the same rows.");
}

/* Returns the increase of the loss, or 0 if it is rounding error in a loss of about `scale`. */
static double check_loss_increase(double increase, double scale) {
    if (increase < -SOLVER_TOLERANCE * scale)
        RAISE_ERROR(ERROR_MISMATCH,
                    .message = "the models are not nested: the restricted model fits better",
                    .hint = "Fit both to the same rows.");
    return increase > 0 ? increase : 0;
}

static double compute_f_statistic(Model *restricted, Model *unrestricted, double df) {
    double sigma = model_get_sigma(unrestricted);
    if (sigma == 0)
        return model_get_sigma(restricted) > 0 ? INFINITY : NAN;
    dd rss = design_compute_rss(unrestricted->design, unrestricted->coef);
    dd increase = dd_sub(design_compute_rss(restricted->design, restricted->coef), rss);
    return isnan(sigma) ? NAN : check_loss_increase(increase.hi, rss.hi) / sigma / sigma / df;
}

static double compute_wald_f_statistic(Model *unrestricted, const bool *is_dropped, double df) {
    WaldTest test =
        is_dropped != nullptr ? wald_test_submodel(unrestricted, is_dropped) : UNDEFINED_WALD_TEST;
    if (test.df != df)
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message = "linreg_compare needs a Wald test for these models, and the "
                               "restricted one does not just omit terms",
                    .detail = "The F and likelihood-ratio tests need classical standard errors, "
                              "and a least-squares, binomial or Poisson model.",
                    .hint = "Test the restriction in the unrestricted model with linreg_test.");
    return test.f_stat;
}

Comparison compare_nested_models(Model *restricted, Model *unrestricted, const bool *is_dropped) {
    Comparison result = UNDEFINED_COMPARISON;
    bool has_link = method_has_link(unrestricted->method);
    result.df = model_get_parameter_count(unrestricted) - model_get_parameter_count(restricted);
    if (result.df < 0)
        RAISE_ERROR(ERROR_MISMATCH,
                    .message = format_string("the models are not nested: restricted has %.0f "
                                             "parameters, and unrestricted has %.0f",
                                             model_get_parameter_count(restricted),
                                             model_get_parameter_count(unrestricted)),
                    .hint = "Pass the smaller model first.");
    if (!has_link)
        result.df_resid = model_get_test_df(unrestricted);
    if (result.df == 0)
        return result;

    if (model_has_classical_tests(unrestricted)) {
        result.statistic = compute_f_statistic(restricted, unrestricted, result.df);
    } else if (has_link && unrestricted->covariance_type == COVARIANCE_CLASSICAL) {
        double deviance = unrestricted->supplement->deviance;
        result.statistic =
            check_loss_increase(restricted->supplement->deviance - deviance, 1 + deviance);
    } else {
        result.statistic = compute_wald_f_statistic(unrestricted, is_dropped, result.df) *
                           (has_link ? result.df : 1);
    }
    result.p_value = has_link ? compute_chi_squared_p_value(result.statistic, result.df)
                              : compute_f_p_value(result.statistic, result.df, result.df_resid);
    return result;
}
