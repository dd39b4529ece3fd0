#include "pg/support/column_usage.h"

#include "access/sysattr.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/compat/plan_tree.h"
#include "pg/compat/version.h"

struct ColumnUsage {
    bool is_referenced;
    /* Optional: the conditions that the scan tests before it can read the column. */
    ExprState *filter;
    ExprContext *context;
};

typedef struct ScanSearch {
    const Node *call;
    List *scans; /* whose only columns are those of `call` */
} ScanSearch;

static void collect_scan(Plan *plan, void *context) {
    ScanSearch *search = context;
    if (!IsA(plan, FunctionScan))
        return;
    const FunctionScan *scan = (const FunctionScan *)plan;
    if (list_length(scan->functions) == 1 && !scan->funcordinality &&
        linitial_node(RangeTblFunction, scan->functions)->funcexpr == search->call)
        search->scans = lappend(search->scans, plan);
}

/* Returns the plan node that calls `fcinfo`, or null if the function is not called from one. */
static const Scan *find_scan(FunctionCallInfo fcinfo) {
    const ReturnSetInfo *info = (const ReturnSetInfo *)fcinfo->resultinfo;
    const EState *executor = info != nullptr ? info->econtext->ecxt_estate : nullptr;
    if (executor == nullptr || executor->es_plannedstmt == nullptr)
        return nullptr;
    ScanSearch search = {.call = fcinfo->flinfo->fn_expr};
    visit_plan_nodes(executor->es_plannedstmt, collect_scan, &search);
    return list_length(search.scans) == 1 ? linitial(search.scans) : nullptr;
}

static bool references_column(void *expression, const Scan *scan, int column_number) {
    Bitmapset *columns = nullptr;
    pull_varattnos(expression, scan->scanrelid, &columns);
    return bms_is_member(column_number - FirstLowInvalidHeapAttributeNumber, columns) ||
           bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, columns);
}

static bool contains_parameter(Node *node, void *) {
    return node != nullptr &&
           (IsA(node, Param) || IsA(node, SubPlan) ||
            expression_tree_walker(node, TREE_WALKER(contains_parameter), nullptr));
}

/*
 * Returns the leading conditions of `scan` that depend only on its other columns. A rescan can test
 * the stored rows again, with other parameters.
 */
static List *get_leading_conditions(const Scan *scan, int column_number) {
    List *conditions = NIL;
    ListCell *cell;
    foreach (cell, scan->plan.qual) {
        Node *condition = lfirst(cell);
        if (references_column(condition, scan, column_number) ||
            contains_parameter(condition, nullptr) || contain_mutable_functions(condition))
            break;
        conditions = lappend(conditions, condition);
    }
    return conditions;
}

ColumnUsage *analyze_last_column(FunctionCallInfo fcinfo) {
    ColumnUsage *usage = palloc0(sizeof(ColumnUsage));
    const Scan *scan = find_scan(fcinfo);
    usage->is_referenced = true;
    if (scan == nullptr)
        return usage;
    TupleDesc type = CreateTupleDescCopy(((ReturnSetInfo *)fcinfo->resultinfo)->expectedDesc);
    usage->is_referenced = references_column(scan->plan.targetlist, scan, type->natts) ||
                           references_column(scan->plan.qual, scan, type->natts);
    usage->filter = ExecInitQual(get_leading_conditions(scan, type->natts), nullptr);
    if (usage->filter != nullptr) {
        usage->context = CreateStandaloneExprContext();
        usage->context->ecxt_scantuple = MakeSingleTupleTableSlot(type, &TTSOpsVirtual);
    }
    return usage;
}

bool is_last_column_read(const ColumnUsage *usage, const Fields *fields) {
    if (!usage->is_referenced || usage->filter == nullptr)
        return usage->is_referenced;
    TupleTableSlot *slot = ExecClearTuple(usage->context->ecxt_scantuple);
    for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++) {
        slot->tts_isnull[i] = i >= fields->count || fields->nulls[i];
        slot->tts_values[i] = slot->tts_isnull[i] ? 0 : fields->values[i];
    }
    ExecStoreVirtualTuple(slot);
    return ExecQualAndReset(usage->filter, usage->context);
}
