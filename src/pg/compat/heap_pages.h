/*
 * The visible tuples of a heap, a page at a time. PostgreSQL's heap scan selects the pages,
 * prunes them, checks visibility and takes the predicate locks; this iterates over its result.
 */
#pragma once

#include "pg/compat/version.h"

#include "access/heapam.h"
#include "storage/bufpage.h"

#include "pg/compat/tuple_batch.h"

typedef struct PageReader {
    TableScanDesc scan;
    int pages_until_prefetch;
    const char *next_page; /* its probable address, or null; not pinned, so only for prefetching */
} PageReader;

/*
 * Sets the headers of `batch` to the tuples of the next page of `reader`, which stays pinned until
 * the next call. There is at least one. Returns false at the end of the scan.
 */
bool read_page(PageReader *reader, TupleBatch *batch);
