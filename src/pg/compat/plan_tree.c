#include "pg/compat/plan_tree.h"

#include "miscadmin.h"

static List *get_additional_children(const Plan *plan) {
    switch (nodeTag(plan)) {
    case T_Append:
        return ((const Append *)plan)->appendplans;
    case T_MergeAppend:
        return ((const MergeAppend *)plan)->mergeplans;
    case T_CustomScan:
        return ((const CustomScan *)plan)->custom_plans;
    case T_SubqueryScan:
        return list_make1(((const SubqueryScan *)plan)->subplan);
    default:
        return NIL;
    }
}

static void visit_subtree(Plan *plan, PlanVisitor visit, void *context) {
    if (plan == nullptr)
        return;
    check_stack_depth();
    visit(plan, context);
    visit_subtree(plan->lefttree, visit, context);
    visit_subtree(plan->righttree, visit, context);
    ListCell *cell;
    foreach (cell, get_additional_children(plan))
        visit_subtree(lfirst(cell), visit, context);
}

void visit_plan_nodes(const PlannedStmt *statement, PlanVisitor visit, void *context) {
    visit_subtree(statement->planTree, visit, context);
    ListCell *cell;
    foreach (cell, statement->subplans)
        visit_subtree(lfirst(cell), visit, context);
}
