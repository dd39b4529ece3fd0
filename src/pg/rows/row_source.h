/*
 * The row path. A reader writes each row into the batch of a RowSource, together with its sink: the
 * state that the row belongs to. row_source_flush encodes the batch and passes it to a RowConsumer.
 */
#pragma once

#include "pg/support/pg.h"

#include "core/stats/accumulator.h"
#include "formula/encoder/encoder.h"

/* The first member of every consumer's state. Zero-initialized, and then set by the consumer. */
typedef struct RowSink {
    uint64 source_id; /* the source that the state was last prepared for */
    /* If not null, rows of that source bypass the batch and go to this accumulator's block. */
    Accumulator *accumulator;
} RowSink;

/* Rows with one descriptor. */
typedef struct RowSource {
    uint64 id; /* unique in the process, and not 0 */
    StatsDescriptor descriptor;
    Encoder *encoder;    /* null for arrays */
    bool is_identity;    /* the rows of the batch need no encoding */
    void *consumer_data; /* for the consumer that created the source */
    RowBatch batch;
    /* By row of the batch: */
    RowSink **sinks;
    EncodedRow rows[];
} RowSource;

typedef struct RowConsumer {
    /*
     * Called before the first `row_count` rows of `source` are encoded, when their status is either
     * ROW_SKIPPED or ROW_ENCODED. Sets `levels` and `miss_action` in each that is not skipped.
     */
    void (*prepare)(RowSource *source, int row_count);
    /* Called with the same arguments after encoding. Adds each row to its sink. */
    void (*consume)(RowSource *source, int row_count);

    /* Only for an aggregate that the fused scan can run: */
    size_t state_size;
    /* Initializes the zeroed state `sink`, which must make its allocations in `memory`. */
    void (*initialize)(RowSink *sink, MemoryContext memory);
    /* Returns the value of `sink` that the aggregate's combine or deserialize function takes. */
    NullableDatum (*get_partial_state)(const RowSink *sink);
    /*
     * Optional. As get_partial_state, but the result may point to `sink`. It is used only in this
     * process, and `sink` lives until the final function has run.
     */
    NullableDatum (*get_state_reference)(RowSink *sink);
    /*
     * Optional, for a formula whose rows are not those of its statistics. Binds the row type
     * (`type_id`, `type_modifier`). `arguments` are the transition function's `argument_count`,
     * with the state and the row unset; the others are the same on every row, and none is a weight.
     */
    const struct Binding *(*bind)(const NullableDatum *arguments, int argument_count, Oid type_id,
                                  int32 type_modifier);
} RowConsumer;

/*
 * Creates a source of rows with `descriptor`, in batches of `capacity`. Without an `encoder`, its
 * inputs are the columns of `descriptor` after the constant.
 */
RowSource *row_source_create(StatsDescriptor descriptor, Encoder *encoder, int capacity);
/* Sets `*current` to `replacement`, and frees the previous source, if any. It has no encoder. */
void row_source_replace(RowSource **current, RowSource *replacement);

/* Encodes the batch of `source`, passes it to `consumer`, and empties it. */
[[gnu::always_inline]] static inline void row_source_flush(RowSource *source,
                                                           const RowConsumer *consumer) {
    const RowBatch *batch = &source->batch;
    int row_count = batch->row_count;
    /* Emptied first, because a call site can outlive an error. */
    source->batch.row_count = 0;
    consumer->prepare(source, row_count);
    if (!source->is_identity)
        encoder_encode(source->encoder, batch, row_count, source->rows);
    consumer->consume(source, row_count);
}

/* Describes row `row_index` of the batch of `source`; see row_writer_commit for the parameters. */
[[gnu::always_inline]] static inline void
row_source_set_row(RowSource *source, int row_index, RowSink *sink, bool has_null, double weight) {
    source->sinks[row_index] = sink;
    source->rows[row_index].status = has_null || weight == 0 ? ROW_SKIPPED : ROW_ENCODED;
    source->rows[row_index].row.weight = weight;
}

/* Where a reader writes one row. */
typedef struct RowWriter {
    RowSource *source;
    RowSink *sink;
    Accumulator *accumulator; /* null if the row goes to the batch */
} RowWriter;

/* Returns the writer for a row of `source` that belongs to `sink`. */
[[gnu::always_inline]] static inline RowWriter get_row_writer(RowSource *source, RowSink *sink) {
    return (RowWriter){source, sink, sink->source_id == source->id ? sink->accumulator : nullptr};
}

/* Returns the array that the input numbers of the next row of `writer` must be written to. */
[[gnu::always_inline]] static inline double *row_writer_get_numbers(RowWriter writer) {
    return writer.accumulator != nullptr
               ? accumulator_get_next_row(writer.accumulator) + RESPONSE_COLUMN
               : row_batch_get_numbers(&writer.source->batch, writer.source->batch.row_count);
}

/*
 * Ends the row of `writer`, and passes the batch to `consumer` if it is full. The row is skipped if
 * `weight` is 0 or it `has_null`.
 */
[[gnu::always_inline]] static inline void
row_writer_commit(RowWriter writer, bool has_null, double weight, const RowConsumer *consumer) {
    if (writer.accumulator == nullptr) {
        RowBatch *batch = &writer.source->batch;
        row_source_set_row(writer.source, batch->row_count, writer.sink, has_null, weight);
        if (++batch->row_count == batch->capacity)
            row_source_flush(writer.source, consumer);
    } else if (unlikely(has_null || weight == 0)) {
        writer.accumulator->counts.skipped++;
    } else {
        accumulator_commit_row(writer.accumulator, weight);
    }
}

/* To follow row_writer_commit when consecutive rows may belong to different sinks. */
[[gnu::always_inline]] static inline void row_writer_prefetch(RowWriter writer) {
    if (writer.accumulator != nullptr)
        accumulator_prefetch_next_row(writer.accumulator);
}
