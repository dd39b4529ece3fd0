/* The implementation of core/base/record_sort.h for PostgreSQL: a tuplesort of bytea. */
#include "pg/support/pg.h"

#include "catalog/pg_type.h"
#include "utils/typcache.h"

#include "core/base/record_sort.h"
#include "pg/compat/datum_sort.h"

struct RecordSort {
    Tuplesortstate *tuples;
    bool is_sorted;
    size_t record_size;
    bytea *buffer;
};

RecordSort *record_sort_create(size_t record_size) {
    RecordSort *sort = palloc(sizeof(RecordSort));
    *sort = (RecordSort){.tuples = tuplesort_begin_datum(
                             BYTEAOID, lookup_type_cache(BYTEAOID, TYPECACHE_LT_OPR)->lt_opr,
                             InvalidOid, false, work_mem, nullptr, TUPLESORT_NONE),
                         .record_size = record_size,
                         .buffer = palloc(VARHDRSZ + record_size)};
    SET_VARSIZE(sort->buffer, VARHDRSZ + record_size);
    return sort;
}

void record_sort_add(RecordSort *sort, const void *record) {
    memcpy(VARDATA(sort->buffer), record, sort->record_size);
    tuplesort_putdatum(sort->tuples, PointerGetDatum(sort->buffer), false);
}

bool record_sort_read(RecordSort *sort, void *record) {
    CHECK_FOR_INTERRUPTS();
    if (!sort->is_sorted)
        tuplesort_performsort(sort->tuples);
    sort->is_sorted = true;
    Datum value;
    if (!copy_sorted_datum(sort->tuples, &value)) {
        tuplesort_end(sort->tuples);
        pfree(sort->buffer);
        pfree(sort);
        return false;
    }
    memcpy(record, VARDATA(DatumGetPointer(value)), sort->record_size);
    pfree(DatumGetPointer(value));
    return true;
}
