#include "pg/support/text.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "common/string.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "core/base/bytes.h"
#include "core/base/host.h"
#include "core/base/names.h"
#include "pg/support/arrays.h"
#include "pg/support/call_site.h"

const char *to_utf8(const char *text) {
    return pg_server_to_any(text, (int)strlen(text), PG_UTF8);
}

const char *try_to_utf8(const char *text) {
    int encoding = GetDatabaseEncoding();
    int size = (int)strlen(text);
    if (encoding == PG_UTF8 || pg_is_ascii(text))
        return text;
    if (encoding == PG_SQL_ASCII)
        return pg_verify_mbstr(PG_UTF8, text, size, true) ? text : nullptr;
    Oid conversion = FindDefaultConversionProc(encoding, PG_UTF8);
    int capacity = size * MAX_CONVERSION_GROWTH + 1;
    unsigned char *converted = palloc((size_t)capacity);
    bool is_complete =
        OidIsValid(conversion) &&
        pg_do_encoding_conversion_buf(conversion, encoding, PG_UTF8, (unsigned char *)text, size,
                                      converted, capacity, true) == size;
    return is_complete ? (const char *)converted : nullptr;
}

const char *from_utf8(const char *text) {
    if (GetDatabaseEncoding() == PG_UTF8)
        return text;
    return pg_any_to_server(text, (int)strlen(text), PG_UTF8);
}

const char *get_text_argument(Datum value) {
    return to_utf8(TextDatumGetCString(value));
}

Datum make_text_result(const char *utf8) {
    return CStringGetTextDatum(from_utf8(utf8));
}

static NameList unpack_names(Datum array, const char *argument_name) {
    ArrayType *names = DatumGetArrayTypeP(array);
    require_one_dimension(ARR_NDIM(names), argument_name);
    Datum *elements;
    bool *nulls;
    NameList result;
    deconstruct_array(names, ARR_ELEMTYPE(names), -1, false, TYPALIGN_INT, &elements, &nulls,
                      &result.count);
    result.items = (const char **)palloc(sizeof(char *) * (size_t)result.count);
    for (int i = 0; i < result.count; i++) {
        if (nulls[i])
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("element %d of %s is NULL", i + 1, argument_name),
                    errhint("Every name must be given."));
        result.items[i] = get_text_argument(elements[i]);
    }
    return result;
}

static NameList expand_array_literal(NameList names, const char *argument_name) {
    const char *element = names.count == 1 ? names.items[0] : "";
    if (element[0] != '{' || element[strlen(element) - 1] != '}')
        return names;
    return unpack_names(OidInputFunctionCall(F_ARRAY_IN, (char *)from_utf8(element), TEXTOID, -1),
                        argument_name);
}

NameList name_list_from_array(Datum array, const char *argument_name) {
    return expand_array_literal(unpack_names(array, argument_name), argument_name);
}

NameList name_list_from_text(Datum text, const char *argument_name) {
    NameList names = {1, (const char **)palloc(sizeof(char *))};
    names.items[0] = get_text_argument(text);
    return expand_array_literal(names, argument_name);
}

NameList get_name_list_argument(FunctionCallInfo fcinfo, int index, const char *argument_name) {
    if (PG_ARGISNULL(index))
        return (NameList){};
    return get_call_site(fcinfo)->argument_types[index] == TEXTOID
               ? name_list_from_text(PG_GETARG_DATUM(index), argument_name)
               : name_list_from_array(PG_GETARG_DATUM(index), argument_name);
}

Datum make_text_array_result(const char *const *names, int count) {
    Datum *elements = palloc(sizeof(Datum) * (size_t)count);
    for (int i = 0; i < count; i++)
        elements[i] = make_text_result(names[i]);
    return PointerGetDatum(construct_array(elements, count, TEXTOID, -1, false, TYPALIGN_INT));
}

int find_keyword(const char *text, const char *option_name, const char *const *keywords,
                 int keyword_count) {
    /* A function can be called for each row, so the usual spellings need no index. */
    for (int i = 0; i < keyword_count; i++)
        if (keywords[i] != nullptr && pg_strcasecmp(text, keywords[i]) == 0)
            return i;

    NameIndex *index = name_index_create(IGNORE_CASE_SPACES_AND_QUOTES);
    for (int i = 0; i < keyword_count; i++)
        if (keywords[i] != nullptr)
            name_index_add(index, keywords[i], i);
    char *normalized = pstrdup(text);
    for (char *hyphen = normalized; (hyphen = strchr(hyphen, '-')) != nullptr;)
        *hyphen = '_';
    int found = name_index_find(index, normalized);
    if (found < 0)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("unknown %s \"%s\"", option_name, text),
                    .hint = name_index_build_hint(index, normalized));
    return found;
}
