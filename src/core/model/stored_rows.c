#include "core/model/stored_rows.h"

#include "core/base/progress.h"
#include "core/stats/accumulator.h"

static void apply_stages(RowStage *stage, StoredBatch *batch) {
    if (stage->previous != nullptr)
        apply_stages(stage->previous, batch);
    stage->apply(stage, batch);
}

bool stored_rows_read(StoredRows rows, StoredBatch *batch) {
    if (!record_batch_advance(&batch->records, rows.encoding->capacity))
        return false;
    batch->row_count = batch->records.row_count;
    apply_stages(rows.last_stage, batch);
    return true;
}

static void add_batch(Accumulator *accumulator, const StoredBatch *batch) {
    const Row *end = batch->rows + batch->row_count;
    for (const Row *row = batch->rows; row < end;) {
        if (row->weight != 0)
            accumulator_add(accumulator, row);
        row++;
        if (!accumulator_has_block(accumulator))
            continue;
        BlockCursor cursor = block_cursor_open(accumulator);
        for (; row < end && row->weight != 0 && block_cursor_accepts(&cursor, row); row++)
            block_cursor_append(&cursor, row);
        block_cursor_close(&cursor);
    }
}

Stats *stored_rows_compute_gram(StoredRows rows) {
    StatsDescriptor descriptor = {.response_count = 1, .column_count = rows.encoding->column_count};
    Stats *empty = stats_create(descriptor);
    GramView gram = stats_get_gram(empty);
    Accumulator *accumulator = accumulator_create(&gram);
    host_free(empty);
    int64_t row_count = 0;
    FOR_EACH_BATCH (batch, rows) {
        if (rows.encoding->column_count > accumulator->gram.column_count)
            accumulator_widen(accumulator, rows.encoding->column_count);
        add_batch(accumulator, &batch);
        row_count += batch.row_count;
        REPORT_PROGRESS("cross products: row %lld of %lld", (long long)row_count,
                        (long long)rows.table->row_count);
    }
    descriptor.column_count = accumulator->gram.column_count;
    Stats *stats = stats_create(descriptor);
    gram = stats_get_gram(stats);
    gram_copy(&gram, accumulator_get_gram(accumulator));
    accumulator_free(accumulator);
    return stats;
}
