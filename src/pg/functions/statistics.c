/* Transformations of linreg_stats, and linreg_correlation. */
#include "pg/types/values.h"

#include "core/diagnostics/correlation.h"
#include "core/stats/column_names.h"
#include "formula/levels/layout.h"
#include "formula/statistics/merge.h"
#include "formula/statistics/subset.h"
#include "pg/support/fields.h"
#include "pg/support/text.h"

#include "catalog/pg_type.h"

static Datum merge_arguments(FunctionCallInfo fcinfo, UpdateSign sign) {
    Stats *left = copy_stats_argument(PG_GETARG_DATUM(0));
    return make_stats_result(stats_merge(left, get_stats_argument(PG_GETARG_DATUM(1)), sign));
}

SQL_FUNCTION(linreg_add) {
    return merge_arguments(fcinfo, UPDATE_ADD);
}

SQL_FUNCTION(linreg_subtract) {
    return merge_arguments(fcinfo, UPDATE_SUBTRACT);
}

SQL_FUNCTION(linreg_frequency) {
    Stats *stats = stats_copy(get_stats_argument(PG_GETARG_DATUM(0)));
    stats->flags |= STATS_FREQUENCY;
    return make_stats_result(stats);
}

SQL_FUNCTION(linreg_within) {
    return make_stats_result(stats_within(get_stats_argument(PG_GETARG_DATUM(0))));
}

static Stats *rename_predictors(const Stats *stats, Datum array) {
    NameList names = name_list_from_array(array, "names");
    return stats_rename_predictors(stats, names.items, names.count);
}

SQL_FUNCTION(linreg_named_stats) {
    return make_stats_result(
        rename_predictors(get_stats_argument(PG_GETARG_DATUM(0)), PG_GETARG_DATUM(1)));
}

SQL_FUNCTION(linreg_named_model) {
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    const Design *design = model->design;
    model->design = design_create_from_stats(rename_predictors(design->stats, PG_GETARG_DATUM(1)),
                                             design->has_intercept);
    return make_model_result(model, fcinfo);
}

SQL_FUNCTION(linreg_subset) {
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    NameList terms = get_name_list_argument(fcinfo, 1, "terms");
    const char *response = PG_ARGISNULL(2) ? nullptr : get_text_argument(PG_GETARG_DATUM(2));
    return make_stats_result(
        stats_subset(get_stats_argument(PG_GETARG_DATUM(0)), terms.items, terms.count, response));
}

SQL_FUNCTION(linreg_correlation) {
    const Design *design = design_create_from_stats(get_stats_argument(PG_GETARG_DATUM(0)), true);
    Correlations correlations = correlations_create(design);
    ResultRows rows = result_rows_begin(fcinfo);
    for (int a = 1; a <= design->coefficient_count; a++) {
        for (int b = 1; b <= design->coefficient_count; b++) {
            Fields fields = {};
            put_text(&fields, design_get_name(design, a));
            put_text(&fields, design_get_name(design, b));
            put_double(&fields, correlations_compute(&correlations, a, b));
            result_rows_add(&rows, &fields);
        }
    }
    return result_rows_end(&rows);
}
