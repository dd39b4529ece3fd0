#include "scan/planner/grouping_sets.h"

#include "access/transam.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"

#include "scan/plan.h"
#include "scan/planner/partial_target.h"

/* A function must not modify a value of an SQL type, but it may consume an internal state. */
bool can_combine_into_sets(const PathTarget *target) {
    ListCell *cell;
    foreach (cell, get_target_aggregates(target)) {
        const Aggref *aggregate = lfirst(cell);
        if (aggregate->aggtranstype == INTERNALOID && aggregate->aggfnoid >= FirstGenbkiObjectId)
            return false;
    }
    return true;
}

/*
 * A GroupingSetsPath has no split mode, so this sets it in the child's plan. That precedes
 * set_plan_references, which then makes the child's aggregates read the partial states.
 */
static Plan *create_plan(PlannerInfo *, RelOptInfo *, CustomPath *, List *target_list, List *,
                         List *children) {
    Agg *aggregate = linitial_node(Agg, children);
    aggregate->aggsplit = AGGSPLIT_FINAL_DESERIAL;
    ListCell *cell;
    foreach (cell, aggregate->chain)
        lfirst_node(Agg, cell)->aggsplit = AGGSPLIT_FINAL_DESERIAL;

    CustomScan *scan = makeNode(CustomScan);
    scan->methods = &grouping_sets_methods;
    scan->scan.plan.targetlist = target_list;
    scan->custom_scan_tlist = copyObject(target_list);
    scan->custom_plans = children;
    return &scan->scan.plan;
}

static const GroupingSetsPath *find_ordinary_path(const RelOptInfo *output) {
    ListCell *cell;
    foreach (cell, output->pathlist) {
        Path *path = lfirst(cell);
        if (IsA(path, GroupingSetsPath))
            return (GroupingSetsPath *)path;
    }
    return nullptr;
}

Path *create_grouping_sets_path(PlannerInfo *root, RelOptInfo *output, Path *partial,
                                Node *having) {
    static const CustomPathMethods methods = {.CustomName = "linreg grouping sets",
                                              .PlanCustomPath = create_plan};
    const GroupingSetsPath *ordinary = find_ordinary_path(output);
    if (ordinary == nullptr)
        return nullptr;
    /* The first rollup that is not hashed expects its input in this order. */
    if (!pathkeys_contained_in(root->group_pathkeys, partial->pathkeys))
        partial = (Path *)create_sort_path(root, output, partial, root->group_pathkeys, -1);
    AggClauseCosts costs = {};
    get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
    Path *sets =
        (Path *)create_path_with_same_sets(root, ordinary, partial, (List *)having, &costs);

    CustomPath *path = makeNode(CustomPath);
    path->path = *sets;
    path->path.type = T_CustomPath;
    path->path.pathtype = T_CustomScan;
    path->custom_paths = list_make1(sets);
    path->methods = &methods;
    return &path->path;
}
