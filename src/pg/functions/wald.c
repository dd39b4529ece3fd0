/* linreg_test. */
#include "pg/types/values.h"

#include "core/diagnostics/wald.h"
#include "pg/rows/arguments.h"
#include "pg/support/fields.h"
#include "pg/support/text.h"

static Datum make_test_result(WaldTest test, FunctionCallInfo fcinfo) {
    Fields fields = {};
    put_double(&fields, test.f_stat);
    put_double(&fields, test.df);
    put_double(&fields, test.df_resid);
    put_double(&fields, test.p_value);
    return make_row_result(&fields, fcinfo);
}

SQL_FUNCTION(linreg_test_terms) {
    NameList terms = get_name_list_argument(fcinfo, 1, "terms");
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    return make_test_result(wald_test_names(model, terms.items, terms.count), fcinfo);
}

static const double *get_finite_elements(Float8Array array, const char *argument_name) {
    double *numbers = palloc(sizeof(double) * (size_t)array.count);
    float8_array_unpack(array, NAN, numbers);
    for (int i = 0; i < array.count; i++)
        if (!isfinite(numbers[i]))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("element %d of %s is %s", i + 1, argument_name,
                           float8_array_has_element(array, i) ? format_number(numbers[i]) : "NULL"),
                    errhint("Every element must be a finite number."));
    return numbers;
}

/* A one-dimensional `matrix` is a single restriction, and an empty `rhs` means zeros. */
static Restrictions build_restrictions(ArrayType *matrix, Float8Array rhs) {
    int dimension_count = ARR_NDIM(matrix);
    if (dimension_count != 1 && dimension_count != 2)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("matrix must have one or two dimensions, not %d", dimension_count),
                errhint("Pass a row for each restriction, as in ARRAY[[0, 1, -1], [0, 0, 1]]."));
    int count = dimension_count == 2 ? ARR_DIMS(matrix)[0] : 1;
    int column_count = ARR_DIMS(matrix)[dimension_count - 1];
    if (rhs.count != 0 && rhs.count != count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("rhs has %d elements, but matrix has %d rows", rhs.count, count),
                errhint("Pass an element for each row, or omit rhs for zeros."));
    Float8Array entries = {count * column_count, ARR_DATA_PTR(matrix), ARR_NULLBITMAP(matrix)};
    return (Restrictions){count, column_count, get_finite_elements(entries, "matrix"),
                          rhs.count != 0 ? get_finite_elements(rhs, "rhs")
                                         : palloc0(sizeof(double) * (size_t)count)};
}

SQL_FUNCTION(linreg_test_matrix) {
    Restrictions restrictions =
        build_restrictions(PG_GETARG_ARRAYTYPE_P(1),
                           get_numbers_argument(get_call_site(fcinfo), fcinfo->args, 2, "rhs"));
    return make_test_result(wald_test(get_model_argument(PG_GETARG_DATUM(0)), restrictions),
                            fcinfo);
}
