#include "scan/planner/partial_target.h"

#include "access/table.h"
#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "scan/consumer_calls.h"
#include "scan/plan.h"

PathTarget *create_partial_target(PlannerInfo *root, const PathTarget *grouped_target,
                                  Node *having) {
    PathTarget *target = create_empty_pathtarget();
    List *outputs = (List *)remove_grouping_marks(root, (Node *)grouped_target->exprs);
    List *other_expressions =
        having != nullptr ? list_make1(remove_grouping_marks(root, having)) : NIL;
    for (int i = 0; i < list_length(outputs); i++) {
        Index reference = get_pathtarget_sortgroupref(grouped_target, i);
        if (reference != 0 && get_sortgroupref_clause_noerr(reference, get_group_clauses(root)))
            add_column_to_pathtarget(target, list_nth(outputs, i), reference);
        else
            other_expressions = lappend(other_expressions, list_nth(outputs, i));
    }

    bool has_consumer = false;
    ListCell *cell;
    foreach (cell, pull_var_clause((Node *)other_expressions, PVC_INCLUDE_AGGREGATES |
                                                                  PVC_RECURSE_WINDOWFUNCS |
                                                                  PVC_INCLUDE_PLACEHOLDERS)) {
        if (IsA(lfirst(cell), GroupingFunc))
            continue;
        Node *expression = copyObject(lfirst(cell));
        if (IsA(expression, Aggref)) {
            has_consumer |= find_aggregate_consumer((Aggref *)expression) != nullptr;
            mark_partial_aggref((Aggref *)expression, AGGSPLIT_INITIAL_SERIAL);
        } else if (!IsA(expression, Var)) {
            return nullptr;
        }
        add_new_column_to_pathtarget(target, (Expr *)expression);
    }
    return has_consumer ? set_pathtarget_cost_width(root, target) : nullptr;
}

List *get_target_keys(const PlannerInfo *root, const PathTarget *target) {
    List *entries = make_tlist_from_pathtarget((PathTarget *)target);
    return get_sortgrouplist_exprs(get_group_clauses(root), entries);
}

List *get_target_aggregates(const PathTarget *target) {
    List *aggregates = NIL;
    ListCell *cell;
    foreach (cell, target->exprs)
        if (IsA(lfirst(cell), Aggref))
            aggregates = lappend(aggregates, lfirst(cell));
    return aggregates;
}

List *get_aggregate_inputs(const Aggref *aggregate) {
    return lcons(aggregate->aggfilter, get_tlist_exprs(aggregate->args, false));
}

static bool is_heap_table(PlannerInfo *root, const RelOptInfo *table) {
    if (table->rtekind != RTE_RELATION || !bms_is_empty(table->lateral_relids))
        return false;
    Relation relation = table_open(planner_rt_fetch(table->relid, root)->relid, NoLock);
    bool is_heap = relation->rd_rel->relam == HEAP_TABLE_AM_OID;
    table_close(relation, NoLock);
    return is_heap;
}

/* The fused scan provides neither whole-row references nor system columns to expressions. */
static bool uses_plain_columns(List *expressions) {
    ListCell *cell;
    foreach (cell, pull_var_clause((Node *)expressions, PVC_INCLUDE_PLACEHOLDERS))
        if (!IsA(lfirst(cell), Var) || lfirst_node(Var, cell)->varattno <= 0)
            return false;
    return true;
}

/* Omits the row argument of a constant formula, whose columns are read from the heap tuple. */
static List *get_evaluated_inputs(const Aggref *aggregate) {
    List *inputs = get_aggregate_inputs(aggregate);
    bool omits_row = find_aggregate_consumer(aggregate) != nullptr &&
                     can_bind_formula_once(aggregate) && !IsA(lthird(inputs), RowExpr);
    return omits_row ? list_delete_nth_cell(inputs, 2) : inputs;
}

bool can_fuse_scan(PlannerInfo *root, const RelOptInfo *table, const PathTarget *target) {
    List *evaluated = NIL;
    ListCell *cell;
    foreach (cell, target->exprs) {
        Node *output = lfirst(cell);
        evaluated = IsA(output, Aggref)
                        ? list_concat(evaluated, get_evaluated_inputs((Aggref *)output))
                        : lappend(evaluated, output);
    }
    /* Keys are computed again for each group, and a formula's unused columns not at all. */
    if (contain_volatile_functions((Node *)evaluated) || contain_subplans((Node *)evaluated))
        return false;
    return is_heap_table(root, table) && uses_plain_columns(evaluated) &&
           uses_plain_columns(extract_actual_clauses(table->baserestrictinfo, false));
}
