/*
 * Adds fused scan paths to the grouping relation. A fused scan replaces only a sequential scan that
 * is already the cheapest path, so it never displaces an index scan.
 */
#include "pg/support/pg.h"

#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/guc.h"

#include "scan/fused_scan.h"
#include "scan/plan.h"
#include "scan/planner/chunk_append.h"
#include "scan/planner/conversions.h"
#include "scan/planner/group_count.h"
#include "scan/planner/grouping_sets.h"
#include "scan/planner/node_path.h"
#include "scan/planner/partial_target.h"
#include "scan/planner/state_size.h"
#include "scan/rewrite/foreign.h"

static bool is_fused_scan_enabled = true;
static create_upper_paths_hook_type next_upper_paths_hook;
static create_upper_paths_hook_type later_upper_paths_hook; /* see reinstall_upper_paths_hook */
static planner_hook_type next_planner;

typedef struct GroupingContext {
    PlannerInfo *root;
    RelOptInfo *input;
    RelOptInfo *output;
    List *clauses;
    List *sets; /* NIL without grouping sets */
    Node *having;
    PathTarget *target;
    double group_count;
    double excess_state_size; /* see estimate_excess_state_size */
} GroupingContext;

/* A partition without statistics still has no more groups than the whole table. */
static double estimate_group_count(const GroupingContext *grouping, const PathTarget *target,
                                   double row_count) {
    List *keys = get_target_keys(grouping->root, target);
    return Min(estimate_regression_groups(grouping->root, keys, row_count), grouping->group_count);
}

static Path *create_aggregate_path(const GroupingContext *grouping, RelOptInfo *parent, Path *input,
                                   PathTarget *target, AggStrategy strategy, AggSplit split,
                                   double group_count) {
    AggClauseCosts costs = {};
    get_agg_clause_costs(grouping->root, split, &costs);
    List *having = split == AGGSPLIT_FINAL_DESERIAL ? (List *)grouping->having : NIL;
    return (Path *)create_agg_path(grouping->root, parent, input, target,
                                   grouping->clauses == NIL ? AGG_PLAIN : strategy, split,
                                   grouping->clauses, having, &costs, group_count);
}

/* Translates `parent_target` to the columns of `partition`, and keeps its grouping labels. */
static PathTarget *translate_target(const GroupingContext *grouping, PathTarget *parent_target,
                                    RelOptInfo *partition) {
    PathTarget *target = copy_pathtarget(parent_target);
    if (partition != grouping->input)
        target->exprs = (List *)translate_to_child(grouping->root, (Node *)target->exprs, partition,
                                                   grouping->input);
    return target;
}

static Path *strip_projection(Path *path) {
    return IsA(path, ProjectionPath) ? ((ProjectionPath *)path)->subpath : path;
}

static Path *fuse_table(const GroupingContext *grouping, Path *scan, PathTarget *target) {
    scan = strip_projection(scan);
    if (scan->pathtype != T_SeqScan || !can_fuse_scan(grouping->root, scan->parent, target))
        return nullptr;
    /* Without an Append or a Gather, the states reach the Finalize Aggregate in key order. */
    bool is_finalized_directly =
        target == grouping->target && !scan->parallel_aware && grouping->sets == NIL;
    return create_fused_path(grouping->root, scan, target,
                             estimate_group_count(grouping, target, scan->rows),
                             is_finalized_directly);
}

/*
 * PostgreSQL computes and labels the grouping keys in the scan of a partition, but above the Append
 * of an inheritance tree. A projection gives every kind of child the input that an aggregate needs.
 */
static Path *create_child_aggregate(const GroupingContext *grouping, Path *scan,
                                    PathTarget *target) {
    RelOptInfo *child = scan->parent;
    Path *input = (Path *)create_projection_path(
        grouping->root, child, scan, translate_target(grouping, grouping->input->reltarget, child));
    return create_aggregate_path(grouping, child, input, target, AGG_HASHED,
                                 AGGSPLIT_INITIAL_SERIAL,
                                 estimate_group_count(grouping, target, scan->rows));
}

/*
 * Returns a partial aggregate for each of `scans`, or NIL if none is fused. A partition that
 * neither the fused scan nor its foreign server can aggregate gets an ordinary one.
 */
static List *fuse_partitions(const GroupingContext *grouping, List *scans) {
    List *partials = NIL;
    bool has_fused_child = false;
    ListCell *cell;
    foreach (cell, scans) {
        Path *scan = lfirst(cell);
        PathTarget *target = translate_target(grouping, grouping->target, scan->parent);
        Path *partial = fuse_table(grouping, scan, target);
        if (partial == nullptr && grouping->sets == NIL)
            partial = create_remote_partial_path(grouping->root, scan->parent, target);
        has_fused_child |= partial != nullptr;
        if (partial == nullptr)
            partial = create_child_aggregate(grouping, scan, target);
        partials = lappend(partials, partial);
    }
    return has_fused_child ? partials : NIL;
}

static Path *fuse_append(const GroupingContext *grouping, const AppendPath *original) {
    AppendPath *append = makeNode(AppendPath);
    *append = *original;
    append->subpaths = fuse_partitions(grouping, original->subpaths);
    if (append->subpaths == NIL)
        return nullptr;
    append->path.pathkeys = NIL;
    append->path.pathtarget = grouping->target;
    compute_append_cost(append, grouping->root);
    return &append->path;
}

static Path *fuse_chunk_append(const GroupingContext *grouping, CustomPath *original) {
    List *partials = fuse_partitions(grouping, original->custom_paths);
    return partials != NIL ? copy_chunk_append(original, partials, grouping->target) : nullptr;
}

static Path *fuse_cheapest_path(const GroupingContext *grouping, List *candidates) {
    if (candidates == NIL)
        return nullptr;
    Path *cheapest = strip_projection(linitial(candidates));
    if (IsA(cheapest, GatherPath))
        return fuse_cheapest_path(grouping, list_copy_tail(candidates, 1));
    if (cheapest->param_info != nullptr)
        return nullptr;
    if (IsA(cheapest, AppendPath))
        return fuse_append(grouping, (AppendPath *)cheapest);
    if (is_chunk_append(cheapest))
        return fuse_chunk_append(grouping, (CustomPath *)cheapest);
    return fuse_table(grouping, cheapest, grouping->target);
}

/* Adds `path` to the output, and charges it for `merge_count` merges of large states. */
static void add_merging_path(const GroupingContext *grouping, Path *path, double merge_count) {
    constexpr double OPERATORS_PER_STATE_BYTE = 0.025;
    Cost merge_cost = Max(merge_count, 0) * grouping->excess_state_size * OPERATORS_PER_STATE_BYTE *
                      cpu_operator_cost;
    path->startup_cost += merge_cost;
    path->total_cost += merge_cost;
    add_path(grouping->output, path);
}

static void add_finalize_path(const GroupingContext *grouping, Path *partial,
                              AggStrategy strategy) {
    RelOptInfo *output = grouping->output;
    Path *path = create_aggregate_path(grouping, output, partial, output->reltarget, strategy,
                                       AGGSPLIT_FINAL_DESERIAL, grouping->group_count);
    add_merging_path(grouping, path, partial->rows - grouping->group_count);
}

static void add_grouping_sets_path(const GroupingContext *grouping, Path *partial) {
    Path *path =
        create_grouping_sets_path(grouping->root, grouping->output, partial, grouping->having);
    if (path != nullptr)
        add_merging_path(grouping, path,
                         partial->rows * list_length(grouping->sets) - grouping->group_count);
}

/* Sorted partial states are finalized one group at a time, whatever their number and size. */
static void add_finalize_paths(const GroupingContext *grouping, Path *partial) {
    PlannerInfo *root = grouping->root;
    if (grouping->sets != NIL) {
        add_grouping_sets_path(grouping, partial);
        return;
    }
    if (!pathkeys_contained_in(root->group_pathkeys, partial->pathkeys)) {
        add_finalize_path(grouping, partial, AGG_HASHED);
        partial =
            (Path *)create_sort_path(root, grouping->output, partial, root->group_pathkeys, -1);
    }
    add_finalize_path(grouping, partial, AGG_SORTED);
}

static Path *gather_partial_states(const GroupingContext *grouping, Path *partial) {
    double row_count = partial->rows * (partial->parallel_workers + 1);
    if (partial->pathkeys != NIL)
        return (Path *)create_gather_merge_path(grouping->root, grouping->output, partial,
                                                grouping->target, partial->pathkeys, nullptr,
                                                &row_count);
    return (Path *)create_gather_path(grouping->root, grouping->output, partial, grouping->target,
                                      nullptr, &row_count);
}

static void add_fused_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                            RelOptInfo *output, const GroupPathExtraData *extra) {
    if (stage != UPPERREL_GROUP_AGG || !is_fused_scan_enabled)
        return;
    GroupingContext grouping = {.root = root,
                                .input = input,
                                .output = output,
                                .clauses = get_group_clauses(root),
                                .sets = root->parse->groupingSets,
                                .having = extra->havingQual};
    if (!root->parse->hasAggs || root->hasNonPartialAggs || root->hasNonSerialAggs ||
        !IS_SIMPLE_REL(input) || input->rtekind != RTE_RELATION ||
        !grouping_is_hashable(grouping.clauses) || !grouping_is_sortable(grouping.clauses) ||
        ((root->parse->groupClause != NIL || grouping.sets != NIL) && grouping.clauses == NIL))
        return;
    grouping.target = create_partial_target(root, output->reltarget, extra->havingQual);
    if (grouping.target == nullptr ||
        (grouping.sets != NIL && !can_combine_into_sets(grouping.target)))
        return;
    grouping.group_count =
        estimate_regression_groups(root, get_target_keys(root, grouping.target), input->rows);
    if (grouping.clauses != NIL) {
        grouping.excess_state_size = estimate_excess_state_size(
            root, grouping.target, clamp_row_est(input->rows / grouping.group_count));
        grouping.target->width += (int)Min(grouping.excess_state_size, MaxAllocSize / 2);
    }

    Path *serial = fuse_cheapest_path(&grouping, input->pathlist);
    if (serial != nullptr) {
        serial->parallel_safe &= output->consider_parallel;
        add_finalize_paths(&grouping, serial);
    }
    Path *parallel = output->consider_parallel
                         ? fuse_cheapest_path(&grouping, input->partial_pathlist)
                         : nullptr;
    if (parallel != nullptr)
        add_finalize_paths(&grouping, gather_partial_states(&grouping, parallel));
}

static void create_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                               RelOptInfo *output, void *extra) {
    if (next_upper_paths_hook != nullptr)
        next_upper_paths_hook(root, stage, input, output, extra);
    if (later_upper_paths_hook == nullptr)
        add_fused_paths(root, stage, input, output, extra);
}

static void create_upper_paths_last(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                                    RelOptInfo *output, void *extra) {
    later_upper_paths_hook(root, stage, input, output, extra);
    add_fused_paths(root, stage, input, output, extra);
}

/*
 * TimescaleDB assumes that the children of any Append below an aggregate are scans, so it must not
 * see the fused paths. It installs its hook at a session's first query, after a preloaded linreg.
 */
static void reinstall_upper_paths_hook(void) {
    if (later_upper_paths_hook != nullptr || create_upper_paths_hook == create_upper_paths)
        return;
    later_upper_paths_hook = create_upper_paths_hook;
    create_upper_paths_hook = create_upper_paths_last;
}

static PlannedStmt *plan_query(PLANNER_HOOK_PARAMETERS) {
    reinstall_upper_paths_hook();
    PlannedStmt *statement = next_planner(PLANNER_HOOK_ARGUMENTS);
    if (is_fused_scan_enabled)
        replace_conversions(statement);
    return statement;
}

void fused_scan_install(void) {
    DefineCustomBoolVariable(
        "linreg.enable_fused_scan", "Enables plans that scan and accumulate in one node.", nullptr,
        &is_fused_scan_enabled, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
    RegisterCustomScanMethods(&fused_scan_methods);
    RegisterCustomScanMethods(&grouping_sets_methods);
    next_upper_paths_hook = create_upper_paths_hook;
    create_upper_paths_hook = create_upper_paths;
    next_planner = planner_hook != nullptr ? planner_hook : standard_planner;
    planner_hook = plan_query;
}
