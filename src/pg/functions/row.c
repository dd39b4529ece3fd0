/* linreg_row: a ROW(…) that has column names, and that postgres_fdw can send to a server. */
#include "pg/functions/conversions.h"

#include "executor/executor.h"
#include "funcapi.h"

#include "pg/compat/tuple_former.h"
#include "pg/types/column_names.h"

static pg_noinline TupleFormer *create_former(FunctionCallInfo fcinfo) {
    const FuncExpr *call = (const FuncExpr *)fcinfo->flinfo->fn_expr;
    if (call == nullptr || !IsA(call, FuncExpr) || !IsA(linitial(call->args), Const) ||
        PG_ARGISNULL(0))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the column names of linreg_row must be a constant that is not NULL"),
                errhint("Write linreg_row('{y,x}', t.y, t.x)."));
    MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    TupleDesc type = ExecTypeFromExprList(list_copy_tail(call->args, 1));
    ExecTypeSetColNames(type, parse_column_names(PG_GETARG_DATUM(0), type->natts));
    TupleFormer *former = former_create(BlessTupleDesc(type));
    MemoryContextSwitchTo(caller);
    return former;
}

SQL_FUNCTION(linreg_row) {
    if (unlikely(fcinfo->flinfo->fn_extra == nullptr))
        fcinfo->flinfo->fn_extra = create_former(fcinfo);
    return form_record(fcinfo->flinfo->fn_extra, fcinfo->args + 1);
}
