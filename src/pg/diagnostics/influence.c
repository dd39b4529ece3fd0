#include "pg/rows/model_rows.h"

#include "core/diagnostics/influence.h"
#include "core/model/estimability.h"
#include "pg/rows/default_weight.h"
#include "pg/support/fields.h"

/* Returns the positions of the row's arguments, without the weight if it was omitted. */
static RowArguments get_row_positions(FunctionCallInfo fcinfo, const Model *model) {
    RowArguments positions = get_row_arguments(get_call_site(fcinfo), 1, 0);
    if (!is_weight_omitted(fcinfo->args[positions.weight]))
        return positions;
    if (isnan(get_default_weight(model)) && model_get_weight_column(model) == nullptr)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("linreg_influence needs weight, because the model has precision weights"),
                errhint("Pass the weight that the row had in the fit, as in weight => w."));
    positions.weight = 0;
    return positions;
}

SQL_FUNCTION(linreg_influence) {
    CallSite *site = get_call_site(fcinfo);
    LoadedModel *loaded = load_model(site, PG_GETARG_DATUM(0));
    model_require_least_squares(loaded->model, "linreg_influence");
    model_require_no_fixed_effects(loaded->model, "linreg_influence");
    RowArguments positions = get_row_positions(fcinfo, loaded->model);
    const EncodedRow *encoded = read_observation(site, loaded, fcinfo->args, &positions);
    if (encoded->status != ROW_ENCODED || !model_is_estimable(loaded->model, &encoded->row))
        PG_RETURN_NULL();
    const Observer *observer = get_observer(loaded);
    Observation observation = compute_observation(observer, &encoded->row, OBSERVE_LEVERAGE);
    Influence influence = compute_influence(&observer->context, &observation);

    Fields fields = {};
    put_double(&fields, observation.fitted);
    put_double(&fields, observation.residual);
    put_double(&fields, observation.leverage);
    put_double(&fields, influence.std_residual);
    put_double(&fields, influence.student_residual);
    put_double(&fields, influence.cooks_d);
    return make_row_result(&fields, fcinfo);
}
