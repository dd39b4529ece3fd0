#include "core/diagnostics/anova.h"

#include "core/diagnostics/wald.h"
#include "core/model/distributions.h"
#include "core/model/standard_errors.h"

constexpr int SEQUENTIAL_TYPE = 1;
constexpr int MARGINAL_TYPE = 2;

static int count_coefficients(const Model *model, ModelTerm term, CoefficientStatus status) {
    int count = 0;
    for (int i = 0; i < term.coefficient_count; i++)
        count += model->coefficient_status[term.first_coefficient + i] == status;
    return count;
}

static void mark_term(bool *is_dropped, ModelTerm term) {
    for (int i = 0; i < term.coefficient_count; i++)
        is_dropped[term.first_coefficient + i] = true;
}

/*
 * Tests term `term_index` in the model without the terms that `type` leaves out. The statistic is
 * the difference between the Wald statistics of two nested hypotheses, as in Fox (2016), "Applied
 * Regression Analysis and Generalized Linear Models", chapter 8.
 */
static WaldTest test_term(Model *model, int term_index, int type) {
    const Design *design = model->design;
    ModelTerm term = design_get_term(design, term_index);
    bool *is_dropped = NEW(bool, design->coefficient_count);
    bool has_dropped_terms = false;
    /* Terms are sorted by their order, so those that contain a term follow it. */
    for (int t = term_index + 1; t < design->term_count && design->terms != nullptr; t++) {
        if (type == SEQUENTIAL_TYPE || model_term_contains(design->terms[t], term)) {
            mark_term(is_dropped, design->terms[t]);
            has_dropped_terms = true;
        }
    }
    WaldTest outer = has_dropped_terms ? wald_test_submodel(model, is_dropped) : (WaldTest){};
    mark_term(is_dropped, term);
    WaldTest test = wald_test_submodel(model, is_dropped);
    host_free(is_dropped);
    if (outer.df == 0)
        return test;

    double statistic = test.f_stat * test.df - outer.f_stat * outer.df;
    double sum_of_squares = test.sum_of_squares - outer.sum_of_squares;
    test.df -= outer.df;
    test.sum_of_squares = sum_of_squares < 0 ? 0 : sum_of_squares;
    /* In a perfect fit, both statistics can be infinite. */
    if (isinf(outer.f_stat) && sum_of_squares > COLLINEAR_TOLERANCE * outer.sum_of_squares)
        statistic = INFINITY;
    test.f_stat = test.df > 0 ? (statistic < 0 ? 0 : statistic) / test.df : NAN;
    test.p_value = compute_f_p_value(test.f_stat, test.df, test.df_resid);
    return test;
}

/* Returns the coefficients of `model` in whitened coordinates: the effects of R's lm. */
static double *compute_effects(Model *model) {
    const Design *design = model->design;
    DdArray products = dd_array_create((size_t)design->gram.column_count);
    for (int i = 0; i < design->coefficient_count; i++) {
        if (model->coefficient_status[i] == COEFFICIENT_ESTIMATED)
            dd_array_set(products, (size_t)design->columns[i],
                         design_get_product(design, i, design->coefficient_count));
    }
    Row row = view_as_dense_row(products, design->gram.column_count);
    double *effects = model_allocate_whitened(model);
    model_whiten(model, &row, effects);
    /* Rounding error would be significant in a perfect fit. */
    double threshold =
        model_get_sigma(model) > 0
            ? 0
            : COLLINEAR_TOLERANCE / 16 * design_get_raw_norm(design, design->coefficient_count);
    for (int k = 0, rank = model_get_rank(model); k < rank; k++)
        effects[k] = fabs(effects[k]) <= threshold ? 0 : effects[k];
    return effects;
}

/* Returns whether the effects of `model` are the same about its origins as about zero. */
static bool has_origin_free_effects(const Model *model) {
    const Design *design = model->design;
    return design->unshift == nullptr || design->has_intercept ||
           design_has_flag(design, STATS_WITHIN);
}

static void check_anova_type(const Model *model, int type) {
    if (type != SEQUENTIAL_TYPE && type != MARGINAL_TYPE)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("type must be 1 or 2, not %d", type),
                    .hint = "Type 3 tests depend on the reference levels. linreg_test tests any "
                            "term in the full model.");
    model_require_testable(model);
    if (type == SEQUENTIAL_TYPE && !method_is_least_squares(model->method))
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message = format_string("type 1 needs a least-squares model, and this one's "
                                             "method is %s",
                                             get_method_info(model->method)->name),
                    .detail = "The fits to the earlier terms cannot be derived from this model.",
                    .hint = "Use type 2, or fit the nested models and call linreg_compare.");
}

AnovaTable model_compute_anova(Model *model, int type) {
    check_anova_type(model, type);
    const Design *design = model->design;
    bool has_estimates = model_has_estimates(model);
    bool has_sums_of_squares = has_estimates && model_has_classical_tests(model);
    const double *effects =
        has_estimates && type == SEQUENTIAL_TYPE && has_origin_free_effects(model)
            ? compute_effects(model)
            : nullptr;

    AnovaTable table = {.rows = NEW(AnovaRow, design->term_count + 1)};
    int first_effect = model->coefficient_status[INTERCEPT_INDEX] == COEFFICIENT_ESTIMATED;
    for (int t = 0; t < design->term_count; t++) {
        host_check_interrupts();
        ModelTerm term = design_get_term(design, t);
        if (count_coefficients(model, term, COEFFICIENT_EXCLUDED) > 0)
            continue;
        int effect_count = count_coefficients(model, term, COEFFICIENT_ESTIMATED);
        WaldTest test = UNDEFINED_WALD_TEST;
        if (effects != nullptr)
            test = wald_test_effects(model, effects, first_effect, effect_count);
        else if (has_estimates)
            test = test_term(model, t, type);
        first_effect += effect_count;
        table.rows[table.row_count++] =
            (AnovaRow){term.name, test.df, has_sums_of_squares ? test.sum_of_squares : NAN,
                       test.f_stat, test.p_value};
    }
    table.rows[table.row_count++] =
        (AnovaRow){"(residual)", has_estimates ? model_get_test_df(model) : NAN,
                   has_sums_of_squares ? squared(model_get_norms(model).residual) : NAN, NAN, NAN};
    return table;
}
