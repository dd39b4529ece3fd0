/*
 * The columns that a model reads are unknown at plan time if it is a joined column or a subquery,
 * so the plan passes t.*. For that the executor deforms every column, fetches the TOASTed ones, and
 * forms a new tuple.
 *
 * After the executor has started a query that calls a linreg function, this file recompiles the
 * projection and the filter of each table scan. There t.* becomes a read-only expanded record that
 * points to the scan's current tuple. That is a valid composite value, with the lifetime of the
 * scan's other pass-by-reference columns, so a node or function that needs a flat row still gets
 * one. The plan does not change, and the executor has already checked its privileges.
 */
#include "pg/support/pg.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "access/tupconvert.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/expandedrecord.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "core/base/prefetch.h"
#include "pg/support/widening.h"
#include "scan/executor/whole_row.h"

static bool is_enabled = true;
static ExecutorStart_hook_type next_executor_start;

/* A projection or filter of a scan, in two forms. */
typedef struct RowExpression {
    Relation relation;
    ExpandedRecordHeader *record; /* null until a reference to the row is replaced */
    ExprState *original;
    ExprState *in_place; /* reads `record` */
} RowExpression;

/* Tuples fill a page from its end, so those that follow `tuple` are at lower addresses. */
static inline void prefetch_later_tuple(const HeapTupleData *tuple) {
    constexpr size_t DISTANCE = 3;
    constexpr size_t MAX_SIZE = 512;
    prefetch_bytes((const void *)((uintptr_t)tuple->t_data - DISTANCE * MAXALIGN(tuple->t_len)),
                   Min(tuple->t_len, MAX_SIZE));
}

/* A tuple that predates ADD COLUMN lacks values that a flat copy must have. */
static Datum evaluate_expression(ExprState *state, ExprContext *context, bool *is_null) {
    const RowExpression *expression = state->evalfunc_private;
    TupleTableSlot *slot = context->ecxt_scantuple;
    HeapTuple tuple =
        TTS_IS_BUFFERTUPLE(slot) ? ((BufferHeapTupleTableSlot *)slot)->base.tuple : nullptr;
    if (unlikely(tuple == nullptr ||
                 (int)HeapTupleHeaderGetNatts(tuple->t_data) != expression->record->nfields))
        return expression->original->evalfunc(expression->original, context, is_null);
    prefetch_later_tuple(tuple);
    expanded_record_set_tuple(expression->record, tuple, false, false);
    return expression->in_place->evalfunc(expression->in_place, context, is_null);
}

/* Returns a state that evaluates one of the forms of `expression`. */
static ExprState create_dispatcher(RowExpression *expression) {
    const ExprState *original = expression->original;
    return (ExprState){.type = T_ExprState,
                       .flags = original->flags,
                       .resultslot = original->resultslot,
                       .expr = original->expr,
                       .parent = original->parent,
                       .evalfunc = evaluate_expression,
                       .evalfunc_private = expression};
}

static bool is_whole_row(const Node *node) {
    return IsA(node, Var) && ((const Var *)node)->varattno == InvalidAttrNumber;
}

/* Returns whether `node` is the row of `relation`, in its type or in a parent's of equal layout. */
static bool is_stored_row(const Node *node, Relation relation) {
    if (!IsA(node, ConvertRowtypeExpr))
        return is_whole_row(node) && exprType(node) == RelationGetForm(relation)->reltype;
    const Node *input = (const Node *)((const ConvertRowtypeExpr *)node)->arg;
    return is_stored_row(input, relation) &&
           convert_tuples_by_name(lookup_rowtype_tupdesc_copy(exprType(input), -1),
                                  lookup_rowtype_tupdesc_copy(exprType(node), -1)) == nullptr;
}

/* Returns a constant that points to the record of `expression` if `node` is the row, or `node`. */
static Node *replace_row(Node *node, RowExpression *expression) {
    if (!is_stored_row(node, expression->relation))
        return node;
    if (expression->record == nullptr)
        expression->record =
            make_expanded_record_from_typeid(exprType(node), -1, CurrentMemoryContext);
    if (expression->record->er_typeid != exprType(node))
        return node;
    /* makeConst would flatten the value. */
    Const *reference = makeNullConst(exprType(node), -1, InvalidOid);
    reference->constvalue = ExpandedRecordGetRODatum(expression->record);
    reference->constisnull = false;
    return (Node *)reference;
}

static bool is_linreg_call(const Node *node) {
    Oid function = InvalidOid;
    if (IsA(node, FuncExpr))
        function = ((const FuncExpr *)node)->funcid;
    else if (IsA(node, Aggref))
        function = ((const Aggref *)node)->aggfnoid;
    else if (IsA(node, WindowFunc))
        function = ((const WindowFunc *)node)->winfnoid;
    return function >= FirstNormalObjectId && is_linreg_function(function);
}

/*
 * Returns a copy of `node` that reads the record of `expression`. It does so only in output columns
 * and in arguments of linreg, because another function may assume that a Const never changes.
 */
static Node *replace_rows(Node *node, RowExpression *expression) {
    if (node == nullptr)
        return nullptr;
    Node *copy = expression_tree_mutator(node, TREE_WALKER(replace_rows), expression);
    if (IsA(copy, TargetEntry)) {
        TargetEntry *entry = (TargetEntry *)copy;
        entry->expr = (Expr *)replace_row((Node *)entry->expr, expression);
    } else if (IsA(copy, FuncExpr) && is_linreg_call(copy)) {
        ListCell *cell;
        foreach (cell, ((FuncExpr *)copy)->args)
            lfirst(cell) = replace_row(lfirst(cell), expression);
    }
    return copy;
}

/*
 * Replaces `*list`, the source of `original` in `scan`, by a copy that reads the row in place.
 * Returns null if it has no such row, or has a subplan, which must be initialized only once.
 */
static RowExpression *rewrite_expression(const ScanState *scan, ExprState *original, List **list) {
    if (contain_subplans((Node *)*list))
        return nullptr;
    RowExpression *expression = palloc(sizeof(RowExpression));
    *expression = (RowExpression){.relation = scan->ss_currentRelation, .original = original};
    *list = (List *)replace_rows((Node *)*list, expression);
    return expression->record != nullptr ? expression : nullptr;
}

static void rewrite_projection(ScanState *scan) {
    ProjectionInfo *original = scan->ps.ps_ProjInfo;
    List *targets = scan->ps.plan->targetlist;
    RowExpression *expression = rewrite_expression(scan, &original->pi_state, &targets);
    if (expression == nullptr)
        return;
    expression->in_place =
        &ExecBuildProjectionInfo(targets, original->pi_exprContext, original->pi_state.resultslot,
                                 &scan->ps, scan->ss_ScanTupleSlot->tts_tupleDescriptor)
             ->pi_state;
    ProjectionInfo *projection = makeNode(ProjectionInfo);
    projection->pi_state = create_dispatcher(expression);
    projection->pi_exprContext = original->pi_exprContext;
    scan->ps.ps_ProjInfo = projection;
}

static void rewrite_filter(ScanState *scan) {
    List *conditions = scan->ps.plan->qual;
    RowExpression *expression = rewrite_expression(scan, scan->ps.qual, &conditions);
    if (expression == nullptr)
        return;
    expression->in_place = ExecInitQual(conditions, &scan->ps);
    scan->ps.qual = makeNode(ExprState);
    *scan->ps.qual = create_dispatcher(expression);
}

static bool contains_whole_row(Node *node, void *) {
    return node != nullptr &&
           (is_whole_row(node) ||
            expression_tree_walker(node, TREE_WALKER(contains_whole_row), nullptr));
}

static bool is_table_scan(const PlanState *node) {
    return IsA(node, SeqScanState) || IsA(node, IndexScanState) || IsA(node, BitmapHeapScanState) ||
           IsA(node, SampleScanState) || IsA(node, TidScanState) || IsA(node, TidRangeScanState);
}

static bool collect_whole_row_scans(PlanState *node, List **scans) {
    if (is_table_scan(node) && (contains_whole_row((Node *)node->plan->targetlist, nullptr) ||
                                contains_whole_row((Node *)node->plan->qual, nullptr)))
        *scans = list_append_unique_ptr(*scans, node);
    return planstate_tree_walker(node, TREE_WALKER(collect_whole_row_scans), scans);
}

static bool contains_linreg_call(Node *node, void *) {
    return node != nullptr &&
           (is_linreg_call(node) ||
            expression_tree_walker(node, TREE_WALKER(contains_linreg_call), nullptr));
}

static List *get_additional_expressions(const Plan *plan) {
    if (IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin))
        return ((const Join *)plan)->joinqual;
    return IsA(plan, FunctionScan) ? ((const FunctionScan *)plan)->functions : NIL;
}

static bool plan_calls_linreg(PlanState *node, void *) {
    const Plan *plan = node->plan;
    return contains_linreg_call((Node *)plan->targetlist, nullptr) ||
           contains_linreg_call((Node *)plan->qual, nullptr) ||
           contains_linreg_call((Node *)get_additional_expressions(plan), nullptr) ||
           planstate_tree_walker(node, TREE_WALKER(plan_calls_linreg), nullptr);
}

static void start_executor(QueryDesc *query, int flags) {
    next_executor_start(query, flags);
    if (!is_enabled || (flags & EXEC_FLAG_EXPLAIN_ONLY) != 0 || query->planstate == nullptr)
        return;
    MemoryContext caller = MemoryContextSwitchTo(query->estate->es_query_cxt);
    List *scans = NIL;
    collect_whole_row_scans(query->planstate, &scans);
    if (scans != NIL && plan_calls_linreg(query->planstate, nullptr)) {
        ListCell *cell;
        foreach (cell, scans) {
            ScanState *scan = lfirst(cell);
            if (scan->ps.ps_ProjInfo != nullptr)
                rewrite_projection(scan);
            if (scan->ps.qual != nullptr)
                rewrite_filter(scan);
        }
    }
    MemoryContextSwitchTo(caller);
}

void install_whole_row_hook(void) {
    DefineCustomBoolVariable("linreg.enable_in_place_rows",
                             "Enables passing a table's rows to linreg without copying them.",
                             nullptr, &is_enabled, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr,
                             nullptr);
    next_executor_start =
        ExecutorStart_hook != nullptr ? ExecutorStart_hook : standard_ExecutorStart;
    ExecutorStart_hook = start_executor;
}
