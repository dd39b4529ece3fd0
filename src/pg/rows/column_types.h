/* Maps SQL types to a formula's column types, and finds the casts between them. */
#pragma once

#include "pg/support/pg.h"

#include "catalog/pg_attribute.h"

#include "pg/rows/array_columns.h"
#include "pg/rows/column_values.h"

/* Describes `attribute`. An unusable type raises an error only when a formula uses the column. */
Column describe_column(const FormData_pg_attribute *attribute);

/* How to read a column as the type that a model was fitted to. */
typedef struct Conversion {
    FmgrInfo *cast;                /* null if there is none to apply */
    ValueKind kind;                /* of the value after the cast */
    const ElementReader *elements; /* only for an element of an array, instead of the others */
} Conversion;

/*
 * From `column`, of SQL type `type`, to `expected`. Fails, naming both types, where their units
 * differ and SQL has no cast.
 */
Conversion find_conversion(const Column *column, Oid type, ColumnType expected);
