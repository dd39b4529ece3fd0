/* Reads and builds float8 arrays. In the make_*_result functions, NaN becomes NULL. */
#pragma once

#include "pg/support/pg.h"

#include "utils/array.h"

typedef struct Float8Array {
    int count;
    const void *data;         /* unaligned; NULL elements are not stored */
    const uint8 *null_bitmap; /* the null bitmap, or null if no element is NULL */
} Float8Array;

/* Raises an error that names `argument_name` if `dimension_count` exceeds 1. */
void require_one_dimension(int dimension_count, const char *argument_name);
/* The slow path of float8_array_from_datum, for any `array`. */
Float8Array float8_array_detoast(Datum array, const char *argument_name);

/*
 * Returns the int32 at `offset` in an ArrayType, whose bytes after the varlena header are `body`.
 */
static inline int32 read_array_header_word(const char *body, size_t offset) {
    int32 word;
    memcpy(&word, body + offset - VARHDRSZ, sizeof word);
    return word;
}

/*
 * Returns a view of `array`, without a copy if it is inline, uncompressed and has no NULL. Raises
 * an error that names `argument_name` if it has several dimensions.
 */
[[gnu::always_inline]] static inline Float8Array
float8_array_from_datum(Datum array, const char *argument_name) {
    const void *pointer = DatumGetPointer(array);
    if (likely(!VARATT_IS_EXTERNAL(pointer) && !VARATT_IS_COMPRESSED(pointer))) {
        const char *body = VARDATA_ANY(pointer);
        if (likely(read_array_header_word(body, offsetof(ArrayType, ndim)) == 1 &&
                   read_array_header_word(body, offsetof(ArrayType, dataoffset)) == 0))
            return (Float8Array){read_array_header_word(body, sizeof(ArrayType)),
                                 body + ARR_OVERHEAD_NONULLS(1) - VARHDRSZ, nullptr};
    }
    /* Copied field by field, so that the fast path's result can stay in registers. */
    Float8Array detoasted = float8_array_detoast(array, argument_name);
    return (Float8Array){detoasted.count, detoasted.data, detoasted.null_bitmap};
}

/* Returns whether the zero-based element `i` of `array` is not NULL. */
static inline bool float8_array_has_element(Float8Array array, int i) {
    return array.null_bitmap == nullptr || (array.null_bitmap[i / 8] & (1 << (i % 8))) != 0;
}

/* The slow path of float8_array_unpack, for an `array` that has a null bitmap. */
void float8_array_unpack_with_nulls(Float8Array array, double null_value, double *out);

/* Copies `count` doubles from the unaligned `from` to `out`. Short copies avoid a function call. */
[[gnu::always_inline]] static inline void copy_doubles(double *out, const void *from, int count) {
    constexpr int MAX_UNROLLED_COUNT = 4;
    if (count > MAX_UNROLLED_COUNT) {
        memcpy(out, from, (size_t)count * sizeof(double));
        return;
    }
#pragma GCC unroll 4
    for (int i = 0; i < MAX_UNROLLED_COUNT; i++)
        if (i < count)
            memcpy(out + i, (const char *)from + i * sizeof(double), sizeof(double));
}

/* Writes every element of `array` to `out`, with `null_value` for a NULL. */
[[gnu::always_inline]] static inline void float8_array_unpack(Float8Array array, double null_value,
                                                              double *out) {
    if (array.null_bitmap != nullptr)
        float8_array_unpack_with_nulls(array, null_value, out);
    else
        copy_doubles(out, array.data, array.count);
}

/* Returns an array of `count` uninitialized elements. `count` must be positive. */
ArrayType *float8_array_allocate(int count);
/* Returns an array of the `count` `values`, with NULL where `nulls` is true. NaN is preserved. */
Datum make_float8_array_with_nulls(const double *values, const bool *nulls, int count);

/* Returns an array of the `count` `values`. */
Datum make_float8_array_result(const double *values, int count);
/* Returns a `row_count` × `column_count` array of the row-major `values`. */
Datum make_matrix_result(const double *values, int row_count, int column_count);
/*
 * Returns an array of the `count` flat `rows` of the composite `type`. `count` must be positive.
 * Unlike construct_array, it checks for interrupts, because the rows can total 500 MB.
 */
Datum make_composite_array_result(const Datum *rows, int count, Oid type);
