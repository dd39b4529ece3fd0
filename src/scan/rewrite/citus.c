#include "scan/rewrite/citus.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/support/widening.h"
#include "scan/numbers.h"
#include "scan/rewrite/function_lookup.h"

/* Citus lists its tables in pg_dist_partition, whose first column is logicalrelid. */
static bool is_citus_table(Oid catalog_id, Oid table) {
    Oid index = get_relname_relid("pg_dist_partition_logical_relid_index", PG_CATALOG_NAMESPACE);
    Relation catalog = table_open(catalog_id, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    SysScanDesc scan = systable_beginscan(catalog, index, true, nullptr, 1, &key);
    bool is_listed = HeapTupleIsValid(systable_getnext(scan));
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return is_listed;
}

static bool contains_citus_table(Node *node, Oid *catalog) {
    if (node == nullptr)
        return false;
    if (IsA(node, RangeTblEntry)) {
        const RangeTblEntry *entry = (RangeTblEntry *)node;
        return entry->rtekind == RTE_RELATION && is_citus_table(*catalog, entry->relid);
    }
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, TREE_WALKER(contains_citus_table), catalog,
                                 QTW_EXAMINE_RTES_BEFORE);
    return expression_tree_walker(node, TREE_WALKER(contains_citus_table), catalog);
}

bool is_distributed_query(Query *query) {
    Oid catalog = get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE);
    return OidIsValid(catalog) && contains_citus_table((Node *)query, &catalog);
}

/* Citus 13 has the first of these aggregates. Later releases also have the second. */
static bool is_partial_aggregate_wrapper(const Aggref *call) {
    if (call->aggfnoid < FirstNormalObjectId || list_length(call->args) != 2 ||
        call->aggdistinct != NIL || call->aggorder != NIL ||
        get_func_namespace(call->aggfnoid) != PG_CATALOG_NAMESPACE)
        return false;
    const char *name = get_func_name(call->aggfnoid);
    return strcmp(name, "worker_partial_agg") == 0 ||
           strcmp(name, "worker_binary_partial_agg") == 0;
}

static Oid get_wrapped_aggregate(const Aggref *wrapper) {
    const Node *argument = strip_relabel((Node *)linitial_node(TargetEntry, wrapper->args)->expr);
    const Const *aggregate = (const Const *)argument;
    return IsA(argument, Const) && !aggregate->constisnull ? DatumGetObjectId(aggregate->constvalue)
                                                           : InvalidOid;
}

/* Returns the call of `aggregate` on the arguments in `wrapper`, or null if their types differ. */
static Aggref *make_unwrapped_call(const Aggref *wrapper, Oid aggregate) {
    Oid *types;
    int type_count;
    Aggref *call = makeNode(Aggref);
    *call = *wrapper;
    call->aggfnoid = aggregate;
    call->aggtype = get_func_signature(aggregate, &types, &type_count);
    call->args = call->aggargtypes = NIL;

    Expr *packed = lsecond_node(TargetEntry, wrapper->args)->expr;
    List *arguments =
        type_count > 1 && IsA(packed, RowExpr) ? ((RowExpr *)packed)->args : list_make1(packed);
    if (list_length(arguments) != type_count)
        return nullptr;
    for (int i = 0; i < type_count; i++) {
        Oid type = exprType(list_nth(arguments, i));
        if (type != types[i] && !(types[i] == RECORDOID && type_is_rowtype(type)))
            return nullptr;
        call->aggargtypes = lappend_oid(call->aggargtypes, type);
        call->args = lappend(call->args, makeTargetEntry(list_nth(arguments, i),
                                                         (AttrNumber)(i + 1), nullptr, false));
    }
    return call;
}

/* Returns the equivalent of `wrapper`, or null. */
static Expr *unwrap_partial_aggregate(const Aggref *wrapper) {
    Oid wrapped = get_wrapped_aggregate(wrapper);
    Oid aggregate = is_linreg_function(wrapped) ? find_state_aggregate(wrapped) : InvalidOid;
    Aggref *call = OidIsValid(aggregate) ? make_unwrapped_call(wrapper, aggregate) : nullptr;
    if (call == nullptr)
        return nullptr;
    Oid output;
    bool is_varlena;
    if (wrapper->aggtype == CSTRINGOID)
        getTypeOutputInfo(call->aggtype, &output, &is_varlena);
    else
        getTypeBinaryOutputInfo(call->aggtype, &output, &is_varlena);
    return (Expr *)makeFuncExpr(output, wrapper->aggtype, list_make1(call), InvalidOid, InvalidOid,
                                COERCE_EXPLICIT_CALL);
}

void unwrap_partial_aggregates(Query *query) {
    ListCell *cell;
    foreach (cell, query->targetList) {
        TargetEntry *entry = lfirst(cell);
        if (!IsA(entry->expr, Aggref) || !is_partial_aggregate_wrapper((Aggref *)entry->expr))
            continue;
        Expr *unwrapped = unwrap_partial_aggregate((Aggref *)entry->expr);
        if (unwrapped != nullptr)
            entry->expr = unwrapped;
    }
}
