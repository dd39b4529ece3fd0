#include "scan/planner/node_path.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"

#include "scan/plan.h"
#include "scan/planner/partial_target.h"
#include "scan/planner/state_size.h"

static Plan *create_plan(PlannerInfo *root, RelOptInfo *table, CustomPath *path, List *target_list,
                         List *clauses, List *) {
    const PathTarget *target = path->path.pathtarget;
    List *aggregates = get_target_aggregates(target);
    CustomScan *scan = makeNode(CustomScan);
    scan->methods = &fused_scan_methods;
    scan->scan.scanrelid = table->relid;
    scan->scan.plan.targetlist = target_list;
    scan->scan.plan.qual = extract_actual_clauses(clauses, false);
    scan->custom_exprs = list_make1(get_target_keys(root, target));
    scan->custom_private =
        list_make2(copyObject(get_group_clauses(root)), linitial(path->custom_private));
    ListCell *cell;
    foreach (cell, aggregates)
        scan->custom_exprs = lappend(scan->custom_exprs, get_aggregate_inputs(lfirst(cell)));

    List *columns = pull_var_clause((Node *)list_make2(target->exprs, scan->scan.plan.qual),
                                    PVC_RECURSE_AGGREGATES);
    scan->custom_scan_tlist = add_to_flat_tlist(add_to_flat_tlist(NIL, columns), aggregates);
    return &scan->scan.plan;
}

/*
 * The rows of the groups that do not fit in memory are sorted. This assumes the declared state
 * size, as the cost of the competing HashAggregate does, which would spill larger states too.
 */
static Cost estimate_spill_cost(PlannerInfo *root, const Path *sequential_scan, double group_count,
                                int aggregate_count) {
    double group_size = (double)DECLARED_STATE_SIZE * aggregate_count;
    double resident_count = Max((double)get_hash_memory_limit() / group_size, 1);
    if (group_count <= resident_count)
        return 0;
    Path sort;
    compute_sort_cost(&sort, root, sequential_scan->rows * (1 - resident_count / group_count),
                      sequential_scan->pathtarget->width);
    return sort.total_cost;
}

Path *create_fused_path(PlannerInfo *root, const Path *sequential_scan, PathTarget *target,
                        double group_count, bool is_finalized_directly) {
    static const CustomPathMethods methods = {.CustomName = "linreg",
                                              .PlanCustomPath = create_plan};
    constexpr double OPERATORS_PER_EMITTED_STATE = 2;
    int aggregate_count = list_length(get_target_aggregates(target));
    int key_count = list_length(get_group_clauses(root));

    CustomPath *fused = makeNode(CustomPath);
    fused->methods = &methods;
    fused->custom_private = list_make1(makeBoolean(is_finalized_directly));
    /* Inherits the parallelism and the worker count of the sequential scan. */
    fused->path = *sequential_scan;
    fused->path.type = T_CustomPath;
    fused->path.pathtype = T_CustomScan;
    fused->path.pathtarget = target;
    fused->path.rows = clamp_row_est(group_count);
    /* With grouping sets, those are the keys of the first rollup, in an order of its own. */
    fused->path.pathkeys = root->parse->groupingSets == NIL ? root->group_pathkeys : NIL;
    /* A row is not passed between nodes, and its keys and arguments are mostly read in place. */
    Cost cost_per_row = (cpu_operator_cost * (aggregate_count + key_count) - cpu_tuple_cost) / 2;
    fused->path.total_cost +=
        cost_per_row * sequential_scan->rows +
        fused->path.rows * aggregate_count * OPERATORS_PER_EMITTED_STATE * cpu_operator_cost;
    /* A row that the conditions reject is cheaper too, since it is not stored in a slot. */
    const RelOptInfo *table = sequential_scan->parent;
    double rejected_count = sequential_scan->rows * Max(table->tuples / Max(table->rows, 1) - 1, 0);
    fused->path.total_cost -= rejected_count * cpu_tuple_cost / 4;
    fused->path.total_cost +=
        estimate_spill_cost(root, sequential_scan, group_count, aggregate_count);
    fused->path.startup_cost = fused->path.total_cost;
    return &fused->path;
}
