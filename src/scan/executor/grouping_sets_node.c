/*
 * The plan node that planner/grouping_sets.c must put above its Agg node. Both have the same target
 * list, so it returns its child's rows unchanged.
 */
#include "pg/support/pg.h"

#include "scan/plan.h"

static void begin_node(CustomScanState *node, EState *estate, int flags) {
    const CustomScan *plan = (const CustomScan *)node->ss.ps.plan;
    node->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), estate, flags));
}

static TupleTableSlot *execute_node(CustomScanState *node) {
    return ExecProcNode(linitial(node->custom_ps));
}

static void rescan_node(CustomScanState *node) {
    PlanState *child = linitial(node->custom_ps);
    if (node->ss.ps.chgParam != nullptr)
        UpdateChangedParamSet(child, node->ss.ps.chgParam);
    /* Otherwise ExecProcNode rescans it. */
    if (child->chgParam == nullptr)
        ExecReScan(child);
}

static void end_node(CustomScanState *node) {
    ExecEndNode(linitial(node->custom_ps));
}

static Node *create_state(CustomScan *) {
    static const CustomExecMethods methods = {.CustomName = "linreg grouping sets",
                                              .BeginCustomScan = begin_node,
                                              .ExecCustomScan = execute_node,
                                              .EndCustomScan = end_node,
                                              .ReScanCustomScan = rescan_node};
    CustomScanState *node = makeNode(CustomScanState);
    node->methods = &methods;
    return (Node *)node;
}

const CustomScanMethods grouping_sets_methods = {"linreg grouping sets", create_state};
