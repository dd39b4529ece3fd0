/*
 * A record in the spool is a word, the values, and then the key's bytes if it is passed by
 * reference. The word is the key itself, or the padded size of those bytes.
 */
#include "pg/support/ordered_spool.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "core/base/spool.h"
#include "pg/support/call_site.h"

struct SortKey {
    const char *name;
    Oid type;
    int16 length;
    bool by_value;
    Oid less_than_operator;
    SortSupportData support;
};

/* A copy of the previous record's key. */
typedef struct PreviousKey {
    bool exists;
    Datum value;
    char *bytes;
    size_t capacity;
} PreviousKey;

struct OrderedSpool {
    Spool *records;
    SortKey *key;
    size_t values_size;
    int64 count;
    bool is_sorted;
    PreviousKey previous; /* maintained only while `is_sorted` */
};

typedef struct SortEntry {
    Datum key;
    const double *values;
} SortEntry;

/* Reads from `entries` or `sorter` if either is set, and otherwise directly from the spool. */
struct OrderedReader {
    const OrderedSpool *spool;
    SpoolChunk unread;
    SortEntry *entries;
    int64 read_count;
    Tuplesortstate *sorter;
    TupleTableSlot *sorted_slot;
    double *values;
    PreviousKey previous;
};

SortKey *sort_key_create(FunctionCallInfo fcinfo, int argument_index, const char *name) {
    Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument_index);
    if (!OidIsValid(type))
        elog(ERROR, "could not determine the type of %s", name);
    const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_LT_OPR);
    if (!OidIsValid(entry->lt_opr))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("%s is of type %s, which has no order", name, format_type_be(type)),
                errhint("Give a value that ORDER BY accepts, such as a date or a row number."));

    MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    SortKey *key = palloc(sizeof(SortKey));
    *key = (SortKey){
        .name = name,
        .type = type,
        .length = entry->typlen,
        .by_value = entry->typbyval,
        .less_than_operator = entry->lt_opr,
        .support = {.ssup_cxt = CurrentMemoryContext, .ssup_collation = PG_GET_COLLATION()}};
    PrepareSortSupportFromOrderingOp(key->less_than_operator, &key->support);
    MemoryContextSwitchTo(caller);
    return key;
}

static inline int compare_keys(SortKey *key, Datum a, Datum b) {
    return key->support.comparator(a, b, &key->support);
}

/*
 * Compares `previous` with `value`, and then stores `value` in it. Returns -1 for the first key.
 * The copy is allocated in the memory context of `owner`.
 */
static inline int compare_and_store_key(PreviousKey *previous, void *owner, SortKey *key,
                                        Datum value) {
    int order = previous->exists ? compare_keys(key, previous->value, value) : -1;
    previous->exists = true;
    previous->value = value;
    if (key->by_value)
        return order;
    size_t size = datumGetSize(value, false, key->length);
    if (size > previous->capacity) {
        if (previous->bytes != nullptr)
            pfree(previous->bytes);
        previous->bytes = MemoryContextAlloc(GetMemoryChunkContext(owner), size);
        previous->capacity = size;
    }
    previous->value = PointerGetDatum(memcpy(previous->bytes, DatumGetPointer(value), size));
    return order;
}

OrderedSpool *ordered_spool_create(FunctionCallInfo fcinfo, SortKey *key, int value_count) {
    OrderedSpool *spool = MemoryContextAlloc(get_aggregate_context(fcinfo), sizeof(OrderedSpool));
    *spool = (OrderedSpool){.records = spool_create_in_context_of(spool),
                            .key = key,
                            .values_size = sizeof(double) * (size_t)value_count,
                            .is_sorted = true};
    return spool;
}

double *ordered_spool_append(OrderedSpool *spool, NullableDatum key) {
    SortKey *sort_key = spool->key;
    if (key.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s is NULL", sort_key->name),
                errhint("Every row needs a sort key. Exclude rows with a NULL key with FILTER."));
    Datum value = sort_key->length == -1 ? PointerGetDatum(PG_DETOAST_DATUM(key.value)) : key.value;
    if (spool->is_sorted)
        spool->is_sorted = compare_and_store_key(&spool->previous, spool, sort_key, value) <= 0;

    size_t size = sort_key->by_value ? 0 : datumGetSize(value, false, sort_key->length);
    size_t padded_size = DOUBLEALIGN(size);
    Datum *record = spool_append(spool->records, sizeof(Datum) + spool->values_size + padded_size);
    *record = sort_key->by_value ? value : (Datum)padded_size;
    if (!sort_key->by_value) {
        char *bytes = (char *)(record + 1) + spool->values_size;
        memcpy(bytes, DatumGetPointer(value), size);
        memset(bytes + size, 0, padded_size - size);
    }
    spool->count++;
    return (double *)(record + 1);
}

int64 ordered_spool_get_count(const OrderedSpool *spool) {
    return spool->count;
}

static inline bool read_spooled_entry(OrderedReader *reader, SortEntry *entry) {
    const OrderedSpool *spool = reader->spool;
    while (reader->unread.size == 0)
        if (!spool_read_chunk(spool->records, &reader->unread))
            return false;
    const Datum *record = (const Datum *)reader->unread.data;
    size_t size = sizeof(Datum) + spool->values_size;
    *entry = (SortEntry){*record, (const double *)(record + 1)};
    if (!spool->key->by_value) {
        entry->key = PointerGetDatum(reader->unread.data + size);
        size += *record;
    }
    reader->unread = (SpoolChunk){reader->unread.data + size, reader->unread.size - size};
    return true;
}

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE SortEntry
#define ST_COMPARE_ARG_TYPE SortKey
#define ST_COMPARE(a, b, sort_key) compare_keys(sort_key, (a)->key, (b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* A tuplesort is slow to start and copies the records, but abbreviates long keys and spills. */
static bool should_sort_in_place(const OrderedSpool *spool) {
    constexpr int64 MAX_BY_REFERENCE_COUNT = 1000;
    return spool_is_in_memory(spool->records) &&
           (spool->key->by_value || spool->count <= MAX_BY_REFERENCE_COUNT);
}

static void sort_in_place(OrderedReader *reader) {
    size_t count = (size_t)reader->spool->count;
    reader->entries = MemoryContextAllocHuge(CurrentMemoryContext, sizeof(SortEntry) * count);
    for (size_t i = 0; i < count; i++)
        read_spooled_entry(reader, &reader->entries[i]);
    sort_entries(reader->entries, count, reader->spool->key);
}

static void sort_with_tuplesort(OrderedReader *reader) {
    const OrderedSpool *spool = reader->spool;
    SortKey *key = spool->key;
    TupleDesc type = CreateTemplateTupleDesc(2);
    TupleDescInitEntry(type, 1, "key", key->type, -1, 0);
    TupleDescInitEntry(type, 2, "values", BYTEAOID, -1, 0);
    finalize_tuple_descriptor(type);
    reader->sorter = tuplesort_begin_heap(type, 1, &(AttrNumber){1}, &key->less_than_operator,
                                          &key->support.ssup_collation, &(bool){false}, work_mem,
                                          nullptr, TUPLESORT_NONE);
    reader->sorted_slot = MakeSingleTupleTableSlot(type, &TTSOpsMinimalTuple);
    reader->values = palloc(spool->values_size);

    TupleTableSlot *slot = MakeSingleTupleTableSlot(type, &TTSOpsVirtual);
    bytea *values = palloc(VARHDRSZ + spool->values_size);
    SET_VARSIZE(values, VARHDRSZ + spool->values_size);
    for (SortEntry entry; read_spooled_entry(reader, &entry);) {
        memcpy(VARDATA(values), entry.values, spool->values_size);
        ExecClearTuple(slot);
        slot->tts_values[0] = entry.key;
        slot->tts_values[1] = PointerGetDatum(values);
        slot->tts_isnull[0] = slot->tts_isnull[1] = false;
        tuplesort_puttupleslot(reader->sorter, ExecStoreVirtualTuple(slot));
    }
    ExecDropSingleTupleTableSlot(slot);
    tuplesort_performsort(reader->sorter);
}

OrderedReader *ordered_reader_open(OrderedSpool *spool) {
    OrderedReader *reader = palloc0(sizeof(OrderedReader));
    reader->spool = spool;
    spool_rewind(spool->records);
    if (spool->is_sorted)
        return reader;
    if (should_sort_in_place(spool))
        sort_in_place(reader);
    else
        sort_with_tuplesort(reader);
    return reader;
}

static bool read_sorted_entry(OrderedReader *reader, SortEntry *entry) {
    if (!tuplesort_gettupleslot(reader->sorter, true, false, reader->sorted_slot, nullptr))
        return false;
    slot_getallattrs(reader->sorted_slot);
    const Datum *fields = reader->sorted_slot->tts_values;
    memcpy(reader->values, VARDATA_ANY(DatumGetPointer(fields[1])), reader->spool->values_size);
    *entry = (SortEntry){fields[0], reader->values};
    return true;
}

const double *ordered_reader_next(OrderedReader *reader, bool *is_tied) {
    CHECK_FOR_INTERRUPTS();
    SortEntry entry;
    if (reader->read_count == reader->spool->count)
        return nullptr;
    if (reader->entries != nullptr)
        entry = reader->entries[reader->read_count];
    else if (!(reader->sorter != nullptr ? read_sorted_entry : read_spooled_entry)(reader, &entry))
        elog(ERROR, "expected %lld spooled records, found %lld", (long long)reader->spool->count,
             (long long)reader->read_count);
    reader->read_count++;
    *is_tied = compare_and_store_key(&reader->previous, reader, reader->spool->key, entry.key) == 0;
    return entry.values;
}

void ordered_reader_close(OrderedReader *reader) {
    if (reader->entries != nullptr)
        pfree(reader->entries);
    if (reader->sorter != nullptr) {
        ExecDropSingleTupleTableSlot(reader->sorted_slot);
        tuplesort_end(reader->sorter);
    }
}
