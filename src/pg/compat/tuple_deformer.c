#include "pg/compat/tuple_deformer.h"

#include "utils/datum.h"

#include "core/base/host.h"

static const char *get_missing_value(TupleDesc type, int column) {
    const FormData_pg_attribute *attribute = TupleDescAttr(type, column);
    bool is_null;
    Datum value = getmissingattr(type, column + 1, &is_null);
    if (is_null)
        return nullptr;
    if (!attribute->attbyval)
        return DatumGetPointer(datumCopy(value, false, attribute->attlen));
    char *stored = palloc(sizeof(Datum));
    store_att_byval(stored, value, attribute->attlen);
    return stored;
}

TupleDeformer deformer_create(TupleDesc type) {
    TupleDeformer deformer = {.columns = NEW(StoredColumn, type->natts),
                              .regular_offsets = NEW(intptr_t, type->natts),
                              .irregular_offsets = NEW(intptr_t, type->natts)};
    for (int i = 0; i < type->natts; i++) {
        const FormData_pg_attribute *attribute = TupleDescAttr(type, i);
        StoredColumn *column = &deformer.columns[i];
        *column =
            (StoredColumn){attribute->attlen, (uint8)att_align_nominal(1, attribute->attalign),
                           attribute->attbyval, false, get_missing_value(type, i)};
        if (deformer.fixed_count == i && column->length > 0) {
            deformer.regular_offsets[i] = advance_fixed_offset(column, &deformer.fixed_end);
            deformer.fixed_count++;
        }
    }
    return deformer;
}

void deformer_require_column(TupleDeformer *deformer, int column) {
    deformer->columns[column].needed = true;
    deformer->needed_count = Max(deformer->needed_count, column + 1);
}

static inline intptr_t advance_offset(const StoredColumn *column, const char *data, intptr_t *end) {
    return column->length > 0 ? advance_fixed_offset(column, end)
                              : advance_variable_offset(column, data, end);
}

void deform_variable_columns(const TupleDeformer *deformer, const char *data, intptr_t *offsets) {
    intptr_t end = deformer->fixed_end;
    for (int i = deformer->fixed_count; i < deformer->needed_count; i++)
        offsets[i] = advance_offset(&deformer->columns[i], data, &end);
}

AttributeOffsets deform_irregular_tuple(const TupleDeformer *deformer, HeapTupleHeader tuple,
                                        intptr_t *offsets) {
    const char *data = (const char *)tuple + tuple->t_hoff;
    bool has_nulls = (tuple->t_infomask & HEAP_HASNULL) != 0;
    int stored_count = Min(deformer->needed_count, HeapTupleHeaderGetNatts(tuple));
    intptr_t end = 0;
    for (int i = 0; i < stored_count; i++)
        offsets[i] = has_nulls && att_isnull(i, tuple->t_bits)
                         ? NULL_OFFSET
                         : advance_offset(&deformer->columns[i], data, &end);
    for (int i = stored_count; i < deformer->needed_count; i++) {
        const char *missing = deformer->columns[i].missing;
        offsets[i] = missing == nullptr ? NULL_OFFSET : (intptr_t)missing - (intptr_t)data;
    }
    return (AttributeOffsets){data, offsets, false};
}
