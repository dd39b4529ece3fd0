#include "scan/rewrite/path_targets.h"

#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "core/base/compare.h"
#include "scan/plan.h"
#include "scan/rewrite/outer_joins.h"

/* Sets `inputs` to the paths whose columns `path` passes on. Returns false for an unknown kind. */
static bool get_input_paths(const Path *path, List **inputs) {
    switch (nodeTag(path)) {
    case T_Path:
    case T_IndexPath:
    case T_BitmapHeapPath:
    case T_TidPath:
    case T_TidRangePath:
    case T_SubqueryScanPath:
    case T_ForeignPath:
        return true;
    case T_CustomPath:
        return ((const CustomPath *)path)->custom_paths == NIL;
    case T_NestPath:
    case T_MergePath:
    case T_HashPath:
        *inputs = list_make2(((const JoinPath *)path)->outerjoinpath,
                             ((const JoinPath *)path)->innerjoinpath);
        return true;
    case T_AppendPath:
        *inputs = ((const AppendPath *)path)->subpaths;
        return true;
    case T_MergeAppendPath:
        *inputs = ((const MergeAppendPath *)path)->subpaths;
        return true;
#define UNARY_PATH(Type)                                                                           \
    case T_##Type:                                                                                 \
        *inputs = list_make1(((const Type *)path)->subpath);                                       \
        return true
        UNARY_PATH(ProjectionPath);
        UNARY_PATH(MaterialPath);
        UNARY_PATH(MemoizePath);
        UNARY_PATH(UniquePath);
        UNARY_PATH(GatherPath);
        UNARY_PATH(GatherMergePath);
#undef UNARY_PATH
    case T_SortPath:
    case T_IncrementalSortPath:
        *inputs = list_make1(((const SortPath *)path)->subpath);
        return true;
    default:
        return false;
    }
}

static bool add_path_targets(const List *paths, List **targets) {
    check_stack_depth();
    ListCell *cell;
    foreach (cell, paths) {
        CHECK_FOR_INTERRUPTS();
        const Path *path = lfirst(cell);
        List *inputs = NIL;
        *targets = lappend(*targets, path->pathtarget);
        if (!get_input_paths(path, &inputs) || !add_path_targets(inputs, targets))
            return false;
    }
    return true;
}

static int compare_addresses(const ListCell *left, const ListCell *right) {
    return COMPARE_NUMBERS((uintptr_t)lfirst(left), (uintptr_t)lfirst(right));
}

List *collect_path_targets(PlannerInfo *root) {
    List *relations = list_copy(root->join_rel_list);
    for (int i = 1; i < root->simple_rel_array_size; i++)
        if (root->simple_rel_array[i] != nullptr)
            relations = lappend(relations, root->simple_rel_array[i]);
    List *targets = NIL;
    ListCell *cell;
    foreach (cell, relations) {
        const RelOptInfo *relation = lfirst(cell);
        targets = lappend(targets, relation->reltarget);
        if (!add_path_targets(relation->pathlist, &targets) ||
            !add_path_targets(relation->partial_pathlist, &targets))
            return NIL;
    }
    list_sort(targets, compare_addresses);
    List *distinct_targets = NIL;
    foreach (cell, targets)
        if (distinct_targets == NIL || lfirst(cell) != llast(distinct_targets))
            distinct_targets = lappend(distinct_targets, lfirst(cell));
    return distinct_targets;
}

/* The children of a UNION ALL return expressions, and outer joins mark their columns by level. */
bool can_change_columns(const Query *query, int index) {
    const RangeTblEntry *entry = rt_fetch(index, query->rtable);
    return (entry->rtekind == RTE_RELATION || !entry->inh) &&
           !find_nullability(query, index).is_nullable;
}

List *list_upper_columns(const PlannerInfo *root) {
    Node *expressions = (Node *)list_make2(root->processed_tlist, root->parse->havingQual);
    return list_concat_unique(NIL, pull_var_clause(expressions, PVC_RECURSE_AGGREGATES |
                                                                    PVC_RECURSE_WINDOWFUNCS |
                                                                    PVC_INCLUDE_PLACEHOLDERS));
}

/* Returns `expressions` of the relation `parent` as those of `relation`, itself or a descendant. */
static List *translate_expressions(PlannerInfo *root, List *expressions, RelOptInfo *parent,
                                   RelOptInfo *relation) {
    return relation == parent
               ? expressions
               : (List *)translate_to_child(root, (Node *)expressions, relation, parent);
}

/*
 * In `target`, replaces `column` or its translation to a partition with `replacements`. Duplicates
 * are kept, so that the children of an Append return corresponding columns.
 */
static void replace_column(PlannerInfo *root, PathTarget *target, Var *column, List *replacements) {
    RelOptInfo *parent = find_base_rel(root, column->varno);
    PathTarget *result = create_empty_pathtarget();
    bool has_changed = false;
    for (int i = 0; i < list_length(target->exprs); i++) {
        Node *expression = list_nth(target->exprs, i);
        const Var *variable = get_row_variable(expression);
        RelOptInfo *relation = variable != nullptr && variable->varno > 0
                                   ? root->simple_rel_array[variable->varno]
                                   : nullptr;
        if (relation == nullptr ||
            (relation != parent && !bms_equal(relation->top_parent_relids, parent->relids)) ||
            !list_member(translate_expressions(root, list_make1(column), parent, relation),
                         expression)) {
            add_column_to_pathtarget(result, (Expr *)expression,
                                     get_pathtarget_sortgroupref(target, i));
            continue;
        }
        has_changed = true;
        ListCell *cell;
        foreach (cell, translate_expressions(root, replacements, parent, relation))
            add_column_to_pathtarget(result, lfirst(cell), 0);
    }
    if (has_changed)
        *target = *set_pathtarget_cost_width(root, result);
}

/* Returns whether a join or a lateral reference reads `column`. Index 0 is the target list. */
static bool is_read_by_join(PlannerInfo *root, const Var *column) {
    const RelOptInfo *relation = find_base_rel(root, column->varno);
    return bms_next_member(relation->attr_needed[column->varattno - relation->min_attr], 0) >= 0;
}

void update_path_targets(PlannerInfo *root, List *targets, List *previous_columns) {
    List *columns = list_upper_columns(root);
    List *added_columns = list_difference(columns, previous_columns);
    ListCell *cell;
    foreach (cell, previous_columns) {
        Var *column = lfirst(cell);
        if (!IsA(column, Var) || !can_change_columns(root->parse, column->varno))
            continue;
        List *replacements = NIL;
        for (int i = 0; i < list_length(added_columns) && column->varattno == 0; i++)
            if (list_nth_node(Var, added_columns, i)->varno == column->varno)
                replacements = lappend(replacements, list_nth(added_columns, i));
        if (list_member(columns, column) || is_read_by_join(root, column)) {
            if (replacements == NIL)
                continue;
            replacements = lcons(column, replacements);
        }
        for (int i = 0; i < list_length(targets); i++) {
            CHECK_FOR_INTERRUPTS();
            replace_column(root, list_nth(targets, i), column, replacements);
        }
    }
}
