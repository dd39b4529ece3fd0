/* Builds records of one type, faster than heap_form_tuple where their layout is fixed. */
#pragma once

#include "pg/compat/version.h"

#include "access/tupdesc.h"

typedef struct TupleFormer TupleFormer;

/* Creates a former for records of `type`, which is blessed and is not copied. */
TupleFormer *former_create(TupleDesc type);
/* Returns a new record of the type of `former`, with the values in `fields`. */
Datum form_record(const TupleFormer *former, const NullableDatum *fields);
