#include "pg/rows/argument_precision.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "core/base/host.h"
#include "pg/support/widening.h"

/* The precision of each element of one argument if they are known, and of the whole argument. */
typedef struct ElementPrecision {
    List *elements;
    Precision all;
} ElementPrecision;

struct ArgumentPrecision {
    ElementPrecision y;
    ElementPrecision x;
};

static bool is_real_type(Oid type) {
    Oid element = get_base_element_type(type);
    return getBaseType(OidIsValid(element) ? element : type) == FLOAT4OID;
}

static List *get_operands(Node *node, Oid *function) {
    if (IsA(node, FuncExpr)) {
        *function = ((FuncExpr *)node)->funcid;
        return ((FuncExpr *)node)->args;
    }
    *function = IsA(node, OpExpr) ? get_opcode(((OpExpr *)node)->opno) : InvalidOid;
    return IsA(node, OpExpr) ? ((OpExpr *)node)->args : NIL;
}

/* Propagates through operations that preserve a relative error. A sum with a float8 does not. */
static Precision infer_precision(Node *node) {
    check_stack_depth();
    if (is_real_type(exprType(node)))
        return PRECISION_FLOAT4;
    if (IsA(node, RelabelType))
        return infer_precision((Node *)((RelabelType *)node)->arg);
    if (IsA(node, ArrayCoerceExpr))
        return infer_precision((Node *)((ArrayCoerceExpr *)node)->arg);
    if (IsA(node, CoalesceExpr))
        return infer_precision(linitial(((CoalesceExpr *)node)->args));

    Oid function;
    List *operands = get_operands(node, &function);
    Precision result = PRECISION_FLOAT4;
    switch (function) {
    case F_LN_FLOAT8:
    case F_LOG_FLOAT8:
    case F_LOG10_FLOAT8:
        result = PRECISION_LOG_FLOAT4;
        [[fallthrough]];
    case F_FLOAT8_FLOAT4:
    case F_FLOAT8UM:
    case F_ABS_FLOAT8:
    case F_SQRT_FLOAT8:
    case F_EXP_FLOAT8:
    case F_FLOAT8MUL:
    case F_FLOAT8DIV:
    case F_FLOAT48MUL:
    case F_FLOAT48DIV:
    case F_FLOAT84MUL:
    case F_FLOAT84DIV:
        for (int i = 0; i < list_length(operands); i++)
            if (infer_precision(list_nth(operands, i)) != PRECISION_FLOAT8)
                return result;
        return PRECISION_FLOAT8;
    default:
        return PRECISION_FLOAT8;
    }
}

/* The precision of each element of `array` as a list of integers, or NIL if they are not known. */
static List *list_element_precision(Node *array) {
    check_stack_depth();
    if (IsA(array, ArrayCoerceExpr))
        return list_element_precision((Node *)((ArrayCoerceExpr *)array)->arg);
    if (!type_is_array(exprType(array)))
        return list_make1_int(infer_precision(array));

    Oid function;
    List *parts = get_operands(array, &function);
    if (IsA(array, ArrayExpr))
        parts = ((ArrayExpr *)array)->elements;
    else if (!is_concatenation(function) && !is_array_constructor(function))
        return NIL;
    List *precision = NIL;
    for (int i = 0; i < list_length(parts); i++) {
        List *part = list_element_precision(list_nth(parts, i));
        if (part == NIL)
            return NIL;
        precision = list_concat(precision, part);
    }
    return precision;
}

static ElementPrecision describe_argument(Node *argument) {
    ElementPrecision precision = {list_element_precision(argument), infer_precision(argument)};
    for (int i = 0; i < list_length(precision.elements); i++)
        precision.all =
            get_coarser_precision(precision.all, (Precision)list_nth_int(precision.elements, i));
    return precision;
}

ArgumentPrecision *argument_precision_create(List *arguments) {
    if (list_length(arguments) < 2)
        return nullptr;
    ArgumentPrecision precision = {.y = describe_argument(linitial(arguments)),
                                   .x = describe_argument(lsecond(arguments))};
    if (precision.y.all == PRECISION_FLOAT8 && precision.x.all == PRECISION_FLOAT8)
        return nullptr;
    return memcpy(palloc(sizeof precision), &precision, sizeof precision);
}

static void fill_precision(const ElementPrecision *argument, int count, Precision *out) {
    for (int i = 0; i < count; i++)
        out[i] = list_length(argument->elements) == count
                     ? (Precision)list_nth_int(argument->elements, i)
                     : argument->all;
}

StatsDescriptor argument_precision_apply(const ArgumentPrecision *precision,
                                         StatsDescriptor descriptor) {
    Precision *columns = NEW(Precision, descriptor.column_count);
    fill_precision(&precision->y, descriptor.response_count, columns + RESPONSE_COLUMN);
    fill_precision(&precision->x, descriptor_get_predictor_count(descriptor),
                   columns + RESPONSE_COLUMN + descriptor.response_count);
    descriptor = descriptor_set_precision(descriptor, columns, descriptor.column_count);
    pfree(columns);
    return descriptor;
}
