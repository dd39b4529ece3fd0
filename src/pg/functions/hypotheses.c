/* linreg_anova, linreg_compare and linreg_contrast. */
#include "pg/types/values.h"

#include "core/diagnostics/anova.h"
#include "core/diagnostics/comparison.h"
#include "core/diagnostics/contrast.h"
#include "core/model/inference.h"
#include "formula/levels/linear_expression.h"
#include "formula/statistics/nesting.h"
#include "pg/support/fields.h"
#include "pg/support/text.h"

SQL_FUNCTION(linreg_anova) {
    AnovaTable table =
        model_compute_anova(get_model_argument(PG_GETARG_DATUM(0)), PG_GETARG_INT32(1));
    ResultRows rows = result_rows_begin(fcinfo);
    for (const AnovaRow *row = table.rows; row < table.rows + table.row_count; row++) {
        Fields fields = {};
        put_text(&fields, row->term);
        put_double(&fields, row->df);
        put_double(&fields, row->sum_of_squares);
        put_double(&fields, row->f_stat);
        put_double(&fields, row->p_value);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}

SQL_FUNCTION(linreg_compare) {
    Model *restricted = get_model_argument(PG_GETARG_DATUM(0));
    Model *unrestricted = get_model_argument(PG_GETARG_DATUM(1));
    check_comparable_methods(restricted, unrestricted);
    Comparison comparison = UNDEFINED_COMPARISON;
    if (model_has_estimates(restricted) && model_has_estimates(unrestricted)) {
        check_same_rows(restricted, unrestricted);
        comparison =
            compare_nested_models(restricted, unrestricted, check_nested(restricted, unrestricted));
    }
    Fields fields = {};
    put_double(&fields, comparison.statistic);
    put_double(&fields, comparison.df);
    put_double(&fields, comparison.df_resid);
    put_double(&fields, comparison.p_value);
    return make_row_result(&fields, fcinfo);
}

SQL_FUNCTION(linreg_contrast) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    double level = PG_GETARG_FLOAT8(2);
    check_level(level);
    Contrast contrast = UNDEFINED_CONTRAST;
    if (model_has_estimates(model)) {
        LinearFunction function = linear_parser_parse_expression(
            linear_parser_create(model->design), get_text_argument(PG_GETARG_DATUM(1)));
        /* One group can lack a level, so this is not an error. */
        if (function.unseen_level != nullptr && call_site_should_warn(get_call_site(fcinfo)))
            ereport(WARNING, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("the contrast is NULL, because the model has no coefficient for \"%s\"",
                           from_utf8(function.unseen_level)),
                    errhint("Check the level against the model's terms."));
        contrast = model_compute_contrast(model, function, level);
    }
    Fields fields = {};
    put_double(&fields, contrast.estimate);
    put_double(&fields, contrast.std_err);
    put_double(&fields, contrast.t_stat);
    put_double(&fields, contrast.p_value);
    put_double(&fields, contrast.conf_low);
    put_double(&fields, contrast.conf_high);
    return make_row_result(&fields, fcinfo);
}
