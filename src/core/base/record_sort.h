/*
 * Sorts records of one size by their bytes, in temporary files past the memory limit. PostgreSQL
 * implements this in pg/support/record_sort.c and the standalone tests in test/native.
 */
#pragma once

#include <stddef.h>

typedef struct RecordSort RecordSort;

/* Returns an empty sort of records of `record_size` bytes. */
[[nodiscard]] RecordSort *record_sort_create(size_t record_size);
/* Adds a copy of `record` to `sort`. */
void record_sort_add(RecordSort *sort, const void *record);
/*
 * Copies the next record of `sort`, in the order of memcmp, to `record`. At the end, frees `sort`
 * and returns false. No record may be added after the first call.
 */
bool record_sort_read(RecordSort *sort, void *record);
