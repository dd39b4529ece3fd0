#include "pg/rows/column_types.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/support/text.h"

static const Oid SQL_TYPES[] = {
    [TYPE_BOOLEAN] = BOOLOID,        [TYPE_DATE] = DATEOID,
    [TYPE_TIMESTAMP] = TIMESTAMPOID, [TYPE_TIMESTAMPTZ] = TIMESTAMPTZOID,
    [TYPE_MONEY] = MONEYOID,         [TYPE_TIME] = TIMEOID,
    [TYPE_INTERVAL] = INTERVALOID,   [TYPE_PADDED_TEXT] = BPCHAROID,
};

/* An extension's type has no fixed OID. */
static bool has_type_name(Oid type, const char *name) {
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for type %u", type);
    bool matches = strcmp(NameStr(((Form_pg_type)GETSTRUCT(tuple))->typname), name) == 0;
    ReleaseSysCache(tuple);
    return matches;
}

static ColumnType get_column_type(Oid base_type, ValueKind kind) {
    for (size_t type = 0; type < lengthof(SQL_TYPES); type++)
        if (SQL_TYPES[type] == base_type)
            return (ColumnType)type;
    if (kind_is_number(kind))
        return TYPE_NUMBER;
    return kind == VALUE_TEXT && has_type_name(base_type, "citext") ? TYPE_CITEXT : TYPE_TEXT;
}

/* `text` in UTF-8, or with "?" for each byte past ASCII if it cannot be converted. */
static const char *make_printable(const char *text) {
    const char *converted = try_to_utf8(text);
    if (converted != nullptr)
        return converted;
    char *copy = pstrdup(text);
    for (char *c = copy; *c != '\0'; c++)
        *c = IS_HIGHBIT_SET(*c) ? '?' : *c;
    return copy;
}

static const char *suggest_cast(const Column *column, const char *target) {
    return psprintf("Leave it out, or cast it in a subquery: \"%s\"::%s.", column->name, target);
}

/* A cast to text gives a level per distinct value, so it is suggested only for identifiers. */
static const char *suggest_for_unusable(const Column *column, Oid base_type) {
    if (base_type == JSONBOID)
        return suggest_cast(column, "numeric");
    if (base_type == OIDOID || base_type == INETOID || base_type == CIDROID ||
        base_type == MACADDROID || base_type == MACADDR8OID)
        return suggest_cast(column, "text");
    if (type_is_array(base_type))
        return psprintf("Only an array of numbers can be a term. Leave it out, or select its "
                        "elements as columns of a subquery: \"%s\"[1] AS x1.",
                        column->name);
    return "Leave it out, or compute numbers or categories from it in a subquery.";
}

Column describe_column(const FormData_pg_attribute *attribute) {
    Oid base_type = getBaseType(attribute->atttypid);
    ValueKind kind = get_value_kind(base_type);
    Column column = {.name = make_printable(NameStr(attribute->attname)),
                     .kind = COLUMN_UNUSABLE,
                     .type_name = make_printable(format_type_be(attribute->atttypid)),
                     .type = get_column_type(base_type, kind),
                     .precision = kind == VALUE_FLOAT4 ? PRECISION_FLOAT4 : PRECISION_FLOAT8};
    column.has_lower_case_labels =
        kind == VALUE_BOOLEAN || kind == VALUE_UUID || column.type == TYPE_CITEXT;
    if (try_to_utf8(NameStr(attribute->attname)) == nullptr) {
        column.type_name = psprintf("%s and a name that is not valid UTF-8", column.type_name);
        column.hint = "Leave it out, or rename it in a subquery.";
    } else if (kind == VALUE_UNUSABLE && get_array_column_type(base_type) != TYPE_UNKNOWN) {
        column.kind = COLUMN_ARRAY;
        column.type = get_array_column_type(base_type);
        column.precision = get_element_precision(base_type);
    } else if (kind == VALUE_UNUSABLE) {
        column.hint = suggest_for_unusable(&column, base_type);
    } else if (OidIsValid(attribute->attcollation) &&
               !get_collation_isdeterministic(attribute->attcollation)) {
        /* Stored levels are matched as bytes, and such a collation has no canonical spelling. */
        column.type_name =
            psprintf("%s with the nondeterministic collation \"%s\"", column.type_name,
                     make_printable(get_collation_name(attribute->attcollation)));
        column.hint = psprintf("Give each level one spelling in a subquery, as in lower(\"%s\") "
                               "COLLATE \"C\".",
                               column.name);
    } else if (kind > VALUE_BOOLEAN) {
        column.kind = COLUMN_CATEGORY;
        column.hint = suggest_cast(
            &column, kind == VALUE_TEXT || kind == VALUE_PADDED_TEXT ? "float8" : "text::float8");
    } else {
        column.kind = kind == VALUE_BOOLEAN ? COLUMN_BOOLEAN : COLUMN_NUMBER;
    }
    return column;
}

Conversion find_conversion(const Column *column, Oid type, ColumnType expected) {
    Conversion conversion = {.kind = get_value_kind(type)};
    if (expected == TYPE_CITEXT && conversion.kind == VALUE_TEXT)
        conversion.kind = VALUE_FOLDED_TEXT;
    if (expected == TYPE_PADDED_TEXT && conversion.kind == VALUE_TEXT)
        conversion.kind = VALUE_PADDED_TEXT;
    /* Text is matched with the labels of levels, and a boolean counts as 0 or 1. */
    if (expected == TYPE_UNKNOWN || expected == column->type || is_text_type(expected) ||
        is_text_type(column->type) ||
        !(is_temporal_type(expected) || is_temporal_type(column->type)))
        return conversion;

    Oid function = InvalidOid;
    if (!is_temporal_type(expected) || !is_temporal_type(column->type) ||
        find_coercion_pathway(SQL_TYPES[expected], type, COERCION_EXPLICIT, &function) !=
            COERCION_PATH_FUNC ||
        function >= FirstNormalObjectId)
        RAISE_ERROR(
            ERROR_TYPE_MISMATCH,
            .message =
                format_string("column \"%s\" has type %s, but the model was fitted to type %s",
                              column->name, column->type_name, get_column_type_name(expected)),
            .hint = "SQL has no cast between these types. Convert the column in a subquery.");
    conversion.kind = get_value_kind(SQL_TYPES[expected]);
    conversion.cast = palloc(sizeof(FmgrInfo));
    fmgr_info(function, conversion.cast);
    return conversion;
}
