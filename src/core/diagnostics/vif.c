#include "core/diagnostics/vif.h"

#include "core/base/host.h"
#include "core/diagnostics/unpenalized.h"
#include "core/model/whitening.h"

/* The norm is centered if `design` has an intercept. It is 0 if the square rounds below zero. */
static double compute_column_norm(const Design *design, int coefficient_index) {
    dd square = design_compute_total_square(design, coefficient_index);
    return square.hi > 0 ? sqrt(square.hi) : 0;
}

/* 1 / (1 - R²) of a column on the others is its entry of (XᵀWX)⁻¹ times its sum of squares. */
static double compute_inflation_factor(Model *model, const Design *unshifted, int coefficient_index,
                                       double *z) {
    double norm = compute_column_norm(unshifted, coefficient_index);
    if (model->coefficient_status[coefficient_index] == COEFFICIENT_UNDEFINED)
        return norm > design_get_centering_error(unshifted, coefficient_index) ? INFINITY : NAN;
    int rank = model_get_ldl(model)->rank;
    model_whiten_coefficient(model, coefficient_index, z);
    double vif = 0;
    for (int k = 0; k < rank; k++)
        vif += (z[k] * norm) * (z[k] * norm);
    return vif < 1 ? 1 : vif;
}

double *model_compute_vif(Model *model) {
    model = model_get_unpenalized(model);
    const Design *unshifted = design_unshift(model->design);
    double *vif = NEW(double, model->design->coefficient_count);
    double *z = model_allocate_whitened(model);
    for (int coefficient_index = 0; coefficient_index < model->design->coefficient_count;
         coefficient_index++) {
        host_check_interrupts();
        bool is_defined = coefficient_index != INTERCEPT_INDEX &&
                          model->coefficient_status[coefficient_index] != COEFFICIENT_EXCLUDED &&
                          model_has_estimates(model);
        vif[coefficient_index] =
            is_defined ? compute_inflation_factor(model, unshifted, coefficient_index, z) : NAN;
    }
    return vif;
}

double model_compute_max_vif(Model *model) {
    const double *vif = model_compute_vif(model);
    double max_vif = NAN;
    for (int coefficient_index = 0; coefficient_index < model->design->coefficient_count;
         coefficient_index++)
        max_vif = fmax(max_vif, vif[coefficient_index]);
    return max_vif;
}
