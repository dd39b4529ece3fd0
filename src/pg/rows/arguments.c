#include "pg/rows/arguments.h"

#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "core/base/bytes.h"

void raise_negative_weight(double weight) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("weight must not be negative, but is %s", format_number(weight)),
            errhint("A weight of 0 or NULL skips a row."));
}

static void *parse_literal(void *literal) {
    char *string = text_to_cstring(literal);
    char first = string[strspn(string, " \t\r\n")];
    char *array = first == '{' || first == '[' ? string : psprintf("{%s}", string);
    Float8Array *doubles = palloc(sizeof(Float8Array));
    *doubles = float8_array_from_datum(OidInputFunctionCall(F_ARRAY_IN, array, FLOAT8OID, -1), "x");
    return doubles;
}

const Float8Array *parse_literal_doubles(CallSite *site, Datum text) {
    struct varlena *literal = PG_DETOAST_DATUM_PACKED(text);
    return cache_get(&site->literals, site->memory, VARDATA_ANY(literal),
                     VARSIZE_ANY_EXHDR(literal), parse_literal, literal);
}
