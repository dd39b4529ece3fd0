#include "pg/types/column_names.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/value.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "pg/compat/tuple_descriptor.h"
#include "pg/support/widening.h"

static const char TYPE_NAME[] = "linreg_column_names";

bool is_column_names_type(Oid type) {
    if (type < FirstNormalObjectId)
        return false;
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for type %u", type);
    const FormData_pg_type *form = (Form_pg_type)GETSTRUCT(tuple);
    /* Any user can reuse the name, but not with an input function of this extension. */
    bool matches =
        strcmp(NameStr(form->typname), TYPE_NAME) == 0 && is_linreg_function(form->typinput);
    ReleaseSysCache(tuple);
    return matches;
}

Oid find_column_names_type(Oid schema) {
    Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(TYPE_NAME),
                               ObjectIdGetDatum(schema));
    return is_column_names_type(type) ? type : InvalidOid;
}

Datum make_column_names(const List *names) {
    Datum *elements = palloc(sizeof(Datum) * (size_t)list_length(names));
    for (int i = 0; i < list_length(names); i++)
        elements[i] = CStringGetTextDatum(strVal(list_nth(names, i)));
    ArrayType *array =
        construct_array(elements, list_length(names), TEXTOID, -1, false, TYPALIGN_INT);
    return CStringGetTextDatum(OidOutputFunctionCall(F_ARRAY_OUT, PointerGetDatum(array)));
}

static List *parse_literal(char *literal) {
    Datum array = OidInputFunctionCall(F_ARRAY_IN, literal, TEXTOID, -1);
    Datum *elements;
    int count;
    deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &elements,
                      nullptr, &count);
    List *names = NIL;
    for (int i = 0; i < count; i++) {
        char *name = TextDatumGetCString(elements[i]);
        if (strlen(name) >= NAMEDATALEN)
            ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG),
                    errmsg("column name \"%s\" has %zu bytes, and the limit is %d", name,
                           strlen(name), NAMEDATALEN - 1));
        names = lappend(names, makeString(name));
    }
    return names;
}

SQL_FUNCTION(linreg_column_names_in) {
    return make_column_names(parse_literal(PG_GETARG_CSTRING(0)));
}

List *parse_column_names(Datum value, int column_count) {
    List *names = parse_literal(TextDatumGetCString(value));
    if (list_length(names) != column_count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("expected %d column names, found %d", column_count, list_length(names)),
                errhint("Give one name for each value of the row."));
    return names;
}

void apply_column_names(TupleDesc type, HeapTupleHeader record) {
    if (type->natts == 0 || !is_column_names_type(TupleDescAttr(type, 0)->atttypid))
        return;
    bool is_null;
    Datum value = GetAttributeByNum(record, 1, &is_null);
    if (is_null)
        return;
    const List *names = parse_column_names(value, type->natts - 1);
    mark_attribute_dropped(type, 0);
    for (int i = 1; i < type->natts; i++)
        namestrcpy(&TupleDescAttr(type, i)->attname, strVal(list_nth(names, i - 1)));
}
