/* Converts a JSON object, keyed by column name, to the row that a model predicts from. */
#pragma once

#include "pg/support/pg.h"

#include "catalog/pg_type.h"
#include "utils/jsonb.h"

#include "core/model/model.h"
#include "pg/support/arrays.h"

/* Returns whether the text datum `value` starts a JSON object, and so is not an array literal. */
bool is_json_object_text(Datum value);

/* Returns whether `argument` of `type` is JSON. Drivers and untyped literals pass that as text. */
static inline bool is_json_argument(Oid type, NullableDatum argument) {
    return type == JSONBOID ||
           (type == TEXTOID && !argument.isnull && is_json_object_text(argument.value));
}

/* Returns `value`, of a `type` that is_json_argument accepted, as jsonb. */
Jsonb *get_json_argument(Oid type, Datum value);

typedef struct JsonReader JsonReader;

/* Creates a reader of the columns that a prediction of `model` needs, in the model's context. */
JsonReader *json_reader_create(const Model *model);
/* Returns `object` as a record for the formula of `reader`. Raises an error if a key is missing. */
Datum json_reader_read_record(const JsonReader *reader, Jsonb *object);
/* As json_reader_read_record with `reader` and `object`, for a model of arrays. NULL is NaN. */
Float8Array json_reader_read_array(const JsonReader *reader, Jsonb *object);
