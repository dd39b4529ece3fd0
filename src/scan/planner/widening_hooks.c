/*
 * Applies widen_argument. The planner hook runs before constants are folded, but it
 * misses the query that loads the library, and arrays that reach a call when a subquery or SQL
 * function is inlined. Those are rewritten by a support function, or for a window aggregate, which
 * can have none, by its first transition call (see initialize_call_site).
 */
#include "pg/support/pg.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"

#include "pg/support/widening.h"
#include "scan/planner/widening_hooks.h"
#include "scan/rewrite/aggregates.h"
#include "scan/rewrite/row_call.h"

static bool widen_arguments(Oid function, List *arguments) {
    if (function < FirstNormalObjectId)
        return false;
    bool changed = false;
    ListCell *cell;
    foreach (cell, arguments) {
        Node **slot = get_argument_slot(cell);
        Node *widened = widen_argument(*slot);
        if (widened != *slot && is_linreg_function(function)) {
            *slot = widened;
            changed = true;
        }
    }
    return changed;
}

static bool widen_aggregate(Aggref *aggregate) {
    if (!widen_arguments(aggregate->aggfnoid, aggregate->args))
        return false;
    /* For DISTINCT or ORDER BY, the planner may have arranged a sort by the narrowed values. */
    clear_presorted_flag(aggregate);
    return true;
}

typedef enum WideningScope {
    WIDEN_FUNCTIONS = 1,
    WIDEN_AGGREGATES = 2, /* including window aggregates */
    WIDEN_SUBQUERIES = 4,
} WideningScope;

typedef struct WideningContext {
    unsigned scope;
    bool changed;
} WideningContext;

static bool widen_node(Node *node, WideningContext *context) {
    if (node == nullptr)
        return false;
    if (IsA(node, Query))
        return (context->scope & WIDEN_SUBQUERIES) != 0 &&
               query_tree_walker((Query *)node, TREE_WALKER(widen_node), context, 0);
    if (IsA(node, FuncExpr) && (context->scope & WIDEN_FUNCTIONS) != 0)
        context->changed |= widen_arguments(((FuncExpr *)node)->funcid, ((FuncExpr *)node)->args);
    else if (IsA(node, Aggref) && (context->scope & WIDEN_AGGREGATES) != 0)
        context->changed |= widen_aggregate((Aggref *)node);
    else if (IsA(node, WindowFunc) && (context->scope & WIDEN_AGGREGATES) != 0)
        context->changed |=
            widen_arguments(((WindowFunc *)node)->winfnoid, ((WindowFunc *)node)->args);
    return expression_tree_walker(node, TREE_WALKER(widen_node), context);
}

/*
 * Rewrites, in place, the calls of linreg's functions in `tree`, which is a Query or an expression.
 * `scope` is a mask of WideningScope. Returns whether any call changed.
 */
static bool widen_calls(Node *tree, unsigned scope) {
    WideningContext context = {.scope = scope};
    query_or_expression_tree_walker(tree, TREE_WALKER(widen_node), &context, 0);
    return context.changed;
}

static planner_hook_type next_planner;

static PlannedStmt *plan_widened_query(PLANNER_HOOK_PARAMETERS) {
    widen_calls((Node *)query, WIDEN_FUNCTIONS | WIDEN_AGGREGATES | WIDEN_SUBQUERIES);
    return next_planner(PLANNER_HOOK_ARGUMENTS);
}

void install_widening_hook(void) {
    next_planner = planner_hook != nullptr ? planner_hook : standard_planner;
    planner_hook = plan_widened_query;
}

/*
 * The support function of transition functions. The planner requests their cost before it builds
 * any grouping path. The request also loads the library, which installs the hook of the fused scan
 * in time for a connection's first query, and is the time to rewrite that query's rows. Returns
 * NULL, for the declared cost.
 */
SQL_FUNCTION(linreg_step_support) {
    const SupportRequestCost *request = (SupportRequestCost *)PG_GETARG_POINTER(0);
    if (!IsA(request, SupportRequestCost) || request->node != nullptr || request->root == nullptr)
        PG_RETURN_POINTER(NULL);
    rewrite_aggregate_rows(request->root);
    widen_calls((Node *)list_aggregate_expressions(request->root), WIDEN_AGGREGATES);
    PG_RETURN_POINTER(NULL);
}

typedef struct ArgumentSearch {
    Oid function;
    List *arrays;
} ArgumentSearch;

static bool collect_array_arguments(Node *node, ArgumentSearch *search) {
    if (node == nullptr)
        return false;
    if (IsA(node, FuncExpr) && ((FuncExpr *)node)->funcid == search->function) {
        ListCell *cell;
        foreach (cell, ((FuncExpr *)node)->args) {
            Node *argument = lfirst(cell);
            if (IsA(argument, NamedArgExpr))
                argument = (Node *)((NamedArgExpr *)argument)->arg;
            if (exprType(argument) == FLOAT8ARRAYOID)
                search->arrays = lappend(search->arrays, argument);
        }
    }
    return expression_tree_walker(node, TREE_WALKER(collect_array_arguments), search);
}

/*
 * A support function gets arguments whose constants are already folded, and so rounded, but the
 * query still has the unfolded call. This widens the query's calls for the rest of the folding, and
 * returns the array arguments that `function` had before, or NIL if no call changed.
 */
static List *widen_unfolded_calls(const PlannerInfo *root, Oid function) {
    if (root == nullptr || root->parse == nullptr)
        return NIL;
    ArgumentSearch search = {.function = function};
    query_tree_walker(root->parse, TREE_WALKER(collect_array_arguments), &search, 0);
    return widen_calls((Node *)root->parse, WIDEN_FUNCTIONS) ? search.arrays : NIL;
}

static Node *widen_folded_argument(PlannerInfo *root, Node *argument, const List *unfolded) {
    Node *source = argument;
    ListCell *cell;
    foreach (cell, unfolded)
        if (equal(eval_const_expressions(root, lfirst(cell)), argument)) {
            source = lfirst(cell);
            break;
        }
    Node *widened = widen_argument(source);
    return widened != source ? eval_const_expressions(root, widened) : argument;
}

/* The support function of plain functions that take a float8[]. */
SQL_FUNCTION(linreg_function_support) {
    const SupportRequestSimplify *request = (SupportRequestSimplify *)PG_GETARG_POINTER(0);
    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(NULL);
    const List *unfolded = widen_unfolded_calls(request->root, request->fcall->funcid);
    FuncExpr *call = makeNode(FuncExpr);
    *call = *request->fcall;
    call->args = NIL;
    ListCell *cell;
    foreach (cell, request->fcall->args)
        call->args =
            lappend(call->args, widen_folded_argument(request->root, lfirst(cell), unfolded));
    rewrite_function_row(request->root, call);
    PG_RETURN_POINTER(equal(call->args, request->fcall->args) ? NULL : call);
}
