#include "pg/rows/model_rows.h"

#include "core/model/inference.h"
#include "pg/rows/default_weight.h"
#include "pg/support/fields.h"

SQL_FUNCTION(linreg_predict) {
    CallSite *site = get_call_site(fcinfo);
    LoadedModel *loaded = load_model(site, PG_GETARG_DATUM(0));
    Model *model = loaded->model;
    if (unlikely(design_has_flag(model->design, STATS_WITHIN)) && !model_keeps_effects(model))
        model_require_no_fixed_effects(model, "linreg_predict");
    const Row *row = read_predictors(site, loaded, fcinfo->args, 1, false);
    if (row == nullptr || !model_has_estimates(model))
        PG_RETURN_NULL();
    return make_float8_result(fcinfo, apply_inverse_link(get_method_info(model->method)->link,
                                                         model_predict(model, row).hi));
}

SQL_FUNCTION(linreg_interval) {
    double level = PG_GETARG_FLOAT8(2);
    bool weight_omitted = is_weight_omitted(fcinfo->args[3]);
    double weight = weight_omitted ? NAN : get_checked_weight(fcinfo->args[3]);
    check_level(level);
    CallSite *site = get_call_site(fcinfo);
    LoadedModel *loaded = load_model(site, PG_GETARG_DATUM(0));
    Model *model = loaded->model;
    model_require_no_fixed_effects(model, "linreg_interval");
    const Row *predictors = read_predictors(site, loaded, fcinfo->args, 1,
                                            weight_omitted && method_has_sigma(model->method));
    if (predictors == nullptr || !model_has_estimates(model))
        PG_RETURN_NULL();
    Row row = *predictors;
    if (loaded->binding == nullptr || loaded->weight_input == NO_INDEX)
        row.weight = weight_omitted ? get_default_weight(model) : weight;
    Prediction prediction = model_compute_interval(model, &row, level);

    Fields fields = {};
    put_double(&fields, prediction.fit);
    put_double(&fields, prediction.std_err);
    put_double(&fields, prediction.conf_low);
    put_double(&fields, prediction.conf_high);
    put_double(&fields, prediction.pred_low);
    put_double(&fields, prediction.pred_high);
    return make_row_result(&fields, fcinfo);
}
