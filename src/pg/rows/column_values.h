/* The values of columns as numbers and as the labels of levels. */
#pragma once

#include "pg/support/pg.h"

#include "utils/uuid.h"

#include "formula/encoder/encoder.h"
#include "pg/compat/numeric.h"

typedef enum ValueKind : uint8 {
    VALUE_FLOAT8,
    VALUE_FLOAT4,
    VALUE_INT2,
    VALUE_INT4,
    VALUE_INT8,
    VALUE_MONEY,
    VALUE_NUMERIC,
    VALUE_DATE,
    VALUE_TIMESTAMP,
    VALUE_TIME,
    VALUE_INTERVAL,
    VALUE_BOOLEAN,
    VALUE_TEXT,
    VALUE_FOLDED_TEXT, /* compared as citext is */
    VALUE_PADDED_TEXT,
    VALUE_NAME,
    VALUE_CHAR,
    VALUE_ENUM,
    VALUE_UUID,
    VALUE_UNUSABLE,
} ValueKind;

/* Returns whether `kind` is an integer, floating-point, money or numeric type. */
static inline bool kind_is_number(ValueKind kind) {
    return kind <= VALUE_NUMERIC;
}

/* Returns the kind of `type`, or of its base type if it is a domain. */
ValueKind get_value_kind(Oid type);

/* convert_value_to_double for the less common values of `kind`. */
double convert_other_value(ValueKind kind, Datum value);

/* Returns `value` of `kind` in days (date) or seconds (other times) from 1970. Text gives 0. */
[[gnu::always_inline]] static inline double convert_value_to_double(ValueKind kind, Datum value) {
    if (kind == VALUE_FLOAT8)
        return DatumGetFloat8(value);
    if (kind == VALUE_INT4)
        return DatumGetInt32(value);
    switch (kind) {
    case VALUE_FLOAT4:
        return DatumGetFloat4(value);
    case VALUE_INT2:
        return DatumGetInt16(value);
    case VALUE_INT8:
        return (double)DatumGetInt64(value);
    case VALUE_NUMERIC:
        return numeric_to_double(value);
    case VALUE_BOOLEAN:
        return DatumGetBool(value);
    default:
        return kind > VALUE_BOOLEAN ? 0 : convert_other_value(kind, value);
    }
}

/* create_value_key for the less common values of `kind`. */
DictionaryKey create_other_value_key(ValueKind kind, Datum value);

/*
 * Returns the key of `value` of `kind` as a level. Two values have equal keys if they have equal
 * labels. The key can point into the value or into the current memory context.
 */
[[gnu::always_inline]] static inline DictionaryKey create_value_key(ValueKind kind, Datum value) {
    const void *pointer = DatumGetPointer(value);
    if (kind == VALUE_TEXT && likely(VARATT_IS_SHORT(pointer) && !VARATT_IS_EXTERNAL(pointer)))
        return create_bytes_key(VARDATA_SHORT(pointer), VARSIZE_SHORT(pointer) - VARHDRSZ_SHORT);
    switch (kind) {
    case VALUE_BOOLEAN:
        return create_word_key(DatumGetBool(value));
    case VALUE_INT2:
        return create_word_key((uint64)DatumGetInt16(value));
    case VALUE_INT4:
    case VALUE_DATE:
    case VALUE_ENUM:
        return create_word_key((uint64)DatumGetInt32(value));
    case VALUE_INT8:
    case VALUE_TIMESTAMP:
        return create_word_key((uint64)DatumGetInt64(value));
    case VALUE_UUID:
        return create_bytes_key(pointer, UUID_LEN);
    default:
        /* Copied by field, or every case would return through memory, and stall the next load. */
        DictionaryKey key = create_other_value_key(kind, value);
        return (DictionaryKey){.word = key.word, .data = key.data, .size = key.size};
    }
}

/* Returns the format of the keys of `kind`. */
LevelFormat get_level_format(ValueKind kind);
