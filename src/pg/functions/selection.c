/* Term selection: stepwise and best subsets. */
#include "pg/types/values.h"

#include <limits.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/estimators/selection/best_subsets.h"
#include "core/estimators/selection/stepwise.h"
#include "core/report/report.h"
#include "formula/levels/layout.h"
#include "pg/support/fields.h"
#include "pg/support/memoize.h"
#include "pg/support/text.h"

/* Every function here ends with keep, max_terms and intercept. */
static int get_keep_index(FunctionCallInfo fcinfo) {
    return PG_NARGS() - 3;
}

/* The functions are strict in all but keep and max_terms. */
static bool has_null_required_argument(FunctionCallInfo fcinfo) {
    for (int i = 0; i < get_keep_index(fcinfo); i++)
        if (PG_ARGISNULL(i))
            return true;
    return PG_ARGISNULL(PG_NARGS() - 1);
}

static NameList get_keep_argument(FunctionCallInfo fcinfo, int argument_index) {
    if (PG_ARGISNULL(argument_index))
        return (NameList){};
    Oid type = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, argument_index));
    Datum keep = PG_GETARG_DATUM(argument_index);
    if (type == TEXTOID || type == VARCHAROID)
        return name_list_from_text(keep, "keep");
    if (type != TEXTARRAYOID && type != VARCHARARRAYOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("keep must be text or text[], not %s", format_type_be(type)),
                errhint("Name the terms, as in keep => ARRAY['x1', 'x3']."));
    return name_list_from_array(keep, "keep");
}

static Scope get_scope_arguments(FunctionCallInfo fcinfo) {
    int keep_index = get_keep_index(fcinfo);
    NameList keep = get_keep_argument(fcinfo, keep_index);
    int max_terms = PG_ARGISNULL(keep_index + 1) ? INT_MAX : PG_GETARG_INT32(keep_index + 1);
    const Design *design = design_create_from_stats(get_stats_argument(PG_GETARG_DATUM(0)),
                                                    PG_GETARG_BOOL(keep_index + 2));
    return scope_create(design, (ScopeOptions){keep.items, keep.count, max_terms});
}

static StepwiseOptions get_stepwise_options(FunctionCallInfo fcinfo) {
    static const char *const directions[] = {[DIRECTION_FORWARD] = "forward",
                                             [DIRECTION_BACKWARD] = "backward",
                                             [DIRECTION_MIXED] = "mixed"};
    static const char *const criteria[] = {[CRITERION_AIC] = "aic",
                                           [CRITERION_BIC] = "bic",
                                           [CRITERION_ADJ_R2] = "adj_r2",
                                           [CRITERION_P] = "p"};
    return (StepwiseOptions){find_keyword(get_text_argument(PG_GETARG_DATUM(1)), "direction",
                                          directions, lengthof(directions)),
                             find_keyword(get_text_argument(PG_GETARG_DATUM(2)), "criterion",
                                          criteria, lengthof(criteria)),
                             PG_GETARG_FLOAT8(3), PG_GETARG_FLOAT8(4)};
}

static Datum fit_stepwise(FunctionCallInfo fcinfo) {
    if (has_null_required_argument(fcinfo))
        PG_RETURN_NULL();
    Scope scope = get_scope_arguments(fcinfo);
    StepwiseResult selection = stepwise_select(&scope, get_stepwise_options(fcinfo));
    return make_model_result(scope_fit(&scope, selection.is_selected, METHOD_STEPWISE), fcinfo);
}

SQL_FUNCTION(linreg_stepwise) {
    return call_memoized(fcinfo, fit_stepwise);
}

SQL_FUNCTION(linreg_stepwise_trace) {
    static const char *const actions[] = {
        [ACTION_START] = "start", [ACTION_ADD] = "add", [ACTION_REMOVE] = "remove"};
    StepwiseResult selection = {};
    if (!has_null_required_argument(fcinfo)) {
        Scope scope = get_scope_arguments(fcinfo);
        selection = stepwise_select(&scope, get_stepwise_options(fcinfo));
    }
    ResultRows rows = result_rows_begin(fcinfo);
    for (int i = 0; i < selection.step_count; i++) {
        StepwiseStep step = selection.steps[i];
        Fields fields = {};
        put_datum(&fields, Int32GetDatum(i));
        put_text(&fields, actions[step.action]);
        put_text(&fields, step.term);
        put_double(&fields, step.rss);
        put_double(&fields, step.criterion_value);
        put_double(&fields, step.p_value);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}

static Fields build_subset_fields(const Scope *scope, Subset subset, FunctionCallInfo fcinfo) {
    Fields fields = {};
    if (status_has_estimates(scope->status)) {
        const char **names = (const char **)palloc(sizeof(char *) * (size_t)subset.size);
        for (int term_index = 0, name_count = 0; term_index < scope->term_count; term_index++)
            if (subset.is_selected[term_index])
                names[name_count++] = scope->terms[term_index].name;
        put_datum(&fields, Int32GetDatum(subset.size));
        put_datum(&fields, make_text_array_result(names, subset.size));
    } else {
        put_null(&fields);
        put_null(&fields);
    }
    Model *model = scope_fit(scope, subset.is_selected, METHOD_BEST_SUBSET);
    Report report = model_create_report(model);
    put_double(&fields, report.rss);
    put_double(&fields, report.adj_r2);
    put_double(&fields, subset.cp);
    put_double(&fields, report.aic);
    put_double(&fields, report.bic);
    put_datum(&fields, make_model_result(model, fcinfo));
    return fields;
}

SQL_FUNCTION(linreg_best_subsets) {
    Scope scope = {};
    SubsetList subsets = {};
    if (!has_null_required_argument(fcinfo)) {
        scope = get_scope_arguments(fcinfo);
        subsets = find_best_subsets(&scope);
    }
    ResultRows rows = result_rows_begin(fcinfo);
    for (int i = 0; i < subsets.count; i++) {
        Fields fields = build_subset_fields(&scope, subsets.items[i], fcinfo);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}
