/* Collinearity diagnostics: linreg_vif and linreg_condition_number. */
#include "pg/types/values.h"

#include "core/diagnostics/condition.h"
#include "core/diagnostics/vif.h"
#include "pg/support/fields.h"

SQL_FUNCTION(linreg_vif) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    const double *vif = model_compute_vif(model);
    ResultRows rows = result_rows_begin(fcinfo);
    for (int i = 1; i < model->design->coefficient_count; i++) {
        if (model->coefficient_status[i] == COEFFICIENT_EXCLUDED)
            continue;
        Fields fields = {};
        put_text(&fields, design_get_name(model->design, i));
        put_double(&fields, vif[i]);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}

SQL_FUNCTION(linreg_condition_number) {
    return make_float8_result(
        fcinfo, model_compute_condition_number(get_model_argument(PG_GETARG_DATUM(0))));
}
