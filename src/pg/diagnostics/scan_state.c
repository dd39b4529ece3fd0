/*
 * A flattened state has a version byte, the aggregate's name, the option, the size and the portable
 * form of the model, and, if that has estimates, the sample check and the reducer's state.
 */
#include "pg/diagnostics/scan_state.h"

#include "utils/memutils.h"

#include "pg/aggregates/state_pool.h"
#include "pg/compat/aggregate.h"

constexpr int STATE_VERSION = 1;

static Bytes serialize_detail(const Detail *detail) {
    Bytes out = {};
    stored_model_write(detail_get_contents(detail), &out);
    return out;
}

static void free_flattened(SecondScan *scan) {
    if (unlikely(scan->flattened != nullptr))
        MemoryContextDelete(GetMemoryChunkContext(scan->flattened));
    scan->flattened = nullptr;
}

static void flush_batch(const SecondScan *scan) {
    if (scan->batch != nullptr)
        model_batch_flush(scan->batch);
}

/* Avoids the caller's memory context: a sort's cannot free or resize, and is long-lived. */
static Size get_flat_size(ExpandedObjectHeader *header) {
    SecondScan *scan = (SecondScan *)header;
    if (scan->flattened != nullptr)
        return VARHDRSZ + scan->flattened_size;
    MemoryContext caller = MemoryContextSwitchTo(
        AllocSetContextCreate(header->eoh_context, "linreg flattening", ALLOCSET_DEFAULT_SIZES));
    flush_batch(scan);
    Bytes model = serialize_detail(scan->detail);
    Bytes out = {};
    bytes_put_u8(&out, STATE_VERSION);
    bytes_put_string(&out, scan->kind->name);
    bytes_put_u32(&out, (uint32)scan->option);
    bytes_put_sized(&out, model.data, model.size);
    if (scan->sample_check != nullptr) {
        sample_check_serialize(scan->sample_check, &out);
        scan->kind->reducer->serialize(scan->work, &out);
    }
    MemoryContextSwitchTo(caller);
    scan->flattened = out.data;
    scan->flattened_size = out.size;
    return VARHDRSZ + out.size;
}

static void flatten_into(ExpandedObjectHeader *header, void *result, Size size) {
    SecondScan *scan = (SecondScan *)header;
    if (get_flat_size(header) != size)
        elog(ERROR, "the state of %s changed while it was flattened", scan->kind->name);
    SET_VARSIZE(result, size);
    memcpy(VARDATA(result), scan->flattened, scan->flattened_size);
    free_flattened(scan);
}

static const ExpandedObjectMethods EXPANDED_METHODS = {get_flat_size, flatten_into};

/*
 * The executor keeps an expanded state only if its context is a child of the aggregate's. It never
 * deletes that context, because these functions never replace a state, so groups can share one.
 */
MemoryContext get_scan_state_memory(FunctionCallInfo fcinfo) {
    ExprContext *hash_context = get_hash_aggregation_context(fcinfo);
    if (hash_context != nullptr)
        return state_pool_get_memory(get_state_pool(hash_context));
    MemoryContext parent;
    if (AggCheckCallContext(fcinfo, &parent) == 0)
        parent = CurrentMemoryContext;
    return AllocSetContextCreate(parent, "linreg second scan", ALLOCSET_SMALL_SIZES);
}

bool can_allocate_batch(FunctionCallInfo fcinfo) {
    ExprContext *hash_context = get_hash_aggregation_context(fcinfo);
    return hash_context == nullptr || state_pool_has_spare_memory(get_state_pool(hash_context));
}

void require_scannable_model(const Model *model, const SecondScanKind *kind) {
    model_require_least_squares(model, kind->name);
    model_require_no_fixed_effects(model, kind->name);
}

SecondScan *scan_state_create(MemoryContext memory, const SecondScanKind *kind,
                              const Detail *detail, Model *model, int option) {
    require_scannable_model(model, kind);
    InfluenceContext influence_context =
        model_has_estimates(model) ? influence_context_create(model) : (InfluenceContext){};

    MemoryContext caller = MemoryContextSwitchTo(memory);
    SecondScan *scan = palloc(sizeof(SecondScan));
    *scan = (SecondScan){.kind = kind,
                         .detail = memcpy(palloc(VARSIZE(detail)), detail, VARSIZE(detail)),
                         .option = option,
                         .influence = influence_context};
    EOH_init_header(&scan->header, &EXPANDED_METHODS, memory);
    const Reducer *reducer = kind->reducer;
    if (model_has_estimates(model))
        scan->sample_check = sample_check_create(model);
    if (model_has_estimates(model) && reducer != nullptr) {
        scan->work = reducer->create(model, &influence_context, option);
        if (reducer->needs_leverage == nullptr || reducer->needs_leverage(option))
            scan->observation_flags = OBSERVE_LEVERAGE;
    }
    MemoryContextSwitchTo(caller);
    return scan;
}

static void require_same_model(const SecondScan *scan, bool is_same) {
    if (!is_same)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s was given more than one model in a group", scan->kind->name),
                errhint("Group by the columns that the models were fitted by."));
}

void scan_state_require_detail(const SecondScan *scan, const Detail *detail) {
    require_same_model(scan, VARSIZE(detail) == VARSIZE(scan->detail) &&
                                 memcmp(detail, scan->detail, VARSIZE(detail)) == 0);
}

void scan_state_require_option(const SecondScan *scan, int option) {
    const SecondScanKind *kind = scan->kind;
    if (unlikely(option != scan->option))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s was given more than one value of %s in a group", kind->name, kind->option),
            errhint("Call it once for each value."));
}

/* Reads the version, name and option of a state of `kind` from `in`, and returns the option. */
static int read_header(ByteReader *in, const SecondScanKind *kind) {
    int version = byte_reader_read_u8(in, UINT8_MAX);
    if (version != STATE_VERSION)
        RAISE_ERROR(ERROR_CORRUPT_VALUE,
                    .message = format_string("the state of %s has version %d, expected %d",
                                             kind->name, version, STATE_VERSION),
                    .hint = "Install the same release of linreg on every server.");
    const char *name = byte_reader_read_string(in);
    if (strcmp(name, kind->name) != 0)
        raise_corrupt_value(
            format_string("expected a state of %s, found one of \"%s\"", kind->name, name));
    int option = byte_reader_read_u32(in, kind->max_option);
    if (option < kind->min_option)
        raise_corrupt_value(format_string("expected a code of at least %d for %s, found %d",
                                          kind->min_option, kind->option, option));
    return option;
}

/* Adds the datum `state` of `kind` to `scan`, or if that is null, to a new state for `fcinfo`. */
static SecondScan *merge_state(SecondScan *scan, FunctionCallInfo fcinfo,
                               const SecondScanKind *kind, Datum state) {
    const bytea *flat = DatumGetByteaPP(state);
    ByteReader in = byte_reader_create(VARDATA_ANY(flat), VARSIZE_ANY_EXHDR(flat));
    int option = read_header(&in, kind);
    ByteReader model = byte_reader_read_sized(&in);
    if (scan == nullptr) {
        const Detail *detail = detail_create(stored_model_read(model));
        scan = scan_state_create(get_scan_state_memory(fcinfo), kind, detail, detail_unpack(detail),
                                 option);
    } else {
        Bytes expected = serialize_detail(scan->detail);
        require_same_model(
            scan, byte_readers_are_equal(model, byte_reader_create(expected.data, expected.size)));
        scan_state_require_option(scan, option);
    }
    if (scan->sample_check != nullptr) {
        sample_check_merge_serialized(scan->sample_check, &in);
        MemoryContext caller = MemoryContextSwitchTo(scan->header.eoh_context);
        kind->reducer->merge_serialized(scan->work, &in);
        MemoryContextSwitchTo(caller);
    }
    if (byte_reader_get_remaining_size(&in) > 0)
        raise_corrupt_value(format_string("expected the end of the state, found %zu more bytes",
                                          byte_reader_get_remaining_size(&in)));
    return scan;
}

/* Returns the state of `kind` that `datum` points to, or null if it is any other bytea. */
static inline SecondScan *get_expanded_state(Datum datum, const SecondScanKind *kind) {
    if (!VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(datum)))
        return nullptr;
    SecondScan *scan = (SecondScan *)DatumGetEOHP(datum);
    return scan->header.eoh_methods == &EXPANDED_METHODS && scan->kind == kind ? scan : nullptr;
}

SecondScan *get_writable_scan_state(FunctionCallInfo fcinfo, const SecondScanKind *kind) {
    if (PG_ARGISNULL(0))
        return nullptr;
    SecondScan *scan = get_expanded_state(PG_GETARG_DATUM(0), kind);
    if (unlikely(scan == nullptr || !VARATT_IS_EXTERNAL_EXPANDED_RW(PG_GETARG_POINTER(0))))
        return merge_state(nullptr, fcinfo, kind, PG_GETARG_DATUM(0));
    free_flattened(scan);
    return scan;
}

const SecondScan *get_scan_state(FunctionCallInfo fcinfo, const SecondScanKind *kind) {
    const SecondScan *scan = get_expanded_state(PG_GETARG_DATUM(0), kind);
    if (scan == nullptr)
        return merge_state(nullptr, fcinfo, kind, PG_GETARG_DATUM(0));
    flush_batch(scan);
    return scan;
}

Datum scan_state_combine(FunctionCallInfo fcinfo, const SecondScanKind *kind) {
    SecondScan *scan = get_writable_scan_state(fcinfo, kind);
    if (!PG_ARGISNULL(1))
        scan = merge_state(scan, fcinfo, kind, PG_GETARG_DATUM(1));
    return make_scan_state_result(scan, fcinfo);
}

Model *scan_state_get_model(const SecondScan *scan) {
    Model *model = detail_unpack(scan->detail);
    if (scan->sample_check != nullptr)
        sample_check_verify(scan->sample_check, model, scan->kind->name);
    return model;
}

/* The SQL of 1.0.0 declares the state as internal, and binds these two functions. */
SQL_FUNCTION(linreg_second_scan_serialize) {
    PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P(0));
}

SQL_FUNCTION(linreg_second_scan_deserialize) {
    PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}
