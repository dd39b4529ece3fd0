#include "pg/compat/tuple_former.h"

#include "access/htup_details.h"
#include "funcapi.h"

#include "pg/compat/tuple_deformer.h"

constexpr size_t HEADER_SIZE = MAXALIGN(SizeofHeapTupleHeader);

struct TupleFormer {
    TupleDesc type;
    Datum *values;
    bool *nulls;
    /* If every field is passed by value: the layout of a record without NULLs, and its header. */
    TupleDeformer layout;
    const char *header;
    bool has_padding;
};

static pg_noinline Datum form_general_record(const TupleFormer *former,
                                             const NullableDatum *fields) {
    for (int i = 0; i < former->type->natts; i++) {
        former->values[i] = fields[i].value;
        former->nulls[i] = fields[i].isnull;
    }
    return HeapTupleGetDatum(heap_form_tuple(former->type, former->values, former->nulls));
}

TupleFormer *former_create(TupleDesc type) {
    TupleFormer *former = palloc(sizeof(TupleFormer));
    *former = (TupleFormer){.type = type,
                            .values = palloc0(sizeof(Datum) * (size_t)type->natts),
                            .nulls = palloc0(sizeof(bool) * (size_t)type->natts),
                            .layout = deformer_create(type)};
    intptr_t data_size = 0;
    for (int i = 0; i < type->natts; i++) {
        if (!former->layout.columns[i].by_value)
            return former;
        data_size += former->layout.columns[i].length;
    }
    former->has_padding = data_size != former->layout.fixed_end;
    former->header =
        DatumGetPointer(HeapTupleGetDatum(heap_form_tuple(type, former->values, former->nulls)));
    return former;
}

Datum form_record(const TupleFormer *former, const NullableDatum *fields) {
    if (former->header == nullptr)
        return form_general_record(former, fields);
    const TupleDeformer *layout = &former->layout;
    char *record = palloc(HEADER_SIZE + (size_t)layout->fixed_end);
    memcpy(record, former->header, HEADER_SIZE);
    if (former->has_padding)
        memset(record + HEADER_SIZE, 0, (size_t)layout->fixed_end);
    for (int i = 0; i < layout->fixed_count; i++) {
        if (unlikely(fields[i].isnull))
            return form_general_record(former, fields);
        store_att_byval(record + HEADER_SIZE + layout->regular_offsets[i], fields[i].value,
                        layout->columns[i].length);
    }
    return PointerGetDatum(record);
}
