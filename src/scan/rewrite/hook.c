/* Rewrites the row arguments of a query and its subqueries before it is planned. */
#include "pg/support/pg.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

#include "scan/rewrite/citus.h"
#include "scan/rewrite/hook.h"
#include "scan/rewrite/preload.h"
#include "scan/rewrite/row_argument.h"

static planner_hook_type next_planner;

typedef struct QueryContext {
    Query *statement;
    ParamListInfo parameters;
    List *queries; /* the current query, then those that enclose it */
} QueryContext;

static bool rewrite_node(Node *node, QueryContext *context) {
    if (node == nullptr)
        return false;
    if (IsA(node, Query)) {
        unwrap_partial_aggregates((Query *)node);
        context->queries = lcons(node, context->queries);
        query_tree_walker((Query *)node, TREE_WALKER(rewrite_node), context, 0);
        context->queries = list_delete_first(context->queries);
        return false;
    }
    RowCall call;
    if (find_row_call(node, &call))
        rewrite_row_argument(
            &call, &(RowRewrite){.queries = context->queries,
                                 .parameters = context->parameters,
                                 .is_distributed = is_distributed_query(context->statement)});
    return expression_tree_walker(node, TREE_WALKER(rewrite_node), context);
}

static PlannedStmt *plan_rewritten_query(PLANNER_HOOK_PARAMETERS) {
    rewrite_node((Node *)query, &(QueryContext){query, parameters, NIL});
    return next_planner(PLANNER_HOOK_ARGUMENTS);
}

void install_row_rewrite(void) {
    DefineCustomBoolVariable("linreg.enable_column_pruning",
                             "Enables plans that pass a formula only the columns that it names.",
                             nullptr, &is_column_pruning_enabled, true, PGC_USERSET, GUC_EXPLAIN,
                             nullptr, nullptr, nullptr);
    next_planner = planner_hook != nullptr ? planner_hook : standard_planner;
    planner_hook = plan_rewritten_query;
    install_preload_hint();
}
