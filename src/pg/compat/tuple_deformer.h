/* Computes the offsets of a tuple's attributes, up to the last required one, without copying. */
#pragma once

#include "pg/compat/version.h"

#include "access/htup_details.h"
#include "access/tupmacs.h"

typedef struct StoredColumn {
    int16 length; /* -1 or -2 if it varies, as attlen */
    uint8 alignment;
    bool by_value;
    bool needed; /* deformer_require_column was called for it */
    /* The default for tuples that were stored before the column was added, or null. */
    const char *missing;
} StoredColumn;

constexpr intptr_t NULL_OFFSET = INTPTR_MIN;

typedef struct TupleDeformer {
    StoredColumn *columns;
    int needed_count; /* the columns up to the last one that is read */
    int fixed_count;  /* the columns whose offset is the same in every tuple that has no NULL */
    intptr_t fixed_end;
    intptr_t *regular_offsets;
    intptr_t *irregular_offsets;
} TupleDeformer;

/* The attributes of one tuple. An offset can be NULL_OFFSET only without `has_fixed_layout`. */
typedef struct AttributeOffsets {
    const char *data;
    const intptr_t *offsets;
    bool has_fixed_layout;
} AttributeOffsets;

/* Creates a deformer for tuples of `type`, with no required column. */
TupleDeformer deformer_create(TupleDesc type);
/* Makes `deformer` compute the offset of the zero-based `column`. */
void deformer_require_column(TupleDeformer *deformer, int column);

/* Returns `offset`, rounded up to the alignment of `column`. */
static inline intptr_t align_offset(intptr_t offset, const StoredColumn *column) {
    return (offset + column->alignment - 1) & -(intptr_t)column->alignment;
}

/* Returns the offset of the fixed-length `column` that follows `end`, and moves `end` past it. */
static inline intptr_t advance_fixed_offset(const StoredColumn *column, intptr_t *end) {
    intptr_t start = align_offset(*end, column);
    *end = start + column->length;
    return start;
}

/* Returns whether the varlena `value` is inline with a one-byte header, so that it is unaligned. */
static inline bool has_short_header(const char *value) {
    return VARATT_IS_1B(value) && !VARATT_IS_1B_E(value);
}

/* As advance_fixed_offset with `end`, for a variable-length `column` in a tuple's `data`. */
static inline intptr_t advance_variable_offset(const StoredColumn *column, const char *data,
                                               intptr_t *end) {
    intptr_t start = *end;
    if (unlikely(column->length == -2)) {
        *end = start + (intptr_t)strlen(data + start) + 1;
    } else if (likely(has_short_header(data + start))) {
        *end = start + (intptr_t)VARSIZE_1B(data + start);
    } else {
        start = VARATT_NOT_PAD_BYTE(data + start) ? start : align_offset(start, column);
        *end = start + (intptr_t)VARSIZE_ANY(data + start);
    }
    return start;
}

/* Returns whether `tuple` stores its first `count` columns, and none of them is NULL. */
static inline bool has_leading_columns(HeapTupleHeader tuple, int count) {
    if (unlikely(HeapTupleHeaderGetNatts(tuple) < count))
        return false;
    if (likely((tuple->t_infomask & HEAP_HASNULL) == 0))
        return true;
    unsigned null_bits = 0;
    for (int i = 0; i < count / BITS_PER_BYTE; i++)
        null_bits |= (uint8)~tuple->t_bits[i];
    if (count % BITS_PER_BYTE != 0)
        null_bits |= ~tuple->t_bits[count / BITS_PER_BYTE] & ((1U << count % BITS_PER_BYTE) - 1);
    return null_bits == 0;
}

/* Sets the `offsets` that follow the fixed columns of `deformer`, for `data` without NULLs. */
void deform_variable_columns(const TupleDeformer *deformer, const char *data, intptr_t *offsets);
/* deform_tuple with `deformer` into `offsets`, for a `tuple` with NULLs or missing columns. */
AttributeOffsets deform_irregular_tuple(const TupleDeformer *deformer, HeapTupleHeader tuple,
                                        intptr_t *offsets);

/* Returns the offsets of the required columns of `tuple`, valid until `deformer` is used again. */
static inline AttributeOffsets deform_tuple(const TupleDeformer *deformer, HeapTupleHeader tuple) {
    if (unlikely(!has_leading_columns(tuple, deformer->needed_count)))
        return deform_irregular_tuple(deformer, tuple, deformer->irregular_offsets);
    const char *data = (const char *)tuple + tuple->t_hoff;
    if (deformer->needed_count > deformer->fixed_count)
        deform_variable_columns(deformer, data, deformer->regular_offsets);
    return (AttributeOffsets){data, deformer->regular_offsets, true};
}

/* Returns whether `column` of `tuple` is NULL. */
static inline bool is_attribute_null(AttributeOffsets tuple, int column) {
    return !tuple.has_fixed_layout && tuple.offsets[column] == NULL_OFFSET;
}

/* Returns the address of `column` of `tuple`, which must not be NULL. */
static inline const char *get_attribute_pointer(AttributeOffsets tuple, int column) {
    return (const char *)((intptr_t)tuple.data + tuple.offsets[column]);
}

/* Returns the value of `column` of `tuple`, which `deformer` produced. It must not be NULL. */
static inline Datum get_attribute_datum(const TupleDeformer *deformer, AttributeOffsets tuple,
                                        int column) {
    const StoredColumn *stored = &deformer->columns[column];
    return fetch_att(get_attribute_pointer(tuple, column), stored->by_value, stored->length);
}
