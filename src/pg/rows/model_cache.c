#include "pg/rows/model_cache.h"

#include "core/base/mix.h"
#include "core/base/prefetch.h"
#include "core/model/design_copy.h"
#include "formula/levels/layout.h"
#include "pg/types/model_fields.h"

/*
 * A join can change the model on every row. With these addresses, what a row reads loads in
 * parallel, instead of one pointer after another. They are never dereferenced.
 */
typedef struct PrefetchHints {
    const void *design;
    const void *stats;
    const void *coefficients;
    const void *whitener;
} PrefetchHints;

/*
 * A datum matches if it has the same size and the same bytes in `ranges`. They cover the whole of
 * a toast pointer or a compressed datum, which is smaller than a page. Of any other datum they
 * cover the checked fields and the detail's fingerprint, but not the detail, whose size is
 * quadratic in the number of terms.
 */
typedef struct CachedModel {
    LoadedModel loaded; /* first, so that it is an allocation whose context can be looked up */
    uint64 last_word;   /* of the datum: rejects most other models without a memcmp */
    size_t datum_size;
    PrefetchHints hints;
    ByteRange ranges[IDENTITY_RANGE_COUNT];
    char key[]; /* the bytes of the ranges, concatenated */
} CachedModel;

typedef struct ModelRequest {
    const char *datum;
    size_t size;
    uint64 last_word; /* its fingerprint, the end of its compressed form, or its TOAST OIDs */
    MemoryContext scratch_memory;
} ModelRequest;

static uint32 hash_model(void *argument) {
    return (uint32)mix_bits(((const ModelRequest *)argument)->last_word);
}

/* Compares `size` bytes of `a` and `b`. Most keys are too short to repay a call of memcmp. */
static inline bool are_bytes_equal(const char *a, const char *b, size_t size) {
    typedef uint64 Chunk [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]];
    constexpr size_t STEP = 2 * sizeof(Chunk);
    constexpr size_t MAX_INLINE_SIZE = 256;
    if (size < sizeof(Chunk) || size > MAX_INLINE_SIZE)
        return memcmp(a, b, size) == 0;
    /* The first two chunks cover what remains after whole steps from the end. */
    size_t second = Min(sizeof(Chunk), size - sizeof(Chunk));
    Chunk difference = (*(const Chunk *)a ^ *(const Chunk *)b) |
                       (*(const Chunk *)(a + second) ^ *(const Chunk *)(b + second));
    for (size_t end = size; end > STEP; end -= STEP) {
        const Chunk *left = (const Chunk *)(a + end - STEP);
        const Chunk *right = (const Chunk *)(b + end - STEP);
        difference |= (left[0] ^ right[0]) | (left[1] ^ right[1]);
    }
    return (difference[0] | difference[1]) == 0;
}

[[gnu::always_inline]] static inline bool matches_request(const CachedModel *cached,
                                                          const ModelRequest *request) {
    if (cached->last_word != request->last_word || cached->datum_size != request->size)
        return false;
    const char *key = cached->key;
#pragma GCC unroll 3
    for (int i = 0; i < IDENTITY_RANGE_COUNT && cached->ranges[i].size > 0; i++) {
        if (!are_bytes_equal(key, request->datum + cached->ranges[i].offset,
                             cached->ranges[i].size))
            return false;
        key += cached->ranges[i].size;
    }
    return true;
}

static PrefetchHints find_prefetch_hints(const LoadedModel *loaded) {
    const Model *model = loaded->model;
    return (PrefetchHints){.design = model->design,
                           .stats = model->design->stats,
                           .coefficients = model->column_coef,
                           .whitener = model->whitener};
}

static void prefetch_model(const CachedModel *cached) {
    constexpr size_t MATRIX_SIZE = 448;
    constexpr size_t VECTOR_BYTES = 128;
    const PrefetchHints *hints = &cached->hints;
    prefetch_bytes(cached->loaded.model, 1);
    prefetch_bytes(hints->design, VECTOR_BYTES);
    prefetch_bytes(hints->stats, 1);
    if (cached->loaded.observer != nullptr) {
        prefetch_bytes(cached->loaded.observer, MATRIX_SIZE);
        prefetch_bytes(&cached->loaded.model->whitener, 1);
        prefetch_bytes(hints->whitener, MATRIX_SIZE);
    } else {
        prefetch_bytes(&cached->loaded.model->column_coef, 1);
        prefetch_bytes(hints->coefficients, VECTOR_BYTES);
    }
}

static bool matches_model(const void *value, void *argument) {
    const CachedModel *cached = value;
    if (cached->last_word != ((const ModelRequest *)argument)->last_word)
        return false;
    prefetch_model(cached);
    return matches_request(cached, argument);
}

static size_t get_key_size(const ByteRange *ranges) {
    size_t key_size = 0;
    for (int i = 0; i < IDENTITY_RANGE_COUNT; i++)
        key_size += ranges[i].size;
    return key_size;
}

static CachedModel *create_cached_model(const ModelRequest *request) {
    ByteRange ranges[IDENTITY_RANGE_COUNT] = {{0, (uint32)request->size}};
    if (!VARATT_IS_EXTENDED(request->datum))
        find_identity_ranges((HeapTupleHeader)request->datum, ranges);
    /* The last range ends the datum, so `last_word` may cover it. */
    if (ranges[IDENTITY_RANGE_COUNT - 1].size <= sizeof(uint64))
        ranges[IDENTITY_RANGE_COUNT - 1].size = 0;

    CachedModel *cached = palloc0(sizeof(CachedModel) + get_key_size(ranges));
    cached->last_word = request->last_word;
    cached->datum_size = request->size;
    memcpy(cached->ranges, ranges, sizeof ranges);
    char *key = cached->key;
    for (int i = 0; i < IDENTITY_RANGE_COUNT; i++)
        key = mempcpy(key, request->datum + ranges[i].offset, ranges[i].size);
    return cached;
}

static const bool *find_excluded_predictors(const Model *model) {
    if (!method_selects_terms(model->method))
        return nullptr;
    bool *is_excluded = NEW(bool, model->design->coefficient_count);
    for (int j = 1; j < model->design->coefficient_count; j++)
        is_excluded[j - 1] = model->coefficient_status[j] == COEFFICIENT_EXCLUDED;
    return is_excluded;
}

/* As detail_unpack. A formula's design leaves many temporaries, which go to `scratch_memory`. */
static Model *unpack_compactly(const Detail *detail, MemoryContext scratch_memory) {
    StoredModel stored = detail_get_contents(detail);
    const Stats *stats = stats_upgrade(stored.stats);
    MemoryContext caller = MemoryContextSwitchTo(scratch_memory);
    const Design *design = design_create_from_stats(stats, model_peek_intercept(stored.fit));
    MemoryContextSwitchTo(caller);
    return model_read(stored.fit, design_copy(design));
}

static LoadedModel create_loaded_model(Model *model, const Detail *detail) {
    static uint64 last_id = 0;
    return (LoadedModel){.model = model,
                         .detail = detail,
                         .id = ++last_id,
                         .is_excluded = find_excluded_predictors(model),
                         .weight_input = NO_INDEX};
}

LoadedModel *copy_loaded_model(const LoadedModel *loaded, const Detail *detail) {
    const CachedModel *cached = (const CachedModel *)loaded;
    size_t size = sizeof(CachedModel) + get_key_size(cached->ranges);
    CachedModel *copy = memcpy(palloc(size), cached, size);
    copy->loaded = create_loaded_model(detail_unpack(detail), detail);
    return &copy->loaded;
}

static void *decode_model(void *argument) {
    const ModelRequest *request = argument;
    MemoryContext entry_memory = MemoryContextSwitchTo(request->scratch_memory);
    HeapTupleHeader tuple = DatumGetHeapTupleHeader(PointerGetDatum(request->datum));
    const Detail *detail = get_model_detail(PointerGetDatum(tuple));

    MemoryContextSwitchTo(entry_memory);
    CachedModel *cached = create_cached_model(request);
    LoadedModel *loaded = &cached->loaded;
    detail = memcpy(palloc(VARSIZE(detail)), detail, VARSIZE(detail));
    *loaded = create_loaded_model(unpack_compactly(detail, request->scratch_memory), detail);

    MemoryContextSwitchTo(request->scratch_memory);
    check_model_fields(tuple, loaded->model);
    MemoryContextSwitchTo(entry_memory);
    return cached;
}

static inline ModelRequest create_request(const char *datum) {
    ModelRequest request = {
        .datum = datum, .size = VARSIZE_ANY(datum), .scratch_memory = CurrentMemoryContext};
    if (request.size >= sizeof(uint64))
        memcpy(&request.last_word, datum + request.size - sizeof(uint64), sizeof(uint64));
    return request;
}

LoadedModel *decode_uncached_model(Datum model) {
    ModelRequest request = create_request(get_comparable_varlena(model));
    return decode_model(&request);
}

static pg_noinline LoadedModel *search_cache(CallSite *site, Datum model) {
    static const CacheMethods methods = {hash_model, matches_model, decode_model};
    constexpr size_t FIELD_PREFETCH_SIZE = 512;
    ModelRequest request = create_request(get_comparable_varlena(model));
    /* The compared fields load while the hash table is searched. */
    prefetch_bytes(request.datum, Min(request.size, FIELD_PREFETCH_SIZE));
    /* Some parts of a model are created when it is first used. */
    if (site->latest_model != nullptr)
        ((CachedModel *)site->latest_model)->hints = find_prefetch_hints(site->latest_model);
    /* The lookup may evict the latest model, and then fail. */
    site->latest_model = nullptr;
    return site->latest_model = cache_get_matching(&site->models, site->memory, &methods, &request);
}

[[gnu::always_inline]] inline bool is_loaded_from(const LoadedModel *loaded, Datum model) {
    /* A pointer to memory never matches, because search_cache stores the flattened value. */
    ModelRequest request = create_request(DatumGetPointer(model));
    return matches_request((const CachedModel *)loaded, &request);
}

LoadedModel *load_model(CallSite *site, Datum model) {
    if (likely(site->latest_model != nullptr && is_loaded_from(site->latest_model, model)))
        return site->latest_model;
    return search_cache(site, model);
}
