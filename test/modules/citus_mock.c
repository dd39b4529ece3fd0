/*
 * Calls an aggregate's support functions as Citus does: inside a real aggregate context, but with a
 * new FmgrInfo for every row, so that fn_extra and fn_expr are NULL.
 */
#include "pg/support/pg.h"

PG_MODULE_MAGIC;

/* relay(state, function, arguments…) returns function(state, arguments…). */
SQL_FUNCTION(relay) {
    FmgrInfo callee;
    fmgr_info(PG_GETARG_OID(1), &callee);
    LOCAL_FCINFO(call, FUNC_MAX_ARGS);
    InitFunctionCallInfoData(*call, &callee, (short)(PG_NARGS() - 1), fcinfo->fncollation,
                             fcinfo->context, nullptr);
    call->args[0] = fcinfo->args[0];
    for (int i = 2; i < PG_NARGS(); i++)
        call->args[i - 1] = fcinfo->args[i];
    Datum result = FunctionCallInvoke(call);
    fcinfo->isnull = call->isnull;
    return result;
}
