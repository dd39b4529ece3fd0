/*
 * A mock of what the fused scan relies on in TimescaleDB: a ChunkAppend path in place of each
 * Append, the exported function that copies it, and a hook that accepts no path of another
 * extension below an aggregate.
 */
#include "pg/support/pg.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"

PG_MODULE_MAGIC;

typedef struct ChunkAppendPath {
    CustomPath path;
    bool is_initialized; /* a private field, which a copy must keep */
} ChunkAppendPath;

static create_upper_paths_hook_type previous_upper_paths_hook;

static void begin_append(CustomScanState *node, EState *estate, int flags) {
    ListCell *cell;
    foreach (cell, ((CustomScan *)node->ss.ps.plan)->custom_plans)
        node->custom_ps = lappend(node->custom_ps, ExecInitNode(lfirst(cell), estate, flags));
}

typedef struct ChunkAppendState {
    CustomScanState node;
    int child_index;
} ChunkAppendState;

static TupleTableSlot *execute_append(CustomScanState *node) {
    for (ChunkAppendState *state = (ChunkAppendState *)node;
         state->child_index < list_length(node->custom_ps); state->child_index++) {
        TupleTableSlot *slot = ExecProcNode(list_nth(node->custom_ps, state->child_index));
        if (!TupIsNull(slot))
            return ExecCopySlot(node->ss.ss_ScanTupleSlot, slot);
    }
    return nullptr;
}

static void end_append(CustomScanState *node) {
    ListCell *cell;
    foreach (cell, node->custom_ps)
        ExecEndNode(lfirst(cell));
}

static Node *create_state(CustomScan *) {
    static const CustomExecMethods methods = {.CustomName = "ChunkAppend",
                                              .BeginCustomScan = begin_append,
                                              .ExecCustomScan = execute_append,
                                              .EndCustomScan = end_append};
    CustomScanState *state =
        (CustomScanState *)newNode(sizeof(ChunkAppendState), T_CustomScanState);
    state->methods = &methods;
    return (Node *)state;
}

static Plan *create_plan(PlannerInfo *, RelOptInfo *, CustomPath *path, List *target_list, List *,
                         List *children) {
    static const CustomScanMethods methods = {"ChunkAppend", create_state};
    if (!((ChunkAppendPath *)path)->is_initialized)
        elog(ERROR, "ChunkAppend path was not copied by ts_chunk_append_path_copy");
    CustomScan *scan = makeNode(CustomScan);
    scan->methods = &methods;
    scan->scan.plan.targetlist = target_list;
    scan->custom_scan_tlist = copyObject(target_list);
    scan->custom_plans = children;
    return &scan->scan.plan;
}

extern PGDLLEXPORT Path *ts_chunk_append_path_copy(const ChunkAppendPath *original, List *subpaths,
                                                   PathTarget *target);
Path *ts_chunk_append_path_copy(const ChunkAppendPath *original, List *subpaths,
                                PathTarget *target) {
    ChunkAppendPath *copy = memcpy(palloc(sizeof *original), original, sizeof *original);
    copy->path.custom_paths = subpaths;
    Path *path = &copy->path.path;
    path->pathtarget = target;
    path->total_cost = path->rows = 0;
    ListCell *cell;
    foreach (cell, subpaths) {
        path->total_cost += ((Path *)lfirst(cell))->total_cost;
        path->rows += ((Path *)lfirst(cell))->rows;
    }
    return path;
}

static void replace_appends(PlannerInfo *, RelOptInfo *table, Index, RangeTblEntry *) {
    static const CustomPathMethods methods = {.CustomName = "ChunkAppend",
                                              .PlanCustomPath = create_plan};
    ListCell *cell;
    foreach (cell, table->pathlist) {
        if (!IsA(lfirst(cell), AppendPath))
            continue;
        const AppendPath *append = lfirst(cell);
        ChunkAppendPath path = {{.path = append->path, .methods = &methods}, true};
        path.path.path.type = T_CustomPath;
        path.path.path.pathtype = T_CustomScan;
        lfirst(cell) = ts_chunk_append_path_copy(&path, append->subpaths, table->reltarget);
    }
}

static void check_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                              RelOptInfo *output, void *extra) {
    if (previous_upper_paths_hook != nullptr)
        previous_upper_paths_hook(root, stage, input, output, extra);
    ListCell *cell;
    foreach (cell, stage == UPPERREL_GROUP_AGG ? output->pathlist : NIL)
        if (IsA(lfirst(cell), AggPath) && ((AggPath *)lfirst(cell))->aggsplit != AGGSPLIT_SIMPLE)
            elog(ERROR, "the grouping relation already has a split aggregate");
}

void _PG_init(void) {
    set_rel_pathlist_hook = replace_appends;
    previous_upper_paths_hook = create_upper_paths_hook;
    create_upper_paths_hook = check_upper_paths;
}
