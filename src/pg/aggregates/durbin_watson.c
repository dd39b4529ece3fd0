#include "pg/support/ordered_spool.h"

#include "utils/memutils.h"

#include "core/diagnostics/durbin_watson.h"
#include "pg/support/call_site.h"
#include "pg/support/fields.h"

typedef struct DurbinWatsonState {
    OrderedSpool *spool;
    double max_abs_residual; /* infinite if a residual is not finite */
} DurbinWatsonState;

SQL_FUNCTION(linreg_durbin_watson_step) {
    DurbinWatsonState *state =
        PG_ARGISNULL(0) ? nullptr : (DurbinWatsonState *)PG_GETARG_POINTER(0);
    if (state == nullptr) {
        CallSite *site = get_call_site(fcinfo);
        if (site->function_state == nullptr)
            site->function_state = sort_key_create(fcinfo, 2, "t");
        OrderedSpool *spool = ordered_spool_create(fcinfo, site->function_state, 1);
        state = MemoryContextAllocZero(GetMemoryChunkContext(spool), sizeof(DurbinWatsonState));
        state->spool = spool;
    }
    if (!PG_ARGISNULL(1)) {
        double residual = PG_GETARG_FLOAT8(1);
        *ordered_spool_append(state->spool, fcinfo->args[2]) = residual;
        double magnitude = isnan(residual) ? INFINITY : fabs(residual);
        state->max_abs_residual = Max(state->max_abs_residual, magnitude);
    }
    PG_RETURN_POINTER(state);
}

SQL_FUNCTION(linreg_durbin_watson_final) {
    const DurbinWatsonState *state = (const DurbinWatsonState *)PG_GETARG_POINTER(0);
    if (ordered_spool_get_count(state->spool) < 2 || state->max_abs_residual == 0 ||
        isinf(state->max_abs_residual))
        PG_RETURN_NULL();

    DurbinWatson sums = durbin_watson_create(state->max_abs_residual);
    OrderedReader *reader = ordered_reader_open(state->spool);
    bool is_tied = false;
    for (const double *next; !is_tied && (next = ordered_reader_next(reader, &is_tied)) != nullptr;)
        durbin_watson_add(&sums, *next);
    ordered_reader_close(reader);
    if (is_tied && call_site_should_warn(get_call_site(fcinfo)))
        ereport(WARNING, errcode(ERRCODE_WARNING),
                errmsg("linreg_durbin_watson is NULL where rows have the same t"),
                errdetail("Tied rows have no order, and the statistic depends on it."),
                errhint("Group by the series, or break the ties with a row such as (day, id)."));
    return make_float8_result(fcinfo, is_tied ? NAN : durbin_watson_compute_statistic(&sums));
}
