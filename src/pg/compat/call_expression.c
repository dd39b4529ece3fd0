#include "pg/compat/call_expression.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "executor/executor.h"
#include "utils/syscache.h"

static bool has_transition_function(Oid aggregate, Oid function) {
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
    if (!HeapTupleIsValid(tuple))
        return false;
    const FormData_pg_aggregate *form = (Form_pg_aggregate)GETSTRUCT(tuple);
    bool found = form->aggtransfn == function || form->aggmtransfn == function;
    ReleaseSysCache(tuple);
    return found;
}

/*
 * Returns the latest result of `state` without repeating side effects. The executor stores it in
 * `resvalue`, except on its fast paths for a lone Var or Const, which are evaluated again.
 */
static NullableDatum get_latest_result(ExprState *state, ExprContext *context) {
    const Expr *expression = state->expr;
    while (IsA(expression, RelabelType))
        expression = ((const RelabelType *)expression)->arg;
    NullableDatum result = {.value = state->resvalue, .isnull = state->resnull};
    if (IsA(expression, Var) || IsA(expression, Const))
        result.value = ExecEvalExpr(state, context, &result.isnull);
    return result;
}

static bool matches_call(const WindowFuncExprState *candidate, FunctionCallInfo fcinfo) {
    ExprContext *context = ((WindowAggState *)fcinfo->context)->tmpcontext;
    if (!has_transition_function(candidate->wfunc->winfnoid, fcinfo->flinfo->fn_oid))
        return false;
    if (candidate->aggfilter != nullptr) {
        NullableDatum filter_result = get_latest_result(candidate->aggfilter, context);
        if (filter_result.isnull || !DatumGetBool(filter_result.value))
            return false;
    }
    ListCell *cell;
    foreach (cell, candidate->args) {
        NullableDatum latest = get_latest_result(lfirst(cell), context);
        NullableDatum actual = fcinfo->args[foreach_current_index(cell) + 1];
        if (latest.isnull != actual.isnull || (!actual.isnull && latest.value != actual.value))
            return false;
    }
    return true;
}

/*
 * The executor does not tell a transition function which window aggregate it serves, so compare
 * its arguments with each aggregate's latest results. Aggregates advance in list order and share
 * one per-row memory context, so no earlier one can hold the address of a computed argument.
 */
static List *find_matching_aggregates(FunctionCallInfo fcinfo) {
    if (fcinfo->flinfo->fn_expr == nullptr ||
        AggCheckCallContext(fcinfo, nullptr) != AGG_CONTEXT_WINDOW)
        return NIL;
    List *matches = NIL;
    ListCell *cell;
    foreach (cell, ((WindowAggState *)fcinfo->context)->funcs)
        if (matches_call(lfirst(cell), fcinfo))
            matches = lappend(matches, lfirst(cell));
    return matches;
}

static WindowFuncExprState *find_window_aggregate(FunctionCallInfo fcinfo) {
    List *matches = find_matching_aggregates(fcinfo);
    return matches != NIL ? linitial(matches) : nullptr;
}

static List *find_window_arguments(FunctionCallInfo fcinfo) {
    List *matches = find_matching_aggregates(fcinfo);
    if (matches == NIL)
        return NIL;
    const WindowFuncExprState *first = linitial(matches);
    ListCell *cell;
    foreach (cell, matches)
        if (!equal(((WindowFuncExprState *)lfirst(cell))->wfunc->args, first->wfunc->args))
            return NIL;
    List *expressions = NIL;
    foreach (cell, first->args)
        expressions = lappend(expressions, ((ExprState *)lfirst(cell))->expr);
    return expressions;
}

static List *get_aggregate_arguments(const Aggref *aggregate) {
    List *expressions = NIL;
    ListCell *cell;
    foreach (cell, aggregate->args) {
        const TargetEntry *entry = lfirst(cell);
        if (!entry->resjunk)
            expressions = lappend(expressions, entry->expr);
    }
    return expressions;
}

List *find_argument_expressions(FunctionCallInfo fcinfo) {
    const Node *call = fcinfo->flinfo->fn_expr;
    if (call == nullptr)
        return NIL;
    if (AggCheckCallContext(fcinfo, nullptr) == AGG_CONTEXT_WINDOW)
        return find_window_arguments(fcinfo);
    const Aggref *aggregate = AggGetAggref(fcinfo);
    if (aggregate != nullptr)
        return get_aggregate_arguments(aggregate);
    if (IsA(call, FuncExpr))
        return ((const FuncExpr *)call)->args;
    return IsA(call, OpExpr) ? ((const OpExpr *)call)->args : NIL;
}

void rewrite_window_arguments(FunctionCallInfo fcinfo, Node *(*rewrite)(Node *)) {
    const WindowFuncExprState *aggregate = find_window_aggregate(fcinfo);
    if (aggregate == nullptr)
        return;
    WindowAggState *window = (WindowAggState *)fcinfo->context;
    ListCell *cell;
    foreach (cell, aggregate->args) {
        Node *original = (Node *)((ExprState *)lfirst(cell))->expr;
        MemoryContext caller = MemoryContextSwitchTo(window->ss.ps.state->es_query_cxt);
        Node *rewritten = rewrite(original);
        if (rewritten != original)
            lfirst(cell) = ExecInitExpr((Expr *)rewritten, &window->ss.ps);
        MemoryContextSwitchTo(caller);
        if (rewritten != original) {
            NullableDatum *argument = &fcinfo->args[foreach_current_index(cell) + 1];
            argument->value =
                ExecEvalExprSwitchContext(lfirst(cell), window->tmpcontext, &argument->isnull);
        }
    }
}
