#include "core/stats/row_table.h"

#include <string.h>

#include "core/base/host.h"
#include "core/base/prefetch.h"

RowTable row_table_create(const void *owner, int number_count, int key_count) {
    size_t word_count = (size_t)number_count + ((size_t)key_count + 1) / 2;
    return (RowTable){.spool = spool_create_in_context_of(owner),
                      .number_count = number_count,
                      .key_count = key_count,
                      .record_size = (word_count > 0 ? word_count : 1) * sizeof(double)};
}

RecordBatch record_batch_open(const RowTable *table) {
    spool_rewind(table->spool);
    return (RecordBatch){.table = table};
}

bool record_batch_advance(RecordBatch *batch, int capacity) {
    size_t record_size = batch->table->record_size;
    size_t consumed_size = (size_t)batch->row_count * record_size;
    host_check_interrupts();
    if (consumed_size < batch->chunk.size)
        batch->chunk =
            (SpoolChunk){batch->chunk.data + consumed_size, batch->chunk.size - consumed_size};
    else if (!spool_read_chunk(batch->table->spool, &batch->chunk))
        return false;
    size_t record_count = batch->chunk.size / record_size;
    batch->row_count = record_count < (size_t)capacity ? (int)record_count : capacity;
    /* The next batch is loaded while this one is processed. */
    size_t size = (size_t)batch->row_count * record_size;
    prefetch_bytes(batch->chunk.data + size,
                   size < batch->chunk.size - size ? size : batch->chunk.size - size);
    return true;
}

void row_table_append_copy(RowTable *table, const RecordBatch *batch, int row_index) {
    memcpy(row_table_append(table), record_batch_get_numbers(batch, row_index), table->record_size);
}
