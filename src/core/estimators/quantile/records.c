#include "core/estimators/quantile/records.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"
#include "core/base/mix.h"

double record_hash_to_uniform(const Record *record, uint64_t seed) {
    return hash_to_uniform(record->id + (seed << 39));
}

static size_t compute_row_record_size(const Row *row) {
    return compute_record_size((size_t)row->entry_count, (size_t)row->dense_count,
                               row->low != nullptr);
}

static Record *initialize_record(Record *record, const Row *row, int64_t id) {
    assert(row->dense_count <= row->entry_count && row->entry_count <= MAX_COLUMNS + 1);
    *record = (Record){.weight = row->weight,
                       .id = (uint64_t)id,
                       .entry_count = (unsigned)row->entry_count,
                       .dense_count = (unsigned)row->dense_count,
                       .has_low = row->low != nullptr};
    size_t size = (size_t)row->entry_count * sizeof(double);
    char *end = mempcpy(record->value, row->values, size);
    if (row->low != nullptr)
        end = mempcpy(end, row->low, size);
    size_t sparse_count = (size_t)(row->entry_count - row->dense_count);
    if (sparse_count > 0)
        memset(mempcpy(end, row->columns + row->dense_count, sparse_count * sizeof(int)), 0,
               sparse_count % 2 * sizeof(int));
    return record;
}

Record *record_create(const Row *row) {
    return initialize_record(host_alloc(compute_row_record_size(row)), row, 0);
}

Record *record_copy(const Record *record) {
    return memcpy(host_alloc(record_get_size(record)), record, record_get_size(record));
}

RecordFile record_file_create(void) {
    return (RecordFile){.spool = spool_create()};
}

void record_file_close(const RecordFile *records) {
    spool_close(records->spool);
}

void record_file_append_row(RecordFile *records, const Row *row) {
    initialize_record(spool_append(records->spool, compute_row_record_size(row)), row,
                      ++records->count);
}

void record_file_append_copy(RecordFile *records, const Record *record) {
    size_t size = record_get_size(record);
    memcpy(spool_append(records->spool, size), record, size);
    records->count++;
}
