/*
 * The interface between the fused scan's planner and executor.
 *
 * The node's scan tuple, `custom_scan_tlist`, is every column that any expression uses, then the
 * partial aggregates. `custom_exprs` is the grouping keys, then a list for each aggregate: its
 * FILTER or null, then its arguments. The executor sets only the columns that it needs.
 * `custom_private` has the elements of PrivateIndex.
 */
#pragma once

#include "pg/support/pg.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "utils/syscache.h"

typedef enum PrivateIndex {
    PRIVATE_GROUP_CLAUSES, /* the SortGroupClause of each key: the order of the emitted groups */
    /* A Boolean: whether the parent is a Finalize Aggregate that finishes each group in turn. */
    PRIVATE_IS_FINALIZED_DIRECTLY,
} PrivateIndex;

extern const CustomScanMethods fused_scan_methods;
extern const CustomScanMethods grouping_sets_methods;

/* Returns the OID of the transition function of `aggregate`. */
static inline Oid get_transition_function(const Aggref *aggregate) {
    return GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn,
                           ObjectIdGetDatum(aggregate->aggfnoid));
}

/* Returns the OID of the serialization function of `aggregate`, or InvalidOid. */
static inline Oid get_serialization_function(const Aggref *aggregate) {
    return GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggserialfn,
                           ObjectIdGetDatum(aggregate->aggfnoid));
}

/* Returns the variable that `argument` is, ignoring row type conversions, or null. */
static inline Var *get_row_variable(Node *argument) {
    while (IsA(argument, ConvertRowtypeExpr))
        argument = (Node *)((ConvertRowtypeExpr *)argument)->arg;
    return IsA(argument, Var) ? (Var *)argument : nullptr;
}

/* Returns the type modifier that the executor would give the row `data`. */
static inline int32 get_row_type_modifier(Node *data) {
    if (exprType(data) != RECORDOID)
        return -1;
    const RowExpr *row = castNode(RowExpr, data);
    TupleDesc type = ExecTypeFromExprList(row->args);
    ExecTypeSetColNames(type, row->colnames);
    return BlessTupleDesc(type)->tdtypmod;
}
