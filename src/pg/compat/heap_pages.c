#include "pg/compat/heap_pages.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buf_internals.h"
#include "storage/bufmgr.h"

#include "core/base/prefetch.h"

/*
 * A table's pages are scattered over shared buffers, so the CPU cannot predict the next address.
 * Prefetching a page that is not in them costs a system call, and the heap's read caches it anyway.
 */
static const char *prefetch_next_page(PageReader *reader) {
    constexpr int PAGES_SKIPPED_AFTER_MISS = 128;
    const HeapScanDescData *heap = (HeapScanDesc)reader->scan;
    if (reader->pages_until_prefetch > 0) {
        reader->pages_until_prefetch--;
        return nullptr;
    }
    if (heap->rs_cblock + 1 >= heap->rs_nblocks)
        return nullptr;
    Buffer buffer =
        PrefetchBuffer(reader->scan->rs_rd, MAIN_FORKNUM, heap->rs_cblock + 1).recent_buffer;
    if (!BufferIsValid(buffer)) {
        reader->pages_until_prefetch = PAGES_SKIPPED_AFTER_MISS;
        return nullptr;
    }
    if (!BufferIsLocal(buffer))
        __builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
    const char *next_page = BufferGetBlock(buffer);
    prefetch_bytes(next_page, SizeOfPageHeaderData + sizeof(ItemIdData) * (size_t)heap->rs_ntuples);
    return next_page;
}

/* Equals `count` calls of pgstat_count_heap_getnext. */
static void count_returned_tuples(Relation relation, int count) {
    if (!pgstat_should_count_relation(relation))
        return;
#if PG_VERSION_NUM >= 160000
    relation->pgstat_info->counts.tuples_returned += count;
#else
    relation->pgstat_info->t_counts.t_tuples_returned += count;
#endif
}

bool read_page(PageReader *reader, TupleBatch *batch) {
    CHECK_FOR_INTERRUPTS();
    TableScanDesc scan = reader->scan;
    HeapScanDesc heap = (HeapScanDesc)scan;
    HeapTuple first = heap_getnext(scan, ForwardScanDirection);
    if (first == nullptr)
        return false;

    batch->headers[0] = first->t_data;
    batch->count = 1;
    /* Under a snapshot that is not MVCC, the heap gives one tuple at a time. */
    if ((scan->rs_flags & SO_ALLOW_PAGEMODE) == 0)
        return true;

    reader->next_page = prefetch_next_page(reader);
    Page page = BufferGetPage(heap->rs_cbuf);
    const OffsetNumber *visible = heap->rs_vistuples + heap->rs_cindex;
    int count = heap->rs_ntuples - heap->rs_cindex;
    for (int i = 1; i < count; i++)
        batch->headers[i] = (HeapTupleHeader)PageGetItem(page, PageGetItemId(page, visible[i]));
    count_returned_tuples(scan->rs_rd, count - 1);
    batch->count = count;
    heap->rs_cindex = heap->rs_ntuples - 1;
    return true;
}
