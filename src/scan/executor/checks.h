/* The checks that PostgreSQL's executor makes in the steps that the fused scan bypasses. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/execnodes.h"

/* Checks that each column of the plan of `node` still exists, with the type that was planned. */
void check_scan_columns(const CustomScanState *node);

/*
 * Checks the EXECUTE privilege on the transition and serialization functions of `aggregate` and on
 * every function in `arguments`, calls the function execution hook for each, and checks the fields
 * of each ROW(). The Finalize Aggregate node checks the aggregate itself and its other functions.
 */
void check_aggregate_call(const Aggref *aggregate, List *arguments);

/* Checks each row type conversion at the top of `row` against the types' current definitions. */
void check_row_conversions(const Node *row);

/* Checks that `field` of a row type can be read from a value of `source_type`. */
void check_field_type(const FormData_pg_attribute *field, Oid source_type);
