#include "core/model/norms.h"

#include "core/model/degrees_of_freedom.h"

FitNorms model_get_norms(Model *model) {
    const LdlFactorization *ldl = model_get_ldl(model);
    int response_row = ldl->predictor_count + model->response_index;
    const LdlRow *row = &ldl->rows[response_row];
    dd residual = ldl_get_entry(ldl, response_row, response_row);
    double explained = dd_sub(row->total_sum_of_squares, residual).hi;
    return (FitNorms){.residual = sqrt(residual.hi) / row->scale,
                      .explained = explained > 0 ? sqrt(explained) / row->scale : 0,
                      .total = sqrt(row->total_sum_of_squares.hi) / row->scale};
}

double model_get_sigma(Model *model) {
    if (method_has_link(model->method))
        return sqrt(model->supplement->dispersion);
    double df = model_get_residual_df(model);
    if (method_is_constrained(model->method))
        return df > 0 ? sqrt(model->loss / df) : NAN;
    const LdlFactorization *ldl = model_get_ldl(model);
    int response_row = ldl->predictor_count + model->response_index;
    double divisor = get_method_info(model->method)->has_decay ? model->decay.residual_weight : df;
    return df > 0 ? sqrt(ldl_get_entry(ldl, response_row, response_row).hi / divisor) /
                        ldl->rows[response_row].scale
                  : NAN;
}
