#include "scan/rewrite/foreign.h"

#include "foreign/fdwapi.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "scan/rewrite/function_lookup.h"
#include "scan/rewrite/row_argument.h"
#include "scan/rewrite/rows.h"
#include "scan/rewrite/time_zone.h"

static bool can_send_aggregates(const RelOptInfo *table) {
    return table->fdwroutine != nullptr && table->fdwroutine->GetForeignUpperPaths != nullptr;
}

ForeignTables find_foreign_tables(const PlannerInfo *root) {
    bool has_foreign = false;
    bool has_local = false;
    for (int i = 1; i < root->simple_rel_array_size; i++) {
        const RelOptInfo *table = root->simple_rel_array[i];
        if (table == nullptr || root->simple_rte_array[i]->inh)
            continue;
        has_foreign |= can_send_aggregates(table);
        has_local |= !can_send_aggregates(table);
    }
    if (!has_foreign)
        return FOREIGN_TABLES_NONE;
    return has_local ? FOREIGN_TABLES_SOME : FOREIGN_TABLES_ALL;
}

/* A remote column can differ from its declared type, as an integer that is declared as text does.
 */
static void cast_to_declared_types(FuncExpr *constructor) {
    ListCell *cell;
    foreach (cell, constructor->args) {
        Var *column = lfirst(cell);
        if (IsA(column, Var))
            lfirst(cell) = makeRelabelType((Expr *)column, column->vartype, column->vartypmod,
                                           column->varcollid, COERCE_EXPLICIT_CAST);
    }
}

void make_call_shippable(const RowCall *call) {
    if (!is_column_pruning_enabled || !IsA(*call->row, RowExpr))
        return;
    const RowExpr *row = (RowExpr *)*call->row;
    FuncExpr *constructor = make_row_constructor(row, get_func_namespace(call->function));
    if (constructor == nullptr || pin_time_zone(call, row, nullptr) == TIME_ZONE_UNKNOWN)
        return;
    cast_to_declared_types(constructor);
    *call->row = (Node *)constructor;
    /* postgres_fdw sends no call that has a constant's collation, and linreg does not use it. */
    castNode(Aggref, call->node)->inputcollid = InvalidOid;
}

/* postgres_fdw sends no partial aggregate. Returns a whole one with the same result, or null. */
static Aggref *make_state_call(const Aggref *partial) {
    Aggref *call = copyObjectImpl(partial);
    call->aggfnoid = find_state_aggregate(partial->aggfnoid);
    call->aggsplit = AGGSPLIT_SIMPLE;
    RowCall row_call;
    if (find_row_call((Node *)call, &row_call))
        make_call_shippable(&row_call);
    return OidIsValid(call->aggfnoid) ? call : nullptr;
}

/* The wrapper sends the query's GROUP BY, so the target must have its keys and no other column. */
static PathTarget *make_remote_target(const PlannerInfo *root, PathTarget *partial_target) {
    PathTarget *target = copy_pathtarget(partial_target);
    int key_count = 0;
    ListCell *cell;
    foreach (cell, target->exprs) {
        if (get_pathtarget_sortgroupref(target, foreach_current_index(cell)) != 0) {
            key_count++;
            continue;
        }
        lfirst(cell) = IsA(lfirst(cell), Aggref) ? make_state_call(lfirst(cell)) : nullptr;
        if (lfirst(cell) == nullptr)
            return nullptr;
    }
    return key_count == list_length(root->parse->groupClause) ? target : nullptr;
}

Path *create_remote_partial_path(PlannerInfo *root, RelOptInfo *child, PathTarget *partial_target) {
    PathTarget *target =
        can_send_aggregates(child) ? make_remote_target(root, partial_target) : nullptr;
    if (target == nullptr)
        return nullptr;
    /* The relation that PostgreSQL builds for a partitionwise aggregate; see make_grouping_rel. */
    RelOptInfo *grouped = makeNode(RelOptInfo);
    grouped->reloptkind = RELOPT_OTHER_UPPER_REL;
    grouped->relids = child->relids;
    grouped->reltarget = target;
    grouped->serverid = child->serverid;
    grouped->userid = child->userid;
    grouped->useridiscurrent = child->useridiscurrent;
    grouped->fdwroutine = child->fdwroutine;
    GroupPathExtraData extra = {.patype = PARTITIONWISE_AGGREGATE_FULL};
    child->fdwroutine->GetForeignUpperPaths(root, UPPERREL_GROUP_AGG, child, grouped, &extra);
    return grouped->pathlist != NIL ? linitial(grouped->pathlist) : nullptr;
}
