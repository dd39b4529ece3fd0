#include "pg/rows/row_source.h"

RowSource *row_source_create(StatsDescriptor descriptor, Encoder *encoder, int capacity) {
    static uint64 last_id = 0;
    int input_count =
        encoder != nullptr ? encoder->inputs.count : Max(descriptor.column_count - 1, 0);
    RowSource *source =
        palloc0(sizeof(RowSource) + (sizeof(EncodedRow) + sizeof(RowSink *)) * (size_t)capacity);
    *source = (RowSource){.id = ++last_id,
                          .descriptor = descriptor,
                          .encoder = encoder,
                          .is_identity = encoder == nullptr || encoder->is_identity,
                          .batch = row_batch_create(encoder, input_count, capacity),
                          .sinks = (RowSink **)(source->rows + capacity)};
    for (int r = 0; r < capacity && source->is_identity; r++)
        source->rows[r].row = row_batch_get_row(&source->batch, r);
    return source;
}

void row_source_replace(RowSource **current, RowSource *replacement) {
    RowSource *source = *current;
    *current = replacement;
    if (source == nullptr)
        return;
    Assert(source->encoder == nullptr);
    if (source->descriptor.schema != nullptr)
        pfree((char *)source->descriptor.schema);
    pfree(source->batch.numbers);
    pfree(source);
}
