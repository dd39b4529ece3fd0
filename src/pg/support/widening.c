#include "pg/support/widening.h"

#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

bool is_linreg_function(Oid function) {
    Oid extension = getExtensionOfObject(ProcedureRelationId, function);
    return OidIsValid(extension) && extension == get_extension_oid("linreg", true);
}

static bool is_lossy_cast_to_real(const Node *node) {
    if (!IsA(node, FuncExpr))
        return false;
    Oid function = ((const FuncExpr *)node)->funcid;
    return function == F_FLOAT4_INT4 || function == F_FLOAT4_INT8 || function == F_FLOAT4_NUMERIC;
}

/* Returns whether `node` is an implicit, lossy cast to real or real[]. */
static bool is_narrowing_cast(const Node *node) {
    if (is_lossy_cast_to_real(node))
        return ((const FuncExpr *)node)->funcformat == COERCE_IMPLICIT_CAST;
    const ArrayCoerceExpr *cast = (const ArrayCoerceExpr *)node;
    return IsA(node, ArrayCoerceExpr) && cast->coerceformat == COERCE_IMPLICIT_CAST &&
           is_lossy_cast_to_real((const Node *)cast->elemexpr);
}

/* Casts to float8 or float8[]. The cast is explicit, because postgres_fdw omits implicit ones. */
static Node *cast_to_float8(Node *node) {
    Oid type = exprType(node);
    Oid target = OidIsValid(get_base_element_type(type)) ? FLOAT8ARRAYOID : FLOAT8OID;
    if (type == target)
        return node;
    Node *cast = coerce_to_target_type(nullptr, node, type, target, -1, COERCION_EXPLICIT,
                                       COERCE_EXPLICIT_CAST, -1);
    if (cast == nullptr)
        elog(ERROR, "cannot cast type %u to type %u", type, target);
    return cast;
}

bool is_concatenation(Oid function) {
    return function == F_ARRAY_CAT || function == F_ARRAY_APPEND || function == F_ARRAY_PREPEND;
}

bool is_array_constructor(Oid function) {
    return function >= FirstNormalObjectId && get_func_variadictype(function) == ANYOID &&
           is_linreg_function(function);
}

#define SHALLOW_COPY(Type, node) ((Type *)memcpy(palloc(sizeof(Type)), node, sizeof(Type)))

static Node *widen_expression(Node *node, bool *changed);

static List *widen_list(const List *expressions, bool *changed) {
    List *widened = NIL;
    ListCell *cell;
    foreach (cell, expressions)
        widened = lappend(widened, widen_expression(lfirst(cell), changed));
    return widened;
}

static Node *widen_case(const CaseExpr *original, bool *changed) {
    CaseExpr *widened = SHALLOW_COPY(CaseExpr, original);
    widened->casetype = FLOAT8ARRAYOID;
    widened->args = NIL;
    ListCell *cell;
    foreach (cell, original->args) {
        CaseWhen *branch = SHALLOW_COPY(CaseWhen, lfirst(cell));
        branch->result = (Expr *)widen_expression((Node *)branch->result, changed);
        widened->args = lappend(widened->args, branch);
    }
    widened->defresult = (Expr *)widen_expression((Node *)original->defresult, changed);
    return (Node *)widened;
}

/* `node` is a real[] or float8[]. Returns null unless it builds its array from subexpressions. */
static Node *widen_array(Node *node, bool *changed) {
    if (IsA(node, ArrayCoerceExpr) && exprType(node) == FLOAT8ARRAYOID) {
        Node *operand = (Node *)((ArrayCoerceExpr *)node)->arg;
        return exprType(operand) == FLOAT4ARRAYOID ? widen_expression(operand, changed) : nullptr;
    }
    if (IsA(node, ArrayExpr)) {
        ArrayExpr *array = SHALLOW_COPY(ArrayExpr, node);
        array->array_typeid = FLOAT8ARRAYOID;
        array->element_typeid = FLOAT8OID;
        array->elements = widen_list(array->elements, changed);
        return (Node *)array;
    }
    if (IsA(node, OpExpr) && is_concatenation(get_opcode(((OpExpr *)node)->opno))) {
        OpExpr *call = SHALLOW_COPY(OpExpr, node);
        call->opresulttype = FLOAT8ARRAYOID;
        call->args = widen_list(call->args, changed);
        return (Node *)call;
    }
    if (IsA(node, FuncExpr) && (is_concatenation(((FuncExpr *)node)->funcid) ||
                                (((FuncExpr *)node)->funcformat == COERCE_EXPLICIT_CALL &&
                                 is_array_constructor(((FuncExpr *)node)->funcid)))) {
        FuncExpr *call = SHALLOW_COPY(FuncExpr, node);
        call->funcresulttype = FLOAT8ARRAYOID;
        call->args = widen_list(call->args, changed);
        return (Node *)call;
    }
    if (IsA(node, CoalesceExpr)) {
        CoalesceExpr *coalesce = SHALLOW_COPY(CoalesceExpr, node);
        coalesce->coalescetype = FLOAT8ARRAYOID;
        coalesce->args = widen_list(coalesce->args, changed);
        return (Node *)coalesce;
    }
    if (IsA(node, SubscriptingRef) && ((SubscriptingRef *)node)->refassgnexpr == nullptr &&
        ((SubscriptingRef *)node)->refcontainertype == exprType(node)) {
        SubscriptingRef *slice = SHALLOW_COPY(SubscriptingRef, node);
        slice->refcontainertype = slice->refrestype = FLOAT8ARRAYOID;
        slice->refelemtype = FLOAT8OID;
        slice->refexpr = (Expr *)widen_expression((Node *)slice->refexpr, changed);
        return (Node *)slice;
    }
    return IsA(node, CaseExpr) ? widen_case((CaseExpr *)node, changed) : nullptr;
}

/* Returns `node` as a float8 or float8[], and sets `*changed` if that removed a narrowing cast. */
static Node *widen_expression(Node *node, bool *changed) {
    check_stack_depth();
    if (is_narrowing_cast(node)) {
        *changed = true;
        return cast_to_float8(IsA(node, FuncExpr) ? linitial(((FuncExpr *)node)->args)
                                                  : (Node *)((ArrayCoerceExpr *)node)->arg);
    }
    Node *widened = nullptr;
    if (exprType(node) == FLOAT4ARRAYOID || exprType(node) == FLOAT8ARRAYOID)
        widened = widen_array(node, changed);
    return cast_to_float8(widened != nullptr ? widened : node);
}

Node *widen_argument(Node *argument) {
    if (exprType(argument) != FLOAT8ARRAYOID)
        return argument;
    bool changed = false;
    Node *widened = widen_expression(argument, &changed);
    return changed ? widened : argument;
}
