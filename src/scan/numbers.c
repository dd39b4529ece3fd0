#include "scan/numbers.h"

#include "utils/fmgroids.h"

Node *strip_relabel(Node *expression) {
    while (IsA(expression, RelabelType))
        expression = (Node *)((RelabelType *)expression)->arg;
    return expression;
}

static bool is_cast_to_float8(Oid function) {
    return function == F_FLOAT8_FLOAT4 || function == F_FLOAT8_INT2 || function == F_FLOAT8_INT4 ||
           function == F_FLOAT8_INT8 || function == F_FLOAT8_NUMERIC;
}

/* These casts are exact, so removing them does not change the final float8. */
static bool is_exact_widening_cast(Oid function) {
    return function == F_INT4_INT2 || function == F_INT8_INT2 || function == F_INT8_INT4 ||
           function == F_NUMERIC_INT2 || function == F_NUMERIC_INT4 || function == F_NUMERIC_INT8;
}

Node *strip_float8_casts(Node *expression) {
    const FuncExpr *call = (FuncExpr *)strip_relabel(expression);
    if (IsA(call, FuncExpr) &&
        (is_cast_to_float8(call->funcid) || is_exact_widening_cast(call->funcid)))
        return strip_float8_casts(linitial(call->args));
    return expression;
}

static bool casts_elements_to_float8(const ArrayCoerceExpr *coercion) {
    const FuncExpr *cast = (FuncExpr *)coercion->elemexpr;
    return IsA(cast, FuncExpr) && is_cast_to_float8(cast->funcid) &&
           IsA(linitial(cast->args), CaseTestExpr);
}

List *get_array_elements(Node *array) {
    if (IsA(array, ArrayCoerceExpr) && casts_elements_to_float8((ArrayCoerceExpr *)array))
        array = (Node *)((ArrayCoerceExpr *)array)->arg;
    const ArrayExpr *constructor = (ArrayExpr *)array;
    return IsA(constructor, ArrayExpr) && !constructor->multidims ? constructor->elements : NIL;
}

List *list_removed_casts(Node *array) {
    List *casts = NIL;
    if (IsA(array, ArrayCoerceExpr))
        casts = list_make1_oid(castNode(FuncExpr, ((ArrayCoerceExpr *)array)->elemexpr)->funcid);
    ListCell *cell;
    foreach (cell, get_array_elements(array)) {
        Node *element = lfirst(cell);
        for (const Node *number = strip_float8_casts(element); element != number;) {
            const FuncExpr *cast = castNode(FuncExpr, strip_relabel(element));
            casts = list_append_unique_oid(casts, cast->funcid);
            element = linitial(cast->args);
        }
    }
    return casts;
}
