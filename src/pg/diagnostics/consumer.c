#include "pg/diagnostics/consumer.h"

#include "pg/diagnostics/second_scan.h"

/* The arguments that are the same on every row. */
typedef struct ConstantCall {
    const SecondScanKind *kind;
    LoadedModel *loaded; /* null for a NULL model */
    int option;
    double weight;
    bool reads_rows;
} ConstantCall;

/* Returns a binding of `type` that reads no column. */
static Binding *create_empty_binding(RowType type) {
    type.binding->source = row_source_create((StatsDescriptor){}, nullptr, MAX_BATCH_ROWS);
    return type.binding;
}

const Binding *second_scan_bind(const SecondScanKind *kind, const NullableDatum *arguments,
                                int argument_count, Oid type_id, int32 type_modifier) {
    /* Groups rarely share a model, so a batch may create more states than one of statistics. */
    constexpr int COLUMN_DISCOUNT = 4;
    constexpr int DATA_ARGUMENT = MODEL_ARGUMENT + 1;
    int weight_index = DATA_ARGUMENT + kind->option_count + 1;
    RowArguments positions = {DATA_ARGUMENT, DATA_ARGUMENT,
                              weight_index < argument_count ? weight_index : 0, true};
    ConstantCall *call = palloc(sizeof(ConstantCall));
    *call =
        (ConstantCall){.kind = kind, .option = second_scan_read_option(kind, arguments, positions)};
    if (!arguments[MODEL_ARGUMENT].isnull) {
        call->loaded = decode_uncached_model(arguments[MODEL_ARGUMENT].value);
        require_scannable_model(call->loaded->model, kind);
        call->weight =
            model_has_estimates(call->loaded->model) ? get_row_weight(arguments, positions) : 0;
        call->reads_rows = call->weight != 0;
    }

    RowType type = open_row_type(type_id, type_modifier, nullptr);
    if (call->reads_rows) {
        const Design *design = call->loaded->model->design;
        check_argument_form(design, true);
        call->loaded->seeks_weight = positions.weight == 0;
        bind_model(call->loaded, type, true,
                   choose_batch_capacity(design->gram.column_count / COLUMN_DISCOUNT + 1));
    }
    Binding *binding = call->reads_rows ? call->loaded->binding : create_empty_binding(type);
    binding->source->consumer_data = call;
    return binding;
}

void second_scan_prepare(RowSource *source, int row_count) {
    const ConstantCall *call = source->consumer_data;
    const LoadedModel *loaded = call->loaded;
    for (int r = 0; r < row_count && loaded != nullptr; r++) {
        SecondScanSink *sink = (SecondScanSink *)source->sinks[r];
        if (unlikely(sink->scan == nullptr))
            sink->scan = scan_state_create(sink->memory, call->kind, loaded->detail, loaded->model,
                                           call->option);
        source->rows[r].row.weight = call->weight;
    }
    if (call->reads_rows)
        prepare_model_rows(loaded, source, row_count);
}

void second_scan_consume(RowSource *source, int row_count) {
    const ConstantCall *call = source->consumer_data;
    for (int start = 0, end = 0; start < row_count && call->reads_rows; start = end) {
        while (end < row_count && source->sinks[end] == source->sinks[start])
            end++;
        ModelRows rows;
        collect_model_rows(&rows, call->loaded, source->rows + start, end - start);
        second_scan_add_rows(((SecondScanSink *)source->sinks[start])->scan, &rows);
    }
}

void second_scan_initialize(RowSink *sink, MemoryContext memory) {
    ((SecondScanSink *)sink)->memory = memory;
}

NullableDatum second_scan_get_partial_state(const RowSink *sink) {
    SecondScan *scan = ((const SecondScanSink *)sink)->scan;
    if (scan == nullptr)
        return (NullableDatum){.isnull = true};
    return (NullableDatum){.value = PointerGetDatum(DatumGetByteaP(EOHPGetRODatum(&scan->header)))};
}
