#include "scan/rewrite/aggregates.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"

#include "pg/compat/planner.h"
#include "scan/rewrite/citus.h"
#include "scan/rewrite/foreign.h"
#include "scan/rewrite/path_targets.h"
#include "scan/rewrite/preload.h"
#include "scan/rewrite/row_argument.h"

List *list_aggregate_expressions(const PlannerInfo *root) {
    List *expressions = list_make2(root->processed_tlist, root->parse->havingQual);
    /* Sort keys hold copies of their expressions, which must stay equal to the target list's. */
    ListCell *class_cell;
    foreach (class_cell, root->eq_classes) {
        ListCell *member_cell;
        foreach (member_cell, ((EquivalenceClass *)lfirst(class_cell))->ec_members)
            expressions = lappend(expressions, ((EquivalenceMember *)lfirst(member_cell))->em_expr);
    }
    return expressions;
}

static bool collect_row_calls(Node *node, List **calls) {
    if (node == nullptr)
        return false;
    if (!IsA(node, Aggref))
        return expression_tree_walker(node, TREE_WALKER(collect_row_calls), calls);
    RowCall *call = palloc(sizeof(RowCall));
    if (find_row_call(node, call))
        *calls = lappend(*calls, call);
    return false;
}

static RowRewrite describe_rewrite(const PlannerInfo *root) {
    const PlannerInfo *top = root;
    while (top->parent_root != nullptr)
        top = top->parent_root;
    return (RowRewrite){.queries = list_make1(root->parse),
                        .is_distributed = is_distributed_query(top->parse),
                        .is_planned = true,
                        .has_fixed_targets = true};
}

void rewrite_aggregate_rows(PlannerInfo *root) {
    List *calls = NIL;
    if (is_ready_for_grouping(root))
        collect_row_calls((Node *)list_aggregate_expressions(root), &calls);
    if (calls == NIL)
        return;
    RowRewrite rewrite = describe_rewrite(root);
    ForeignTables foreign_tables = find_foreign_tables(root);
    rewrite.has_foreign_table = foreign_tables != FOREIGN_TABLES_NONE;
    List *targets = collect_path_targets(root);
    rewrite.has_fixed_targets = targets == NIL;

    List *previous_columns = list_upper_columns(root);
    ListCell *cell;
    foreach (cell, calls) {
        const RowCall *call = lfirst(cell);
        const Node *original = *call->row;
        rewrite_row_argument(call, &rewrite);
        if (rewrite.is_distributed && (*call->row != original || exprType(original) != RECORDOID))
            expect_worker_error(call->function);
        if (foreign_tables == FOREIGN_TABLES_ALL && !rewrite.is_distributed)
            make_call_shippable(call);
    }
    update_path_targets(root, targets, previous_columns);
}

void rewrite_function_row(const PlannerInfo *root, FuncExpr *call) {
    RowCall row_call;
    if (root == nullptr || root->parse == nullptr || !find_row_call((Node *)call, &row_call) ||
        !IsA(*row_call.row, RowExpr))
        return;
    RowRewrite rewrite = describe_rewrite(root);
    rewrite_row_argument(&row_call, &rewrite);
}
