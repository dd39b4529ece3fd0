#include "scan/rewrite/row_call.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/primnodes.h"
#include "utils/lsyscache.h"

#include "pg/support/widening.h"

Node **get_argument_slot(ListCell *cell) {
    Node *argument = lfirst(cell);
    if (IsA(argument, TargetEntry))
        return (Node **)&((TargetEntry *)argument)->expr;
    if (IsA(argument, NamedArgExpr))
        return (Node **)&((NamedArgExpr *)argument)->arg;
    return (Node **)&lfirst(cell);
}

CallParts get_call_parts(Node *node) {
    if (IsA(node, Aggref))
        return (CallParts){((Aggref *)node)->aggfnoid, ((Aggref *)node)->args};
    if (IsA(node, WindowFunc))
        return (CallParts){((WindowFunc *)node)->winfnoid, ((WindowFunc *)node)->args};
    if (IsA(node, FuncExpr))
        return (CallParts){((FuncExpr *)node)->funcid, ((FuncExpr *)node)->args};
    return (CallParts){};
}

bool find_row_call(Node *node, RowCall *call) {
    CallParts parts = get_call_parts(node);
    *call = (RowCall){.node = node, .function = parts.function};
    if (call->function < FirstNormalObjectId)
        return false;
    Oid *types;
    int type_count;
    get_func_signature(call->function, &types, &type_count);

    ListCell *cell;
    foreach (cell, parts.arguments) {
        const Node *argument = lfirst(cell);
        int position = IsA(argument, NamedArgExpr) ? ((const NamedArgExpr *)argument)->argnumber
                                                   : foreach_current_index(cell);
        Oid type = position < type_count ? types[position] : InvalidOid;
        if (type == RECORDOID &&
            !(IsA(argument, TargetEntry) && ((const TargetEntry *)argument)->ressortgroupref != 0))
            call->row = get_argument_slot(cell);
        else if (type == TEXTOID && position == 0)
            call->formula = get_argument_slot(cell);
        else if (type == TEXTOID || type == JSONBOID)
            call->options = lappend(call->options, *get_argument_slot(cell));
    }
    return call->row != nullptr && is_linreg_function(call->function);
}
