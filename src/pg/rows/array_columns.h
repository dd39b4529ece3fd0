/* Columns that are arrays of numbers or pgvector values, whose elements are a formula's inputs. */
#pragma once

#include "pg/support/pg.h"

#include "access/htup.h"
#include "access/tupdesc.h"

#include "formula/encoder/encoder.h"

/* Returns TYPE_ARRAY or TYPE_VECTOR if a formula can read elements of `type`, else TYPE_UNKNOWN. */
ColumnType get_array_column_type(Oid type);
/* Returns the precision of the elements of such a `type`. */
Precision get_element_precision(Oid type);
/* Returns whether the row type (`type`, `type_modifier`) has such a column. */
bool row_type_has_arrays(Oid type, int32 type_modifier);

/* Returns the number of elements in the zero-based `attribute` of `record` of `type`; 0 if NULL. */
int read_array_length(HeapTupleHeader record, TupleDesc type, int attribute);
/* Returns whether `record` has a NULL in one of the zero-based `attributes`. */
bool has_null_attribute(HeapTupleHeader record, const List *attributes);

typedef struct ElementReader ElementReader;

/* Creates the reader of all inputs of `encoder` that are elements of `column`, of SQL `type`. */
const ElementReader *element_reader_create(const Encoder *encoder, int column, Oid type);
/*
 * If `input` is the first input of `reader`, converts the elements of `value` to their entries of
 * `numbers`, which is by input. Returns whether one is NULL or beyond the end.
 */
bool element_reader_read(const ElementReader *reader, int input, Datum value, double *numbers);
