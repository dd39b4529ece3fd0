#include "core/model/inference.h"

#include "core/base/host.h"
#include "core/model/distributions.h"

void check_level(double level) {
    if (!(level > 0 && level < 1))
        RAISE_ERROR(
            ERROR_INVALID_ARGUMENT,
            .message = format_string("level must be between 0 and 1, not %s", format_number(level)),
            .hint = "For a 95% interval, pass 0.95.");
}

double model_get_critical_value(Model *model, double level) {
    CriticalValues *cached = &model->critical_values;
    if (cached->level != level) {
        if (!model_has_standard_errors(model))
            return NAN;
        double test_df = model_get_test_df(model);
        double residual_df = model_get_residual_df(model);
        cached->test = compute_t_upper_quantile((1 - level) / 2, test_df);
        cached->residual = residual_df == test_df
                               ? cached->test
                               : compute_t_upper_quantile((1 - level) / 2, residual_df);
        cached->level = level;
    }
    return cached->test;
}

Prediction model_compute_interval(Model *model, const Row *row, double level) {
    double fit = model_predict(model, row).hi;
    Link link = get_method_info(model->method)->link;
    Prediction prediction = {apply_inverse_link(link, fit), NAN, NAN, NAN, NAN, NAN};
    if (!model_has_standard_errors(model) || isnan(fit))
        return prediction;

    double *z = model_allocate_whitened(model);
    model_whiten(model, row, z);
    double critical_value = model_get_critical_value(model, level);
    double std_err = model_compute_standard_error(model, z);
    prediction.std_err = std_err * compute_mean_derivative(link, fit);
    prediction.conf_low = apply_inverse_link(link, fit - critical_value * std_err);
    prediction.conf_high = apply_inverse_link(link, fit + critical_value * std_err);
    if (method_has_sigma(model->method)) {
        /* The variance of the mean and σ² have different degrees of freedom. */
        double residual_margin =
            model->critical_values.residual * model_get_sigma(model) / sqrt(row->weight);
        double margin = isnan(residual_margin)
                            ? NAN
                            : hypot(critical_value * prediction.std_err, residual_margin);
        prediction.pred_low = fit - margin;
        prediction.pred_high = fit + margin;
    }
    host_free(z);
    return prediction;
}
