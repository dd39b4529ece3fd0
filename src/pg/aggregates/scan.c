/* The support functions of linreg, linreg_stats, linreg_coef, linreg_multi and linreg_merge. */
#include "pg/aggregates/statistics_consumer.h"

#include "core/estimators/ols/ols.h"
#include "formula/levels/layout.h"
#include "pg/aggregates/coefficients.h"
#include "pg/types/values.h"

/* Citus passes no fn_expr and clears fn_extra on every row, so there the state has the reader. */
static ArgumentReader *get_persistent_reader(StatsState *state, FunctionCallInfo fcinfo) {
    if (fcinfo->flinfo->fn_expr != nullptr ||
        (state->expanded == nullptr && !get_argument_reader(fcinfo, 0)->positions.has_data))
        return get_argument_reader(fcinfo, 0);
    state_expand(state);
    ExpandedStats *expanded = state->expanded;
    Oid function = fcinfo->flinfo->fn_oid;
    if (expanded->reader == nullptr || expanded->reader->site->function != function)
        expanded->reader = argument_reader_create(
            call_site_create(function, expanded->header.eoh_context), 0, NIL);
    return expanded->reader;
}

static pg_noinline Datum step_with_new_handle(FunctionCallInfo fcinfo) {
    StatsState state = get_state_argument(fcinfo);
    push_arguments(get_persistent_reader(&state, fcinfo), fcinfo->args, &STATISTICS_CONSUMER,
                   &state.sink);
    return make_state_result(&state, fcinfo);
}

SQL_FUNCTION(linreg_step) {
    ExpandedStats *expanded = get_writable_expanded(fcinfo->args[0]);
    if (expanded == nullptr)
        prefetch_flat_state(PG_GETARG_POINTER(0));
    if (expanded == nullptr || fcinfo->flinfo->fn_expr == nullptr)
        return step_with_new_handle(fcinfo);
    push_arguments(get_argument_reader(fcinfo, 0), fcinfo->args, &STATISTICS_CONSUMER,
                   &expanded->handle.sink);
    return PG_GETARG_DATUM(0);
}

SQL_FUNCTION(linreg_combine) {
    StatsState state = get_state_argument(fcinfo);
    if (!PG_ARGISNULL(1))
        state_merge(&state, get_stats_argument(PG_GETARG_DATUM(1)));
    return make_state_result(&state, fcinfo);
}

static const Stats *get_final_stats(FunctionCallInfo fcinfo) {
    if (get_call_site(fcinfo)->argument_types[0] == INTERNALOID)
        return state_get_stats((const StatsState *)PG_GETARG_POINTER(0));
    if (VARATT_IS_EXTERNAL_EXPANDED(PG_GETARG_POINTER(0)))
        return expanded_get_stats((ExpandedStats *)DatumGetEOHP(PG_GETARG_DATUM(0)));
    return get_stats_argument(PG_GETARG_DATUM(0));
}

SQL_FUNCTION(linreg_final_stats) {
    return make_stats_result(stats_copy(get_final_stats(fcinfo)));
}

SQL_FUNCTION(linreg_final_model) {
    return make_model_result(
        ols_fit(design_create_from_stats(get_final_stats(fcinfo), true), nullptr), fcinfo);
}

/* A window calls this on every row, so its callees are inlined. */
[[gnu::flatten]] Datum linreg_final_coef(FunctionCallInfo fcinfo);
SQL_FUNCTION(linreg_final_coef) {
    return make_coefficients_result(get_final_stats(fcinfo), fcinfo);
}

SQL_FUNCTION(linreg_final_models) {
    const Stats *stats = get_final_stats(fcinfo);
    if (stats->response_count == 0)
        PG_RETURN_NULL();
    if (descriptor_has_formula(stats_get_descriptor(stats)) ||
        descriptor_has_section(stats_get_descriptor(stats), SECTION_NAMES))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("these are not the statistics of linreg_multi"),
                errhint("Fit them with linreg_ols."));
    Model **models = ols_fit_each_response(stats);
    Datum *elements = NEW(Datum, stats->response_count);
    for (int i = 0; i < stats->response_count; i++)
        elements[i] = make_model_result(models[i], fcinfo);
    return make_composite_array_result(elements, stats->response_count,
                                       get_call_site(fcinfo)->model_type->tdtypeid);
}
