#include "pg/support/memoize.h"

#include "common/hashfn.h"
#include "lib/ilist.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "pg/support/call_site.h"

typedef struct ArgumentType {
    int16 length;
    bool by_value;
} ArgumentType;

struct ResultCache {
    Cache *cache;
    const struct CachedCall *latest; /* the entry that `cache` pins, or null */
    ArgumentType types[];
};

/* The bytes that identify an argument. `data` is nullptr for NULL. */
typedef struct ArgumentKey {
    const char *data;
    size_t size;
} ArgumentKey;

typedef struct CallRequest {
    FunctionCallInfo fcinfo;
    PGFunction compute;
    MemoryContext scratch_memory;
    const ArgumentKey *keys;
} CallRequest;

typedef struct CachedCall {
    NullableDatum result;
    ArgumentKey keys[];
} CachedCall;

/* Hashes the start of a long argument and evenly spaced words of the rest. */
static uint32 hash_argument(ArgumentKey key) {
    constexpr size_t PREFIX_SIZE = 256;
    constexpr size_t SAMPLE_COUNT = 32;
    if (key.size <= 2 * PREFIX_SIZE)
        return hash_bytes((const unsigned char *)key.data, (int)key.size);
    uint64 samples[SAMPLE_COUNT];
    size_t stride = (key.size - PREFIX_SIZE) / SAMPLE_COUNT;
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        memcpy(&samples[i], key.data + key.size - sizeof(uint64) - i * stride, sizeof(uint64));
    return hash_combine(hash_bytes((const unsigned char *)key.data, PREFIX_SIZE),
                        hash_bytes((const unsigned char *)samples, sizeof samples));
}

static uint32 hash_call(void *argument) {
    const CallRequest *request = argument;
    uint32 hash = 0;
    for (int i = 0; i < request->fcinfo->nargs; i++)
        if (request->keys[i].data != nullptr)
            hash = hash_combine(hash, hash_argument(request->keys[i]));
    return hash;
}

static bool matches_call(const void *value, void *argument) {
    const CallRequest *request = argument;
    for (int i = 0; i < request->fcinfo->nargs; i++) {
        ArgumentKey stored = ((const CachedCall *)value)->keys[i];
        ArgumentKey key = request->keys[i];
        if (stored.size != key.size ||
            (key.size > 0 && memcmp(stored.data, key.data, key.size) != 0))
            return false;
    }
    return true;
}

static void *compute_call(void *argument) {
    const CallRequest *request = argument;
    FunctionCallInfo fcinfo = request->fcinfo;
    MemoryContext entry_memory = MemoryContextSwitchTo(request->scratch_memory);
    Datum result = request->compute(fcinfo);
    MemoryContextSwitchTo(entry_memory);

    CachedCall *call = palloc0(sizeof(CachedCall) + sizeof(ArgumentKey) * (size_t)PG_NARGS());
    call->result.isnull = fcinfo->isnull;
    if (!fcinfo->isnull)
        call->result.value = datumCopy(result, false, -1);
    for (int i = 0; i < PG_NARGS(); i++) {
        ArgumentKey key = request->keys[i];
        if (key.data != nullptr)
            call->keys[i] = (ArgumentKey){memcpy(palloc(key.size), key.data, key.size), key.size};
    }
    return call;
}

static ResultCache *create_result_cache(FunctionCallInfo fcinfo, const CallSite *site) {
    ResultCache *results = MemoryContextAllocZero(
        site->memory, sizeof(ResultCache) + sizeof(ArgumentType) * (size_t)PG_NARGS());
    for (int i = 0; i < PG_NARGS(); i++) {
        Oid type = get_fn_expr_argtype(fcinfo->flinfo, i);
        get_typlenbyval(OidIsValid(type) ? type : site->argument_types[i],
                        &results->types[i].length, &results->types[i].by_value);
    }
    return results;
}

static ArgumentKey get_argument_key(const NullableDatum *argument, ArgumentType type) {
    if (argument->isnull)
        return (ArgumentKey){};
    if (type.by_value)
        return (ArgumentKey){(const char *)&argument->value, sizeof(Datum)};
    if (type.length != -1)
        return (ArgumentKey){DatumGetPointer(argument->value),
                             datumGetSize(argument->value, false, type.length)};
    const char *value = get_comparable_varlena(argument->value);
    return (ArgumentKey){value, VARSIZE_ANY(value)};
}

/*
 * A function's result must be valid until the caller resets its memory context, but a lookup can
 * evict the previous result. A cast of an array, and the fused scan, make several calls before that
 * reset. So each lookup leaves a reference in the caller's context, which blocks the next lookup.
 */
typedef struct ResultReference {
    dlist_node link;
    const ResultCache *results; /* only compared, since it can be freed first */
    MemoryContextCallback on_reset;
} ResultReference;

static dlist_head live_references = DLIST_STATIC_INIT(live_references);

static void remove_reference(void *reference) {
    dlist_delete(&((ResultReference *)reference)->link);
}

static void add_reference(const ResultCache *results) {
    ResultReference *reference = palloc(sizeof(ResultReference));
    *reference = (ResultReference){.results = results,
                                   .on_reset = {.func = remove_reference, .arg = reference}};
    dlist_push_head(&live_references, &reference->link);
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &reference->on_reset);
}

static bool is_referenced(const ResultCache *results) {
    dlist_iter iterator;
    dlist_foreach(iterator, &live_references) {
        if (dlist_container(ResultReference, link, iterator.cur)->results == results)
            return true;
    }
    return false;
}

Datum call_memoized(FunctionCallInfo fcinfo, PGFunction compute) {
    static const CacheMethods methods = {hash_call, matches_call, compute_call};
    /* A caller other than the executor may keep several results of one FmgrInfo. */
    if (fcinfo->flinfo->fn_expr == nullptr)
        return compute(fcinfo);
    CallSite *site = get_call_site(fcinfo);
    if (site->results == nullptr)
        site->results = create_result_cache(fcinfo, site);
    ArgumentKey keys[FUNC_MAX_ARGS];
    for (int i = 0; i < PG_NARGS(); i++)
        keys[i] = get_argument_key(&fcinfo->args[i], site->results->types[i]);
    CallRequest request = {fcinfo, compute, CurrentMemoryContext, keys};
    ResultCache *results = site->results;
    if (!is_referenced(results)) {
        /* The lookup may evict the latest result, and then fail. */
        results->latest = nullptr;
        results->latest = cache_get_matching(&results->cache, site->memory, &methods, &request);
        add_reference(results);
    } else if (results->latest == nullptr || !matches_call(results->latest, &request)) {
        return compute(fcinfo);
    }
    fcinfo->isnull = results->latest->result.isnull;
    return results->latest->result.value;
}
