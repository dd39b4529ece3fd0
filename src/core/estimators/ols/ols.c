#include "core/estimators/ols/ols.h"

#include <string.h>

#include "core/base/host.h"
#include "core/model/coefficients.h"
#include "core/stats/column_names.h"

static FitStatus get_fit_status(const Design *design, const LdlFactorization *factor,
                                int response_index) {
    const LdlRow *response_row = &factor->rows[factor->predictor_count + response_index];
    if (factor->precision_lost || response_row->is_unresolved)
        return FIT_PRECISION_LOST;
    if (design_get_residual_df(design, factor->rank) <= 0)
        return FIT_NO_RESIDUAL_DF;
    if (response_row->total_sum_of_squares.hi == 0)
        return FIT_CONSTANT_RESPONSE;
    return factor->rank < factor->predictor_count ? FIT_COLLINEAR : FIT_OK;
}

static void store_estimates(Model *model, LdlFactorization *factor, int response_index) {
    int response_row_index = factor->predictor_count + response_index;
    model->ldl = factor;
    model->response_index = response_index;
    model->status = get_fit_status(model->design, factor, response_index);
    double negated_inverse_scale = -1 / factor->rows[response_row_index].scale;
    for (int j = 0; j < factor->predictor_count; j++) {
        const LdlRow *row = &factor->rows[j];
        if (!row->is_independent)
            continue;
        dd coef = dd_scale(ldl_get_entry(factor, response_row_index, j),
                           row->scale * negated_inverse_scale);
        model->coefficient_status[row->coefficient_index] = COEFFICIENT_ESTIMATED;
        model->coef[row->coefficient_index] =
            coef.hi == 0 ? dd_from_double(0) : coef; /* never -0 */
        if (!isfinite(coef.hi + coef.lo))
            model->status = get_worse_status(model->status, FIT_OUT_OF_RANGE);
    }
    for (int j = 0; j < factor->predictor_count && model->design->unshift != nullptr; j++)
        if (factor->rows[j].is_independent && model_has_estimates(model) &&
            !isfinite(model_get_coefficient(model, factor->rows[j].coefficient_index).hi))
            model->status = FIT_OUT_OF_RANGE;
    if (!model_has_estimates(model))
        model_discard_estimates(model, model->status);
}

static Model *create_ols_model(const Design *design, FitStatus status) {
    Model *model = model_create(design, METHOD_OLS, status);
    model->covariance_type = COVARIANCE_CLASSICAL;
    return model;
}

Model *ols_fit(const Design *design, const bool *is_selected) {
    Model *model = create_ols_model(design, design_get_status(design));
    bool *is_included = nullptr;
    if (is_selected != nullptr) {
        is_included = memcpy(NEW(bool, design->coefficient_count), is_selected,
                             (size_t)design->coefficient_count);
        is_included[INTERCEPT_INDEX] = true;
        for (int j = 1; j < design->coefficient_count; j++)
            if (!is_selected[j])
                model->coefficient_status[j] = COEFFICIENT_EXCLUDED;
    }
    if (model_has_estimates(model))
        store_estimates(model, ldl_create(design, is_included, DROP_DEPENDENT), 0);
    return model;
}

Model *ols_fit_step(const Design *design, const bool *is_included) {
    Model *model = create_ols_model(design, design_get_status(design));
    if (!model_has_estimates(model))
        return model;
    LdlFactorization *factor = ldl_create(design, is_included, DROP_DEPENDENT);
    factor->precision_lost = false;
    factor->rows[factor->predictor_count].is_unresolved = false;
    store_estimates(model, factor, 0);
    return model;
}

void model_free_step(Model *model) {
    if (model->ldl != nullptr)
        host_free(model->ldl);
    if (model->coefficient_functions.hi != nullptr)
        host_free(model->coefficient_functions.hi);
    host_free((Stats *)model->design->stats);
    host_free(model);
}

Model **ols_fit_each_response(const Stats *stats) {
    Design *joint_design = design_create_from_arrays(stats, true);
    FitStatus status = design_get_status(joint_design);
    LdlFactorization *factor =
        status == FIT_OK ? ldl_create(joint_design, nullptr, DROP_DEPENDENT) : nullptr;
    Model **models = NEW(Model *, stats->response_count);
    for (int response_index = 0; response_index < stats->response_count; response_index++) {
        host_check_interrupts();
        Design *design =
            design_create_from_arrays(stats_select_response(stats, response_index), true);
        models[response_index] = create_ols_model(design, status);
        if (factor != nullptr)
            store_estimates(models[response_index], factor, response_index);
    }
    return models;
}
