/*
 * linreg_column_names: the column names of a row, as a value.
 *
 * SQL text cannot name the fields of a ROW(…), so a row that is sent to another server has its
 * names as its first field: ROW('{y,x}'::linreg_column_names, t.y, t.x). Parsing that constant also
 * loads this library on that server, before the query is planned.
 */
#pragma once

#include "pg/support/pg.h"

#include "access/htup.h"
#include "access/tupdesc.h"
#include "nodes/pg_list.h"

/* Returns whether `type` is this extension's linreg_column_names. */
bool is_column_names_type(Oid type);
/* Returns the OID of linreg_column_names in `schema`, or InvalidOid before the SQL update. */
Oid find_column_names_type(Oid schema);

/* Returns the linreg_column_names value of `names`, a list of String nodes. */
Datum make_column_names(const List *names);
/* Returns the String nodes of `value`. Raises an error unless there are `column_count`. */
List *parse_column_names(Datum value, int column_count);

/*
 * If the first field of `record` is a linreg_column_names, renames the other attributes of `type`,
 * which is a copy of the record's descriptor, and marks the first as dropped.
 */
void apply_column_names(TupleDesc type, HeapTupleHeader record);
