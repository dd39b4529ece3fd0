#include "pg/support/arrays.h"

#include <math.h>

#include "catalog/pg_type.h"

void require_one_dimension(int dimension_count, const char *argument_name) {
    if (dimension_count > 1)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("%s must have one dimension, not %d", argument_name, dimension_count),
                errhint("Write it as ARRAY[a, b, c], and join arrays with ||."));
}

Float8Array float8_array_detoast(Datum array, const char *argument_name) {
    ArrayType *flat = DatumGetArrayTypeP(array);
    require_one_dimension(ARR_NDIM(flat), argument_name);
    return (Float8Array){.count = ARR_NDIM(flat) == 0 ? 0 : ARR_DIMS(flat)[0],
                         .data = ARR_DATA_PTR(flat),
                         .null_bitmap =
                             array_contains_nulls(flat) ? ARR_NULLBITMAP(flat) : nullptr};
}

void float8_array_unpack_with_nulls(Float8Array array, double null_value, double *out) {
    const double *next = array.data;
    for (int i = 0; i < array.count; i++)
        out[i] = float8_array_has_element(array, i) ? *next++ : null_value;
}

static Datum construct_float8_array(const double *values, const bool *nulls, int dimension_count,
                                    int *dimensions) {
    static_assert(sizeof(Datum) == sizeof(double), "a float8 is passed by value");
    int lower_bounds[] = {1, 1};
    return PointerGetDatum(construct_md_array((Datum *)values, (bool *)nulls, dimension_count,
                                              dimensions, lower_bounds, FLOAT8OID, sizeof(float8),
                                              FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

static const bool *create_nan_mask(const double *values, int count) {
    bool *is_nan = palloc(sizeof(bool) * (size_t)count);
    for (int i = 0; i < count; i++)
        is_nan[i] = isnan(values[i]);
    return is_nan;
}

ArrayType *float8_array_allocate(int count) {
    size_t size = ARR_OVERHEAD_NONULLS(1) + (size_t)count * sizeof(double);
    ArrayType *array = palloc(size);
    *array = (ArrayType){.ndim = 1, .elemtype = FLOAT8OID};
    SET_VARSIZE(array, size);
    ARR_DIMS(array)[0] = count;
    ARR_LBOUND(array)[0] = 1;
    return array;
}

Datum make_float8_array_with_nulls(const double *values, const bool *nulls, int count) {
    return construct_float8_array(values, nulls, 1, &count);
}

/* Windows and small groups return an array per row, so one without NULLs is built directly. */
Datum make_float8_array_result(const double *values, int count) {
    bool is_dense = count > 0;
    for (int i = 0; i < count; i++)
        is_dense &= !isnan(values[i]);
    if (!is_dense)
        return make_float8_array_with_nulls(values, create_nan_mask(values, count), count);
    ArrayType *array = float8_array_allocate(count);
    copy_doubles((double *)ARR_DATA_PTR(array), values, count);
    return PointerGetDatum(array);
}

Datum make_matrix_result(const double *values, int row_count, int column_count) {
    return construct_float8_array(values, create_nan_mask(values, row_count * column_count), 2,
                                  (int[]){row_count, column_count});
}

Datum make_composite_array_result(const Datum *rows, int count, Oid type) {
    size_t size = ARR_OVERHEAD_NONULLS(1);
    for (int i = 0; i < count; i++)
        size += DOUBLEALIGN(VARSIZE(DatumGetPointer(rows[i])));
    ArrayType *array = palloc(size);
    memset(array, 0, ARR_OVERHEAD_NONULLS(1));
    SET_VARSIZE(array, size);
    array->ndim = 1;
    array->elemtype = type;
    ARR_DIMS(array)[0] = count;
    ARR_LBOUND(array)[0] = 1;
    char *next = ARR_DATA_PTR(array);
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        size_t row_size = VARSIZE(DatumGetPointer(rows[i]));
        memcpy(next, DatumGetPointer(rows[i]), row_size);
        memset(next + row_size, 0, DOUBLEALIGN(row_size) - row_size);
        next += DOUBLEALIGN(row_size);
    }
    return PointerGetDatum(array);
}
