#include "scan/rewrite/outer_joins.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

/* Returns a column of entry `index` that is not NULL wherever `condition` is true, if any. */
static AttrNumber find_strict_column(Node *condition, int index) {
    check_stack_depth();
    if (condition == nullptr)
        return InvalidAttrNumber;
    ListCell *cell;
    if (is_andclause(condition)) {
        foreach (cell, ((BoolExpr *)condition)->args) {
            AttrNumber column = find_strict_column(lfirst(cell), index);
            if (column != InvalidAttrNumber)
                return column;
        }
    } else if (is_opclause(condition) && !contain_nonstrict_functions(condition)) {
        foreach (cell, ((OpExpr *)condition)->args) {
            const Var *operand = (Var *)strip_implicit_coercions(lfirst(cell));
            if (IsA(operand, Var) && operand->varno == index && operand->varlevelsup == 0 &&
                operand->varattno > 0)
                return operand->varattno;
        }
    }
    return InvalidAttrNumber;
}

/* Returns whether the join tree `node` contains entry `index`, and updates `result` if so. */
static bool search_join_tree(const Node *node, int index, Nullability *result) {
    check_stack_depth();
    if (IsA(node, RangeTblRef))
        return ((const RangeTblRef *)node)->rtindex == index;
    if (IsA(node, FromExpr)) {
        ListCell *cell;
        foreach (cell, ((const FromExpr *)node)->fromlist)
            if (search_join_tree(lfirst(cell), index, result))
                return true;
        return false;
    }
    const JoinExpr *join = (const JoinExpr *)node;
    if (join->rtindex == index)
        return true;
    bool is_left = search_join_tree(join->larg, index, result);
    if (!is_left && !search_join_tree(join->rarg, index, result))
        return false;
    bool is_preserved = join->jointype == JOIN_FULL ||
                        (is_left ? join->jointype != JOIN_RIGHT : join->jointype == JOIN_RIGHT);
    if (join->jointype == JOIN_FULL || (IS_OUTER_JOIN(join->jointype) && !is_preserved))
        result->is_nullable = true;
    /* A row that the join does not preserve is in the result only if it met the condition. */
    if (!is_preserved && result->key == InvalidAttrNumber)
        result->key = find_strict_column(join->quals, index);
    return true;
}

Nullability find_nullability(const Query *query, int index) {
    Nullability result = {};
    search_join_tree((const Node *)query->jointree, index, &result);
    return result;
}

Node *make_nullable_row(Node *key, Node *row) {
    NullTest *test = makeNode(NullTest);
    test->arg = (Expr *)key;
    test->nulltesttype = IS_NOT_NULL;
    test->location = -1;
    CaseWhen *branch = makeNode(CaseWhen);
    branch->expr = (Expr *)test;
    branch->result = (Expr *)row;
    branch->location = -1;
    CaseExpr *result = makeNode(CaseExpr);
    result->casetype = RECORDOID;
    result->args = list_make1(branch);
    result->defresult = (Expr *)makeNullConst(RECORDOID, -1, InvalidOid);
    result->location = -1;
    return (Node *)result;
}
