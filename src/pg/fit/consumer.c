#include "pg/fit/consumer.h"

#include "pg/aggregates/statistics_consumer.h"
#include "pg/fit/transfer.h"

static pg_noinline void attach_source(FitState *state, const RowSource *source) {
    const FitCall *call = source->consumer_data;
    fit_state_set_signature(state, call->signature);
    if (!call->plan->keeps_rows)
        return;
    if (state->rows == nullptr)
        state->rows =
            row_store_create(state->signature, call->plan->number_count, call->plan->key_count);
    state->statistics.sink.source_id = source->id;
}

static void prepare_fit_rows(RowSource *source, int row_count) {
    const FitPlan *plan = ((const FitCall *)source->consumer_data)->plan;
    for (int r = 0; r < row_count; r++)
        if (unlikely(source->sinks[r]->source_id != source->id))
            attach_source((FitState *)source->sinks[r], source);
    for (int r = 0; r < row_count && plan->weight_input != NO_INDEX; r++)
        read_weight_column(source, r, plan->weight_input);
    if (!plan->keeps_rows)
        STATISTICS_CONSUMER.prepare(source, row_count);
}

static void consume_fit_rows(RowSource *source, int row_count) {
    const FitPlan *plan = ((const FitCall *)source->consumer_data)->plan;
    if (!plan->keeps_rows) {
        STATISTICS_CONSUMER.consume(source, row_count);
        return;
    }
    RowStore *stores[MAX_BATCH_ROWS];
    for (int r = 0; r < row_count; r++) {
        stores[r] = ((FitState *)source->sinks[r])->rows;
        if (source->rows[r].status == ROW_SKIPPED) {
            stores[r]->skipped_count++;
            stores[r] = nullptr;
        }
    }
    row_stores_append(stores, plan, &source->batch, row_count);
}

static void initialize_fit_state(RowSink *sink, MemoryContext memory) {
    STATISTICS_CONSUMER.initialize(sink, memory);
}

/* If FILTER rejects every row of a group, its state is NULL, as on any other plan. */
static bool has_no_rows(const RowSink *sink) {
    return ((const FitState *)sink)->signature == nullptr;
}

static NullableDatum get_partial_fit_state(const RowSink *sink) {
    if (has_no_rows(sink))
        return (NullableDatum){.isnull = true};
    return (NullableDatum){.value = PointerGetDatum(fit_state_serialize((const FitState *)sink))};
}

static NullableDatum get_fit_state_reference(RowSink *sink) {
    if (has_no_rows(sink))
        return (NullableDatum){.isnull = true};
    return (NullableDatum){.value =
                               PointerGetDatum(fit_state_create_reference((const FitState *)sink))};
}

static const Binding *bind_fit_call(const NullableDatum *arguments, int argument_count, Oid type,
                                    int32 type_modifier) {
    return fit_call_create(fit_signature_create(arguments, argument_count, type, type_modifier),
                           nullptr, true)
        ->binding;
}

const RowConsumer FIT_CONSUMER = {.prepare = prepare_fit_rows,
                                  .consume = consume_fit_rows,
                                  .state_size = sizeof(FitState),
                                  .initialize = initialize_fit_state,
                                  .get_partial_state = get_partial_fit_state,
                                  .get_state_reference = get_fit_state_reference,
                                  .bind = bind_fit_call};
