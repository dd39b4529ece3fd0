#include "pg/support/call_site.h"

#include "utils/lsyscache.h"

#include "pg/compat/call_expression.h"
#include "pg/support/widening.h"

CallSite *call_site_create(Oid function, MemoryContext memory) {
    MemoryContext caller = MemoryContextSwitchTo(memory);
    CallSite *site = palloc0(sizeof(CallSite));
    site->memory = memory;
    site->function = function;
    get_func_signature(function, &site->argument_types, &site->argument_count);
    MemoryContextSwitchTo(caller);
    return site;
}

pg_noinline void initialize_call_site(FunctionCallInfo fcinfo) {
    FmgrInfo *info = fcinfo->flinfo;
    rewrite_window_arguments(fcinfo, widen_argument);
    info->fn_extra = call_site_create(info->fn_oid, info->fn_mcxt);
}

MemoryContext get_aggregate_context(FunctionCallInfo fcinfo) {
    MemoryContext memory;
    if (AggCheckCallContext(fcinfo, &memory) == 0)
        elog(ERROR, "a linreg transition function was called outside an aggregate");
    return memory;
}
