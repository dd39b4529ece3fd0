/* The coefficient table, the text summary and the covariance matrix of a model. */
#include "pg/types/values.h"

#include "core/model/inference.h"
#include "core/report/report.h"
#include "pg/support/arrays.h"
#include "pg/support/fields.h"
#include "pg/support/text.h"

SQL_FUNCTION(linreg_coefficients) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    double level = PG_GETARG_FLOAT8(1);
    check_level(level);
    Report report = model_create_report(model);
    double critical_value = model_get_critical_value(model, level);

    ResultRows rows = result_rows_begin(fcinfo);
    for (int i = 0; i < report.coefficient_count; i++) {
        Fields fields = {};
        put_text(&fields, report.terms[i]);
        put_double(&fields, report.coef[i]);
        put_double(&fields, report.std_err[i]);
        put_double(&fields, report.t_stat[i]);
        put_double(&fields, report.p_value[i]);
        put_double(&fields, report.coef[i] - critical_value * report.std_err[i]);
        put_double(&fields, report.coef[i] + critical_value * report.std_err[i]);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}

SQL_FUNCTION(linreg_summary) {
    return make_text_result(model_format_summary(get_model_argument(PG_GETARG_DATUM(0))));
}

SQL_FUNCTION(linreg_vcov) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    if (!model_has_standard_errors(model))
        PG_RETURN_NULL();
    int order;
    const double *vcov = model_compute_vcov(model, &order);
    return make_matrix_result(vcov, order, order);
}
