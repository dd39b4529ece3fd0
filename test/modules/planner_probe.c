/* A mock extension that installs the same planner hooks as linreg, and logs each call. */
#include "pg/support/pg.h"

#include "optimizer/planner.h"

PG_MODULE_MAGIC;

static create_upper_paths_hook_type previous_upper_paths_hook;
static planner_hook_type previous_planner_hook;

static void log_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                            RelOptInfo *output, void *extra) {
    if (previous_upper_paths_hook != nullptr)
        previous_upper_paths_hook(root, stage, input, output, extra);
    if (stage == UPPERREL_GROUP_AGG)
        elog(NOTICE, "the probe saw the grouping");
}

static PlannedStmt *log_planner_call(PLANNER_HOOK_PARAMETERS) {
    elog(NOTICE, "the probe saw the plan");
    return previous_planner_hook(PLANNER_HOOK_ARGUMENTS);
}

void _PG_init(void) {
    previous_upper_paths_hook = create_upper_paths_hook;
    create_upper_paths_hook = log_upper_paths;
    previous_planner_hook = planner_hook != nullptr ? planner_hook : standard_planner;
    planner_hook = log_planner_call;
}
