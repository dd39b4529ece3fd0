#include "scan/rewrite/preload.h"

#include "access/xact.h"
#include "executor/executor.h"

#include "pg/compat/planner.h"
#include "scan/rewrite/function_lookup.h"

static ExecutorRun_hook_type next_executor_run;
/* The start of the transaction whose next statement may fail, or 0. */
static TimestampTz affected_transaction;

static char preload_hint[] = "Add linreg to shared_preload_libraries, after citus, on every node.";

/*
 * A shard's row fails a worker's type check with an internal error, and the coordinator's input of
 * an anonymous record is "not implemented". Neither has a hint.
 */
[[noreturn]] static void rethrow_with_hint(void) {
    ErrorData *error = CopyErrorData();
    FlushErrorState();
    if (error->hint == nullptr && (error->sqlerrcode == ERRCODE_INTERNAL_ERROR ||
                                   error->sqlerrcode == ERRCODE_FEATURE_NOT_SUPPORTED))
        error->hint = preload_hint;
    ReThrowError(error);
}

static void run_executor(EXECUTOR_RUN_PARAMETERS) {
    if (likely(affected_transaction != GetCurrentTransactionStartTimestamp())) {
        next_executor_run(EXECUTOR_RUN_ARGUMENTS);
        return;
    }
    affected_transaction = 0;
    MemoryContext caller = CurrentMemoryContext;
    PG_TRY();
    {
        next_executor_run(EXECUTOR_RUN_ARGUMENTS);
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        rethrow_with_hint();
    }
    PG_END_TRY();
}

void install_preload_hint(void) {
    next_executor_run = ExecutorRun_hook != nullptr ? ExecutorRun_hook : standard_ExecutorRun;
    ExecutorRun_hook = run_executor;
}

void expect_worker_error(Oid aggregate) {
    affected_transaction = GetCurrentTransactionStartTimestamp();
    /* A prepared statement is then planned again, with the hook. */
    invalidate_cached_plans(aggregate);
}

void raise_time_zone_needs_preload(void) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot send a formula that depends on TimeZone to Citus workers"),
            errdetail("The planner had started on this query before linreg could rewrite it."),
            errhint("%s", preload_hint));
}
