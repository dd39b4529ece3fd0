/* The implementation of core/base/record_sort.h for the standalone tests: in memory. */
#include "core/base/record_sort.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"

struct RecordSort {
    Bytes records;
    size_t record_size;
    size_t read_offset;
};

RecordSort *record_sort_create(size_t record_size) {
    RecordSort *sort = NEW(RecordSort, 1);
    sort->record_size = record_size;
    return sort;
}

void record_sort_add(RecordSort *sort, const void *record) {
    bytes_put(&sort->records, record, sort->record_size);
}

static int compare_records(const void *left, const void *right, void *sort) {
    return memcmp(left, right, ((const RecordSort *)sort)->record_size);
}

bool record_sort_read(RecordSort *sort, void *record) {
    if (sort->read_offset == sort->records.size)
        return false;
    if (sort->read_offset == 0)
        qsort_r(sort->records.data, sort->records.size / sort->record_size, sort->record_size,
                compare_records, sort);
    memcpy(record, sort->records.data + sort->read_offset, sort->record_size);
    sort->read_offset += sort->record_size;
    return true;
}
