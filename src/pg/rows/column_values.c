#include "pg/rows/column_values.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/formatting.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "pg/support/text.h"

ValueKind get_value_kind(Oid type) {
    static const struct {
        Oid type;
        ValueKind kind;
    } kinds[] = {
        {FLOAT8OID, VALUE_FLOAT8},       {FLOAT4OID, VALUE_FLOAT4},
        {INT2OID, VALUE_INT2},           {INT4OID, VALUE_INT4},
        {INT8OID, VALUE_INT8},           {MONEYOID, VALUE_MONEY},
        {NUMERICOID, VALUE_NUMERIC},     {DATEOID, VALUE_DATE},
        {TIMESTAMPOID, VALUE_TIMESTAMP}, {TIMESTAMPTZOID, VALUE_TIMESTAMP},
        {TIMEOID, VALUE_TIME},           {INTERVALOID, VALUE_INTERVAL},
        {BOOLOID, VALUE_BOOLEAN},        {BPCHAROID, VALUE_PADDED_TEXT},
        {NAMEOID, VALUE_NAME},           {CHAROID, VALUE_CHAR},
        {UUIDOID, VALUE_UUID},
    };
    type = getBaseType(type);
    for (size_t i = 0; i < lengthof(kinds); i++)
        if (kinds[i].type == type)
            return kinds[i].kind;
    if (type_is_enum(type))
        return VALUE_ENUM;
    return IsBinaryCoercible(type, TEXTOID) ? VALUE_TEXT : VALUE_UNUSABLE;
}

constexpr int DAYS_FROM_1970_TO_2000 = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE;

static double convert_date(DateADT date) {
    if (DATE_NOT_FINITE(date))
        return DATE_IS_NOBEGIN(date) ? -INFINITY : INFINITY;
    return (double)date + DAYS_FROM_1970_TO_2000;
}

static double convert_timestamp(Timestamp timestamp) {
    if (TIMESTAMP_NOT_FINITE(timestamp))
        return TIMESTAMP_IS_NOBEGIN(timestamp) ? -INFINITY : INFINITY;
    __int128 microseconds = (__int128)timestamp + DAYS_FROM_1970_TO_2000 * USECS_PER_DAY;
    double seconds = (double)microseconds / USECS_PER_SEC;
    /* Rounding must not move a value into the next second, which can be in the next day. */
    int64 whole_seconds = (int64)seconds;
    if (unlikely((__int128)whole_seconds * USECS_PER_SEC > microseconds &&
                 (double)whole_seconds == seconds))
        return nextafter(seconds, -INFINITY);
    return seconds;
}

static double convert_interval(Datum interval) {
    return DatumGetFloat8(
        DirectFunctionCall2(interval_part, CStringGetTextDatum("epoch"), interval));
}

double convert_other_value(ValueKind kind, Datum value) {
    switch (kind) {
    case VALUE_MONEY:
        return numeric_to_double(DirectFunctionCall1(cash_numeric, value));
    case VALUE_DATE:
        return convert_date(DatumGetDateADT(value));
    case VALUE_TIMESTAMP:
        return convert_timestamp(DatumGetTimestamp(value));
    case VALUE_TIME:
        return (double)DatumGetTimeADT(value) / USECS_PER_SEC;
    case VALUE_INTERVAL:
        return convert_interval(value);
    default:
        return 0;
    }
}

static DictionaryKey create_string_key(const char *text) {
    return create_bytes_key(text, strlen(text));
}

static DictionaryKey create_text_key(ValueKind kind, Datum value) {
    text *flat = DatumGetTextPP(value);
    char *data = VARDATA_ANY(flat);
    int size = (int)VARSIZE_ANY_EXHDR(flat);
    if (kind == VALUE_FOLDED_TEXT)
        return create_string_key(str_tolower(data, (size_t)size, DEFAULT_COLLATION_OID));
    return create_bytes_key(data, (size_t)(kind == VALUE_TEXT ? size : bpchartruelen(data, size)));
}

/* The key of a numeric is its fixed-point value if it has one, and otherwise its label. */
static DictionaryKey create_numeric_key(Datum value) {
    int64 fixed_point;
    return numeric_to_fixed_point(value, &fixed_point)
               ? create_word_key((uint64)fixed_point)
               : create_string_key(numeric_normalize(DatumGetNumeric(value)));
}

DictionaryKey create_other_value_key(ValueKind kind, Datum value) {
    switch (kind) {
    case VALUE_TEXT:
    case VALUE_PADDED_TEXT:
    case VALUE_FOLDED_TEXT:
        return create_text_key(kind, value);
    case VALUE_NAME:
        return create_string_key(NameStr(*DatumGetName(value)));
    case VALUE_MONEY:
        return create_numeric_key(DirectFunctionCall1(cash_numeric, value));
    case VALUE_NUMERIC:
        return create_numeric_key(value);
    case VALUE_CHAR:
        return create_word_key((uint8)DatumGetChar(value));
    default:
        return create_number_key(convert_value_to_double(kind, value));
    }
}

static char *format_enum_value(Oid value, double *sort_key) {
    HeapTuple tuple = SearchSysCache1(ENUMOID, ObjectIdGetDatum(value));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for enum value %u", value);
    const FormData_pg_enum *member = (Form_pg_enum)GETSTRUCT(tuple);
    *sort_key = member->enumsortorder;
    char *label = pstrdup(NameStr(member->enumlabel));
    ReleaseSysCache(tuple);
    return label;
}

/* The real 0.1 is the level 0.1, not 0.10000000149011612. */
static Label format_float4_key(const DictionaryKey *key) {
    double value = DatumGetFloat8((Datum)key->word);
    return format_number_label(strtod(float_to_shortest_decimal((float)value), nullptr),
                               palloc(NUMBER_TEXT_SIZE));
}

/* Labels are stored, so none depends on DateStyle, TimeZone or extra_float_digits. */
static const char *format_value_key(ValueKind kind, const DictionaryKey *key, double *sort_key) {
    int64 integer = (int64)key->word;
    switch (kind) {
    case VALUE_INT2:
    case VALUE_INT4:
    case VALUE_INT8:
        return DatumGetCString(DirectFunctionCall1(int8out, Int64GetDatum(integer)));
    case VALUE_MONEY:
    case VALUE_NUMERIC:
        return key->data != nullptr
                   ? pnstrdup(key->data, key->size)
                   : numeric_normalize(int64_div_fast_to_numeric(integer, FIXED_POINT_DECIMALS));
    case VALUE_DATE:
        return JsonEncodeDateTime(nullptr, DateADTGetDatum((DateADT)integer), DATEOID, nullptr);
    case VALUE_TIMESTAMP:
        return JsonEncodeDateTime(nullptr, TimestampGetDatum(integer), TIMESTAMPOID, nullptr);
    case VALUE_BOOLEAN:
        return integer != 0 ? "true" : "false";
    case VALUE_CHAR:
        return DatumGetCString(DirectFunctionCall1(charout, CharGetDatum((char)integer)));
    case VALUE_ENUM:
        return to_utf8(format_enum_value((Oid)integer, sort_key));
    case VALUE_UUID:
        return DatumGetCString(DirectFunctionCall1(uuid_out, PointerGetDatum(key->data)));
    default:
        return to_utf8(pnstrdup(key->data, key->size));
    }
}

static Label format_key(const LevelFormat *format, const DictionaryKey *key, double *sort_key) {
    if (format->key_type == VALUE_FLOAT4)
        return format_float4_key(key);
    const char *label = format_value_key((ValueKind)format->key_type, key, sort_key);
    return (Label){label, strlen(label)};
}

LevelFormat get_level_format(ValueKind kind) {
    static_assert(VALUE_FLOAT8 == 0, "no other kind may have the key type of numbers");
    if (kind == VALUE_FLOAT8 || kind == VALUE_TIME || kind == VALUE_INTERVAL)
        return NUMBER_LEVEL_FORMAT;
    bool is_text = kind >= VALUE_TEXT && kind <= VALUE_NAME;
    return is_text && GetDatabaseEncoding() == PG_UTF8
               ? (LevelFormat){}
               : (LevelFormat){.format_key = format_key, .key_type = kind};
}
