#include "core/diagnostics/contrast.h"

#include "core/diagnostics/wald.h"
#include "core/model/coefficients.h"
#include "core/model/distributions.h"
#include "core/model/estimability.h"
#include "core/model/inference.h"

/* Returns `function` restricted to the estimated coefficients, as factors of model->coef. */
static DdArray shift_factors(Model *model, LinearFunction function) {
    int count = model->design->coefficient_count;
    if (model->design->unshift == nullptr)
        return function.factors;
    DdArray shifted = dd_array_create(get_padded_width(count));
    for (int j = 0; j < count; j++)
        if (function.factors.hi[j] != 0 && model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            kernels->add_multiple(shifted, dd_array_get(function.factors, (size_t)j),
                                  model_get_coefficient_function(model, j), count);
    return shifted;
}

/*
 * A function is estimable if it is a combination of the fitted rows. Its factors of the estimated
 * coefficients then determine those of the aliased ones. A model without standard errors has no
 * factorization, so there the aliased factors must be 0.
 */
static bool is_estimable(Model *model, LinearFunction function) {
    const Design *design = model->design;
    DdArray shifted = shift_factors(model, function);
    for (int j = 0; j < design->coefficient_count; j++) {
        if (model->coefficient_status[j] != COEFFICIENT_UNDEFINED)
            continue;
        dd factor = dd_array_get(function.factors, (size_t)j);
        bool is_satisfied = factor.hi == 0;
        if (method_has_standard_errors(model->method) && design->columns[j] != NO_COLUMN) {
            ColumnExpansion expansion = model_expand_aliased_column(model, j);
            is_satisfied = model_satisfies_expansion(model, expansion, shifted, factor);
            host_free(expansion.factors);
        }
        if (!is_satisfied)
            return false;
    }
    return true;
}

Contrast model_compute_contrast(Model *model, LinearFunction function, double level) {
    const Design *design = model->design;
    for (int j = 0; j < design->coefficient_count; j++)
        if (function.factors.hi[j] != 0)
            model_require_selected(model, j, design_get_name(design, j));
    Contrast contrast = UNDEFINED_CONTRAST;
    if (function.unseen_level != nullptr || !is_estimable(model, function))
        return contrast;

    bool has_standard_errors = model_has_standard_errors(model);

    DdArray whitened = dd_array_create(get_padded_width(design->coefficient_count));
    dd estimate = function.constant;
    double abs_sum = fabs(estimate.hi);
    for (int j = 0; j < design->coefficient_count; j++) {
        dd factor = dd_array_get(function.factors, (size_t)j);
        if (factor.hi == 0 || model->coefficient_status[j] != COEFFICIENT_ESTIMATED)
            continue;
        host_check_interrupts();
        dd product = dd_mul(factor, model_get_coefficient(model, j));
        estimate = dd_add(estimate, product);
        abs_sum += fabs(product.hi);
        if (has_standard_errors)
            model_add_whitened_coefficient(model, j, factor, whitened);
    }
    contrast.estimate = estimate.hi + 0.0; /* never -0 */
    if (!has_standard_errors || isnan(contrast.estimate))
        return contrast;

    contrast.std_err = model_compute_standard_error(model, whitened.hi);
    /* With a standard error of 0, rounding error in the estimate would appear significant. */
    if (contrast.std_err == 0 && fabs(contrast.estimate) <= COLLINEAR_TOLERANCE * abs_sum)
        contrast.estimate = 0;
    contrast.t_stat = model_compute_t_statistic(model, contrast.estimate, contrast.std_err);
    contrast.p_value = compute_t_p_value(contrast.t_stat, model_get_test_df(model));
    double margin = model_get_critical_value(model, level) * contrast.std_err;
    contrast.conf_low = contrast.estimate - margin;
    contrast.conf_high = contrast.estimate + margin;
    return contrast;
}
