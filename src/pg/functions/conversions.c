#include "pg/functions/conversions.h"

#include "utils/builtins.h"

#include "pg/rows/column_values.h"
#include "pg/support/arrays.h"

SQL_FUNCTION(linreg_float8) {
    PG_RETURN_FLOAT8(numeric_to_double(PG_GETARG_DATUM(0)));
}

static ValueKind *resolve_argument_kinds(FunctionCallInfo fcinfo) {
    ValueKind *kinds = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(ValueKind) * PG_NARGS());
    for (int i = 0; i < PG_NARGS(); i++) {
        Oid type = get_fn_expr_argtype(fcinfo->flinfo, i);
        kinds[i] = OidIsValid(type) ? get_value_kind(type) : VALUE_UNUSABLE;
        if (!kind_is_number(kinds[i]))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("linreg_array takes numbers, and argument %d is of type %s", i + 1,
                           format_type_extended(type, -1, FORMAT_TYPE_ALLOW_INVALID)),
                    errhint("Cast it to float8."));
    }
    return kinds;
}

SQL_FUNCTION(linreg_array) {
    if (unlikely(fcinfo->flinfo->fn_extra == nullptr))
        fcinfo->flinfo->fn_extra = resolve_argument_kinds(fcinfo);
    const ValueKind *kinds = fcinfo->flinfo->fn_extra;
    int count = PG_NARGS();
    ArrayType *array = float8_array_allocate(count);
    double *values = (double *)ARR_DATA_PTR(array);
    bool has_null = false;
    for (int i = 0; i < count; i++) {
        has_null |= PG_ARGISNULL(i);
        values[i] = PG_ARGISNULL(i) ? 0 : convert_value_to_double(kinds[i], PG_GETARG_DATUM(i));
    }
    if (likely(!has_null))
        PG_RETURN_ARRAYTYPE_P(array);

    bool nulls[FUNC_MAX_ARGS];
    for (int i = 0; i < count; i++)
        nulls[i] = PG_ARGISNULL(i);
    return make_float8_array_with_nulls(values, nulls, count);
}
