#include "pg/diagnostics/second_scan.h"

/* Citus passes no fn_expr and clears fn_extra on every row, so there `scan` has the call site. */
static inline CallSite *get_persistent_call_site(FunctionCallInfo fcinfo, SecondScan *scan) {
    if (likely(fcinfo->flinfo->fn_expr != nullptr || scan == nullptr))
        return get_call_site(fcinfo);
    Oid function = fcinfo->flinfo->fn_oid;
    if (scan->site == nullptr || scan->site->function != function)
        scan->site = call_site_create(function, scan->header.eoh_context);
    return scan->site;
}

[[gnu::always_inline]] inline int second_scan_read_option(const SecondScanKind *kind,
                                                          const NullableDatum *arguments,
                                                          RowArguments positions) {
    if (kind->option_count == 0)
        return 0;
    NullableDatum option = arguments[positions.last + kind->option_count];
    if (option.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s must not be NULL", kind->option),
                errhint("Pass %s the same %s on every row.", kind->name, kind->option));
    return kind->parse_option(option.value);
}

/* second_scan_begin_call for the writable state `scan` of `fcinfo`. */
[[gnu::always_inline]] static inline void begin_call(SecondScanCall *call, FunctionCallInfo fcinfo,
                                                     const SecondScanKind *kind, SecondScan *scan) {
    call->scan = scan;
    call->site = get_persistent_call_site(fcinfo, scan);
    call->positions = get_row_arguments(call->site, MODEL_ARGUMENT + 1, kind->option_count);
    call->option = second_scan_read_option(kind, fcinfo->args, call->positions);
    call->loaded = nullptr;
    if (PG_ARGISNULL(MODEL_ARGUMENT))
        return;

    LoadedModel *loaded = load_model(call->site, PG_GETARG_DATUM(MODEL_ARGUMENT));
    if (scan == nullptr)
        scan = call->scan = scan_state_create(get_scan_state_memory(fcinfo), kind, loaded->detail,
                                              loaded->model, call->option);
    else if (unlikely(scan->loaded_model_id != loaded->id))
        scan_state_require_detail(scan, loaded->detail);
    scan->loaded_model_id = loaded->id;
    scan_state_require_option(scan, call->option);
    if (scan->sample_check != nullptr)
        call->loaded = loaded;
}

void second_scan_begin_call(SecondScanCall *call, FunctionCallInfo fcinfo,
                            const SecondScanKind *kind) {
    begin_call(call, fcinfo, kind, get_writable_scan_state(fcinfo, kind));
}

[[gnu::always_inline]] inline const Row *second_scan_read_row(const SecondScanCall *call,
                                                              const NullableDatum *arguments) {
    const EncodedRow *encoded =
        read_observation(call->site, call->loaded, arguments, &call->positions);
    if (unlikely(encoded->status == ROW_UNSEEN_LEVEL))
        call->scan->sample_check->sums[SAMPLE_UNSEEN_LEVEL_COUNT]++;
    return encoded->status == ROW_ENCODED ? &encoded->row : nullptr;
}

/* Adds `row_count` `rows` of the model of `observer` to `scan`. */
[[gnu::always_inline]] static inline void add_rows(const SecondScan *scan, const Observer *observer,
                                                   const Row *const *rows, int row_count) {
    Observation observations[MAX_BATCH_ROWS];
    compute_observations(observer, rows, row_count, scan->observation_flags, observations);
    sample_check_add(scan->sample_check, observations, row_count);
    MemoryContext caller = MemoryContextSwitchTo(scan->header.eoh_context);
    scan->kind->reducer->add(scan->work, &scan->influence, observations, row_count);
    MemoryContextSwitchTo(caller);
}

void second_scan_add_rows(void *state, const ModelRows *rows) {
    const SecondScan *scan = state;
    scan->sample_check->sums[SAMPLE_UNSEEN_LEVEL_COUNT] += rows->unseen_level_count;
    if (rows->count > 0)
        add_rows(scan, get_observer(rows->loaded), rows->items, rows->count);
}

/*
 * A batch decodes and factorizes the model again, which only a large group repays. It is created
 * after the first rows, so that it takes only memory that the groups of a hash table leave.
 */
static inline bool is_batch_due(const SecondScan *scan, const Model *model) {
    constexpr double UNBATCHED_ROW_COUNT = 8;
    constexpr double PRODUCTS_PER_ROW = 256;
    if (likely(scan->sample_check->sums[SAMPLE_ROW_COUNT] != UNBATCHED_ROW_COUNT) ||
        scan->batch != nullptr)
        return false;
    /* The time to create a batch, as the number of rows that save as much. */
    double rank = scan->influence.rank;
    double cost =
        (model->design->formula != nullptr ? 500 : 100) + rank * rank * rank / PRODUCTS_PER_ROW;
    return (double)model->design->stats->counts.rows >= cost;
}

static pg_noinline Datum add_single_row(FunctionCallInfo fcinfo, const SecondScanKind *kind,
                                        SecondScan *scan) {
    /* With many groups, the sums load during the model's lookup. They were allocated together. */
    constexpr size_t SMALL_STATE_SIZE = 1536;
    if (scan != nullptr)
        prefetch_bytes(scan->sample_check, SMALL_STATE_SIZE);
    SecondScanCall call;
    begin_call(&call, fcinfo, kind, scan);
    scan = call.scan;
    const Row *row = call.loaded != nullptr ? second_scan_read_row(&call, fcinfo->args) : nullptr;
    if (row == nullptr)
        return make_scan_state_result(scan, fcinfo);
    add_rows(scan, get_observer(call.loaded), &row, 1);
    if (unlikely(is_batch_due(scan, call.loaded->model)) && can_allocate_batch(fcinfo)) {
        MemoryContext caller = MemoryContextSwitchTo(scan->header.eoh_context);
        scan->batch = model_batch_create(copy_loaded_model(call.loaded, scan->detail), fcinfo,
                                         call.positions, second_scan_add_rows, scan);
        MemoryContextSwitchTo(caller);
    }
    return make_scan_state_result(scan, fcinfo);
}

/* Adds the row of `fcinfo` to the batch of `scan`. Returns false if the call does not match it. */
static inline bool try_add_to_batch(SecondScan *scan, FunctionCallInfo fcinfo) {
    const SecondScanKind *kind = scan->kind;
    ModelBatch *batch = scan->batch;
    return batch->function == fcinfo->flinfo->fn_oid && !PG_ARGISNULL(MODEL_ARGUMENT) &&
           is_loaded_from(batch->loaded, PG_GETARG_DATUM(MODEL_ARGUMENT)) &&
           second_scan_read_option(kind, fcinfo->args, batch->positions) == scan->option &&
           model_batch_try_append(batch, get_persistent_call_site(fcinfo, scan), fcinfo->args);
}

Datum second_scan_step(FunctionCallInfo fcinfo, const SecondScanKind *kind) {
    SecondScan *scan = get_writable_scan_state(fcinfo, kind);
    if (scan != nullptr && scan->batch != nullptr && try_add_to_batch(scan, fcinfo))
        return make_scan_state_result(scan, fcinfo);
    return add_single_row(fcinfo, kind, scan);
}
