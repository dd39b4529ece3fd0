#include "scan/rewrite/function_lookup.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/support/widening.h"

bool is_publicly_executable(Oid function) {
    return check_function_acl(function, ACL_ID_PUBLIC, ACL_EXECUTE) == ACLCHECK_OK;
}

Oid find_public_function(Oid schema, const char *name, const Oid *parameter_types,
                         int parameter_count, PGFunction address) {
    Oid function =
        GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                        PointerGetDatum(buildoidvector(parameter_types, parameter_count)),
                        ObjectIdGetDatum(schema));
    if (!OidIsValid(function) || !is_publicly_executable(function))
        return InvalidOid;
    FmgrInfo info;
    fmgr_info(function, &info);
    return info.fn_addr == address ? function : InvalidOid;
}

/* In this extension, a final function that returns the state's type returns the state. */
static Oid find_linreg_state_aggregate(Oid transition) {
    Relation catalog = table_open(AggregateRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_aggregate_aggtransfn, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(transition));
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &key);
    Oid found = InvalidOid;
    for (HeapTuple tuple; !OidIsValid(found) && HeapTupleIsValid(tuple = systable_getnext(scan));) {
        const FormData_pg_aggregate *form = (Form_pg_aggregate)GETSTRUCT(tuple);
        if (get_func_rettype(form->aggfnoid) == form->aggtranstype &&
            is_linreg_function(form->aggfnoid))
            found = form->aggfnoid;
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

Oid find_state_aggregate(Oid aggregate) {
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
    if (!HeapTupleIsValid(tuple))
        return InvalidOid;
    const FormData_pg_aggregate *form = (Form_pg_aggregate)GETSTRUCT(tuple);
    Oid found = InvalidOid;
    if (!OidIsValid(form->aggfinalfn))
        found = aggregate;
    else if (is_linreg_function(aggregate))
        found = find_linreg_state_aggregate(form->aggtransfn);
    ReleaseSysCache(tuple);
    return OidIsValid(found) && is_publicly_executable(aggregate) && is_publicly_executable(found)
               ? found
               : InvalidOid;
}

void invalidate_cached_plans(Oid function) {
    CallSyscacheCallbacks(PROCOID, GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function)));
}
