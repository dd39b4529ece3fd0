#include "pg/rows/argument_reader.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "pg/compat/call_expression.h"
#include "pg/support/text.h"

ArgumentReader *argument_reader_create(CallSite *site, int option_count, List *expressions) {
    MemoryContext caller = MemoryContextSwitchTo(site->memory);
    RowArguments positions = get_row_arguments(site, Y_ARGUMENT, option_count);
    ArgumentReader *reader = NEW(ArgumentReader, 1);
    *reader = (ArgumentReader){
        .site = site,
        .positions = positions,
        .has_scalar_and_array = site->argument_types[Y_ARGUMENT] == FLOAT8OID &&
                                site->argument_types[X_ARGUMENT] == FLOAT8ARRAYOID,
        .has_constant_formula =
            positions.has_data && expressions != NIL && IsA(linitial(expressions), Const),
        .flags = positions.weight != 0 ? STATS_WEIGHTED : 0,
        .precision = positions.has_data ? nullptr : argument_precision_create(expressions)};
    MemoryContextSwitchTo(caller);
    return reader;
}

pg_noinline ArgumentReader *initialize_argument_reader(FunctionCallInfo fcinfo, int option_count) {
    CallSite *site = get_call_site(fcinfo);
    List *expressions = find_argument_expressions(fcinfo);
    /* Called as a plain function, the transition function has its state among the arguments. */
    if (list_length(expressions) == PG_NARGS())
        expressions = list_copy_tail(expressions, 1);
    site->function_state = argument_reader_create(site, option_count, expressions);
    return site->function_state;
}

static void check_array_lengths(int response_count, int predictor_count) {
    if (response_count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("y has no elements"),
                errhint("Give at least one response."));
    check_column_limits(response_count, predictor_count);
    size_t model_size =
        stats_get_word_count(FIRST_PREDICTOR_COLUMN + predictor_count) * sizeof(double);
    if (model_size * (size_t)response_count > MaxAllocSize / 2)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%d models of %d predictors are too large for one array", response_count,
                       predictor_count),
                errhint("Split the responses over several calls."));
}

RowSource *create_array_source(const ArgumentReader *reader, int response_count,
                               int predictor_count, int capacity) {
    check_array_lengths(response_count, predictor_count);
    MemoryContext caller = MemoryContextSwitchTo(reader->site->memory);
    StatsDescriptor descriptor = {.flags = reader->flags,
                                  .response_count = response_count,
                                  .column_count = 1 + response_count + predictor_count};
    if (reader->precision != nullptr)
        descriptor = argument_precision_apply(reader->precision, descriptor);
    RowSource *source = row_source_create(descriptor, nullptr, capacity);
    MemoryContextSwitchTo(caller);
    return source;
}

pg_noinline void replace_array_source(ArgumentReader *reader, int response_count,
                                      int predictor_count) {
    row_source_replace(&reader->array_source,
                       create_array_source(reader, response_count, predictor_count, 1));
}

static RowSource *get_empty_source(ArgumentReader *reader) {
    if (reader->empty_source == nullptr) {
        MemoryContext caller = MemoryContextSwitchTo(reader->site->memory);
        reader->empty_source =
            row_source_create((StatsDescriptor){.flags = reader->flags}, nullptr, 1);
        MemoryContextSwitchTo(caller);
    }
    return reader->empty_source;
}

static void *create_binding_entry(void *) {
    return palloc0(sizeof(Binding *));
}

static const Binding *find_binding(ArgumentReader *reader, Datum formula, HeapTupleHeader record) {
    CallSite *site = reader->site;
    if (reader->has_constant_formula && reader->constant_binding == nullptr) {
        MemoryContext caller = MemoryContextSwitchTo(site->memory);
        reader->constant_binding =
            binding_create_from_record(get_text_argument(formula), record, reader->flags);
        MemoryContextSwitchTo(caller);
    }
    if (reader->has_constant_formula && binding_matches_record(reader->constant_binding, record))
        return reader->constant_binding;
    const struct varlena *text = PG_DETOAST_DATUM_PACKED(formula);
    Binding **entry = (Binding **)cache_get(&site->formulas, site->memory, VARDATA_ANY(text),
                                            VARSIZE_ANY_EXHDR(text), create_binding_entry, nullptr);
    if (unlikely(*entry == nullptr || !binding_matches_record(*entry, record))) {
        MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext((void *)entry));
        *entry = binding_create_from_record(get_text_argument(formula), record, reader->flags);
        MemoryContextSwitchTo(caller);
    }
    return *entry;
}

pg_noinline void push_general_arguments(ArgumentReader *reader, const NullableDatum *arguments,
                                        const RowConsumer *consumer, RowSink *sink) {
    CallSite *site = reader->site;
    NullableDatum y = arguments[Y_ARGUMENT];
    NullableDatum x = arguments[X_ARGUMENT];
    double weight = get_row_weight(arguments, reader->positions);
    if (reader->positions.has_data && y.isnull)
        raise_null_formula();
    if (x.isnull || (y.isnull && site->argument_types[Y_ARGUMENT] == FLOAT8ARRAYOID)) {
        row_writer_commit(get_row_writer(get_empty_source(reader), sink), true, weight, consumer);
    } else if (reader->positions.has_data) {
        HeapTupleHeader record = DatumGetHeapTupleHeader(x.value);
        push_record(find_binding(reader, y.value, record), record, weight, consumer, sink);
    } else {
        push_array_arguments(reader, get_numbers_argument(site, arguments, Y_ARGUMENT, "y"),
                             get_numbers_argument(site, arguments, X_ARGUMENT, "x"),
                             y.isnull ? 0 : weight, consumer, sink);
    }
}

void push_record_arguments(ArgumentReader *reader, const NullableDatum *arguments,
                           const RowConsumer *consumer, RowSink *sink) {
    const Binding *binding = reader->constant_binding;
    HeapTupleHeader record = (HeapTupleHeader)DatumGetPointer(arguments[X_ARGUMENT].value);
    if (unlikely(arguments[X_ARGUMENT].isnull || VARATT_IS_EXTENDED(record) ||
                 !binding_matches_record(binding, record)))
        push_general_arguments(reader, arguments, consumer, sink);
    else
        push_record(binding, record, get_row_weight(arguments, reader->positions), consumer, sink);
}
