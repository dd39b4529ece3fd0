#include "pg/aggregates/statistics_consumer.h"

#include "pg/types/values.h"

void prepare_statistics(RowSource *source, int row_count) {
    bool needs_levels =
        source->encoder != nullptr && formula_needs_level_dictionary(source->encoder->formula);
    for (int r = 0; r < row_count; r++) {
        StatsState *state = (StatsState *)source->sinks[r];
        if (state->sink.source_id != source->id) {
            state_set_descriptor(state, source->descriptor);
            state->sink = (RowSink){.source_id = source->id};
        }
        EncodedRow *encoded = &source->rows[r];
        if (!needs_levels || encoded->status == ROW_SKIPPED)
            continue;
        state_expand(state);
        encoded->levels = state->expanded->builder->levels;
        encoded->miss_action = state->expanded->pool != nullptr ? MISS_DEFER : MISS_ADD;
    }
}

/*
 * For row `row_index` of `source`, which would add a column to a state in a pool. Returns false if
 * the row was deferred, and otherwise encodes it.
 */
static pg_noinline bool add_missing_levels(RowSource *source, int row_index,
                                           ExpandedStats *expanded) {
    EncodedRow *encoded = &source->rows[row_index];
    TermExpander *expander = source->encoder->expander;
    if (state_pool_is_full(expanded->pool)) {
        defer_row(expanded->pool, &expanded->deferred, expander, row_index, encoded->row.weight);
        return false;
    }
    encoded->miss_action = MISS_ADD;
    term_expander_expand(expander, row_index, 1, source->rows);
    return true;
}

/*
 * Adds the rows of `source` from index `first` to the block of `builder`, while they have the sink
 * of that row and need nothing but copying. Returns the index after the last one that was added.
 */
static pg_noinline int buffer_run(const RowSource *source, int first, int row_count,
                                  StatsBuilder *builder) {
    RowSink *const *sinks = source->sinks;
    const RowSink *sink = sinks[first];
    stats_builder_widen(builder);
    BlockCursor cursor = block_cursor_open(builder->accumulator);
    ptrdiff_t r = first;
    for (; r < row_count && sinks[r] == sink && source->rows[r].status == ROW_ENCODED &&
           block_cursor_accepts(&cursor, &source->rows[r].row);
         r++)
        block_cursor_append(&cursor, &source->rows[r].row);
    block_cursor_close(&cursor);
    return (int)r;
}

static void consume_statistics(RowSource *source, int row_count) {
    constexpr int LOOKAHEAD_ROWS = 4;
    for (int r = 0; r < row_count; r++) {
        StatsState *state = (StatsState *)source->sinks[r];
        if (r + LOOKAHEAD_ROWS < row_count) {
            const StatsState *later = (const StatsState *)source->sinks[r + LOOKAHEAD_ROWS];
            if (later->flat != nullptr) {
                prefetch_flat_state(later->flat);
            } else if (later == state && !source->is_identity && state_has_block(state)) {
                int end = buffer_run(source, r, row_count, state->expanded->builder);
                if (end > r) {
                    r = end - 1;
                    continue;
                }
            }
        }
        RowStatus status = source->rows[r].status;
        if (status == ROW_SKIPPED) {
            state_get_counts(state)->skipped++;
            continue;
        }
        if (unlikely(status != ROW_ENCODED) && !add_missing_levels(source, r, state->expanded))
            continue;
        state_add_row(state, &source->rows[r].row);
        if (source->is_identity && state_has_block(state))
            state->sink.accumulator = state->expanded->builder->accumulator;
    }
}

static void initialize_statistics(RowSink *sink, MemoryContext memory) {
    *(StatsState *)sink = (StatsState){.memory = memory, .owns_flat = true};
}

static NullableDatum get_partial_statistics(const RowSink *sink) {
    Stats *stats = (Stats *)state_get_stats((const StatsState *)sink);
    return (NullableDatum){stats != nullptr ? make_stats_result(stats) : 0, stats == nullptr};
}

const RowConsumer STATISTICS_CONSUMER = {.prepare = prepare_statistics,
                                         .consume = consume_statistics,
                                         .state_size = sizeof(StatsState),
                                         .initialize = initialize_statistics,
                                         .get_partial_state = get_partial_statistics};
