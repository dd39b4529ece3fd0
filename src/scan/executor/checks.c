#include "scan/executor/checks.h"

#include "access/htup_details.h"
#include "access/tupconvert.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/execExpr.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "scan/plan.h"

void check_scan_columns(const CustomScanState *node) {
    TupleTableSlot *table_slot =
        MakeSingleTupleTableSlot(RelationGetDescr(node->ss.ss_currentRelation), &TTSOpsVirtual);
    ExprContext context = {.type = T_ExprContext, .ecxt_scantuple = table_slot};
    ListCell *cell;
    foreach (cell, ((const CustomScan *)node->ss.ps.plan)->custom_scan_tlist) {
        Expr *column = lfirst_node(TargetEntry, cell)->expr;
        if (IsA(column, Var))
            CheckExprStillValid(ExecInitExpr(column, nullptr), &context);
    }
    ExecDropSingleTupleTableSlot(table_slot);
}

/* As in ExecInitAgg, it is the aggregate's owner who needs the privilege. */
static void check_support_function(const Aggref *aggregate, Oid function) {
    Oid owner =
        GetSysCacheOid1(PROCOID, Anum_pg_proc_proowner, ObjectIdGetDatum(aggregate->aggfnoid));
    AclResult result = check_function_acl(function, owner, ACL_EXECUTE);
    if (result != ACLCHECK_OK)
        aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
    InvokeFunctionExecuteHook(function);
}

void check_aggregate_call(const Aggref *aggregate, List *arguments) {
    check_support_function(aggregate, get_transition_function(aggregate));
    if (aggregate->aggtranstype == INTERNALOID) {
        Oid serialize = get_serialization_function(aggregate);
        if (serialize == InvalidOid)
            elog(ERROR, "aggregate %u has no serialization function", aggregate->aggfnoid);
        check_support_function(aggregate, serialize);
    }

    /* Initialization makes the checks. Without a parent node, it generates no JIT code. */
    ExecInitExprList(arguments, nullptr);
}

void check_row_conversions(const Node *row) {
    if (!IsA(row, ConvertRowtypeExpr))
        return;
    const Node *input = (const Node *)((const ConvertRowtypeExpr *)row)->arg;
    check_row_conversions(input);
    convert_tuples_by_name(lookup_rowtype_tupdesc_copy(exprType(input), -1),
                           lookup_rowtype_tupdesc_copy(exprType(row), -1));
}

void check_field_type(const FormData_pg_attribute *field, Oid source_type) {
    if (source_type != field->atttypid)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" has type %s instead of type %s", NameStr(field->attname),
                       format_type_extended(source_type, -1, FORMAT_TYPE_ALLOW_INVALID),
                       format_type_be(field->atttypid)),
                errdetail("The row type was altered after the query started."));
}
