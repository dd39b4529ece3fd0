#include "scan/rewrite/row_argument.h"

#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "scan/rewrite/outer_joins.h"
#include "scan/rewrite/path_targets.h"
#include "scan/rewrite/preload.h"
#include "scan/rewrite/pruning.h"
#include "scan/rewrite/rows.h"
#include "scan/rewrite/time_zone.h"

bool is_column_pruning_enabled = true;

/* Returns the replacement of the named `row` of `call`, or null if it needs none. */
static RowExpr *rewrite_named_row(const RowCall *call, RowExpr *row, bool may_prune,
                                  const RowRewrite *rewrite) {
    RowExpr *pruned = may_prune && is_column_pruning_enabled
                          ? prune_row(row, call, rewrite->parameters)
                          : nullptr;
    if (pruned != nullptr)
        row = pruned;
    if (rewrite->is_distributed) {
        if (pin_time_zone(call, row, rewrite->parameters) == TIME_ZONE_PINNED &&
            rewrite->is_planned)
            raise_time_zone_needs_preload();
        return make_labeled_row(row, get_func_namespace(call->function));
    }
    return rewrite->has_foreign_table && is_column_pruning_enabled ? row : pruned;
}

/* Above the grouping, a query that groups by a whole row has that row but not its columns. */
static bool is_grouping_key(const Var *whole_row, const Query *query) {
    ListCell *cell;
    foreach (cell, get_sortgrouplist_exprs(query->groupClause, query->targetList)) {
        const Var *key = lfirst(cell);
        if (is_whole_row(lfirst(cell)) && key->varno == whole_row->varno)
            return true;
    }
    return false;
}

static Node *find_column(const RowExpr *row, AttrNumber number) {
    ListCell *cell;
    foreach (cell, row->args)
        if (IsA(lfirst(cell), Var) && ((Var *)lfirst(cell))->varattno == number)
            return copyObjectImpl(lfirst(cell));
    return nullptr;
}

static Node *rewrite_whole_row(const RowCall *call, Var *whole_row, const RowRewrite *rewrite) {
    const Query *query = list_nth(rewrite->queries, (int)whole_row->varlevelsup);
    if (rewrite->is_planned &&
        (rewrite->has_fixed_targets || !can_change_columns(query, whole_row->varno)))
        return nullptr;
    /* Only Citus's wrapper of aggregates rejects a shard's own row, which has the right names. */
    if (call->formula == nullptr && !IsA(call->node, Aggref) &&
        rt_fetch(whole_row->varno, query->rtable)->rtekind == RTE_RELATION)
        return nullptr;
    if (is_grouping_key(whole_row, query))
        return nullptr;

    RowExpr *columns = expand_whole_row(whole_row, query);
    Node *row = (Node *)rewrite_named_row(call, columns, true, rewrite);
    Nullability nullability = find_nullability(query, whole_row->varno);
    if (row == nullptr || !nullability.is_nullable)
        return row;
    Node *key = find_column(columns, nullability.key);
    if (key == nullptr && rewrite->is_distributed)
        key = (Node *)whole_row;
    return key != nullptr ? make_nullable_row(key, row) : nullptr;
}

static Node *rewrite_row(const RowCall *call, const RowRewrite *rewrite) {
    Node *row = *call->row;
    if (is_whole_row(row))
        return rewrite_whole_row(call, (Var *)row, rewrite);
    RowExpr *restored = restore_named_row(row);
    if (restored != nullptr)
        return rewrite->is_distributed || rewrite->is_planned ? nullptr : (Node *)restored;
    if (!IsA(row, RowExpr))
        return nullptr;
    /* The planner's row of a flattened subquery or join. An explicit ROW(…) is not pruned. */
    bool is_implicit = ((RowExpr *)row)->row_format == COERCE_IMPLICIT_CAST;
    return (Node *)rewrite_named_row(call, convert_to_named_row((RowExpr *)row), is_implicit,
                                     rewrite);
}

void rewrite_row_argument(const RowCall *call, const RowRewrite *rewrite) {
    Node *row = rewrite_row(call, rewrite);
    if (row != nullptr)
        *call->row = row;
}
