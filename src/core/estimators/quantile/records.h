/* Rows stored for multiple passes, in a spool. */
#pragma once

#include "core/base/spool.h"
#include "core/stats/gram.h"

typedef struct RecordFile {
    Spool *spool;
    int64_t count;
} RecordFile;

typedef struct Record {
    double weight;
    uint64_t id : 39; /* 1-based insertion order; a copy has the same id */
    uint64_t entry_count : 12;
    uint64_t dense_count : 12;
    uint64_t has_low : 1;
    double value[]; /* followed by the low words, then the columns of the sparse entries */
} Record;

static_assert(MAX_COLUMNS < 1 << 12);

/*
 * Returns the size in bytes of a record with `entry_count` entries, of which `dense_count` are
 * dense, and with low words if `has_low`.
 */
static inline size_t compute_record_size(size_t entry_count, size_t dense_count, bool has_low) {
    return sizeof(Record) +
           ((entry_count << has_low) + (entry_count - dense_count + 1) / 2) * sizeof(double);
}

/* Returns the size of `record` in bytes. */
static inline size_t record_get_size(const Record *record) {
    return compute_record_size(record->entry_count, record->dense_count, record->has_low);
}

/* Returns a row that refers to the entries of `record`. */
static inline Row record_get_row(const Record *record) {
    const double *end = record->value + ((size_t)record->entry_count << record->has_low);
    return (Row){.entry_count = record->entry_count,
                 .dense_count = record->dense_count,
                 .values = record->value,
                 .low = record->has_low ? record->value + record->entry_count : nullptr,
                 .columns = (const int *)end - record->dense_count,
                 .weight = record->weight};
}

/* Returns a pseudorandom number in [0, 1) that depends only on record->id and `seed`. */
double record_hash_to_uniform(const Record *record, uint64_t seed);
/* Allocates a record with the entries and weight of `row`, and id 0. */
Record *record_create(const Row *row);
/* Allocates a copy of `record`. */
Record *record_copy(const Record *record);

/* Creates an empty file. */
RecordFile record_file_create(void);
/* Releases the storage of `records`. */
void record_file_close(const RecordFile *records);
/* Appends `row` to `records`, with the next id. */
void record_file_append_row(RecordFile *records, const Row *row);
/* Appends a copy of `record` to `records`, with the same id. */
void record_file_append_copy(RecordFile *records, const Record *record);

typedef struct RecordCursor {
    const RecordFile *records;
    SpoolChunk unread;
} RecordCursor;

/*
 * Rewinds `records` and returns a cursor at its start. This invalidates any earlier cursor on it.
 */
static inline RecordCursor record_cursor_open(const RecordFile *records) {
    spool_rewind(records->spool);
    return (RecordCursor){.records = records};
}

/*
 * Returns the next record of `cursor`, which is valid until the next call, or nullptr at the end.
 */
static inline const Record *record_cursor_next(RecordCursor *cursor) {
    if (cursor->unread.size == 0 && !spool_read_chunk(cursor->records->spool, &cursor->unread))
        return nullptr;
    const Record *record = (const Record *)cursor->unread.data;
    size_t size = record_get_size(record);
    cursor->unread = (SpoolChunk){cursor->unread.data + size, cursor->unread.size - size};
    return record;
}

/* Loops over the RecordFile that `source` points to, with `record` as the loop variable. */
#define FOR_EACH_RECORD(record, source)                                                            \
    for (RecordCursor cursor = record_cursor_open(source); cursor.records != nullptr;              \
         cursor.records = nullptr)                                                                 \
        for (const Record *(record); ((record) = record_cursor_next(&cursor)) != nullptr;)
