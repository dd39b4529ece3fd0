#include "pg/support/cache.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "core/base/prefetch.h"

/* Allocated in `memory`, a child of its cache's parent context. */
typedef struct CacheEntry {
    void *value;
    Cache *cache;
    MemoryContext memory;
    size_t charged_bytes; /* its part of pool.charged_bytes; 0 while it is pinned */
    uint32 hash;
    bool is_new;       /* never unpinned yet */
    bool is_recurring; /* its hash was loaded before */
    dlist_node queue_node;
    MemoryContextCallback on_delete;
} CacheEntry;

typedef struct CacheSlot {
    CacheEntry *entry;
    uint32 hash;
    char status;
} CacheSlot;

typedef struct CacheProbe {
    const CacheMethods *methods;
    void *argument;
} CacheProbe;

/* The table's key is an entry, or nullptr for the entry that matches `probe`. */
static bool is_requested_entry(const CacheProbe *probe, const CacheEntry *entry,
                               const CacheEntry *key) {
    constexpr size_t VALUE_PREFETCH_SIZE = 384;
    if (key != nullptr)
        return entry == key;
    /* Among many entries, neither is cached. The context is read when the entry is unpinned. */
    prefetch_bytes(entry->value, VALUE_PREFETCH_SIZE);
    prefetch_bytes(entry->memory, sizeof(MemoryContextData));
    return probe->methods->matches(entry->value, probe->argument);
}

#define SH_PREFIX entry_table
#define SH_ELEMENT_TYPE CacheSlot
#define SH_KEY_TYPE CacheEntry *
#define SH_KEY entry
#define SH_HASH_KEY(table, key) ((key)->hash)
#define SH_EQUAL(table, stored, key) is_requested_entry((table)->private_data, stored, key)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Cache {
    CacheEntry *pinned; /* the result of the latest lookup */
    entry_table_hash *table;
    CacheProbe probe;
};

/*
 * The entries of all the backend's caches, oldest first.
 *
 * A join often cycles through its models. If they do not all fit, LRU or FIFO replacement evicts
 * each just before its next use. So a full pool admits only one new entry in ADMISSION_PERIOD, at
 * random, and the hit rate stays near the fraction of the models that fit.
 *
 * A window makes a new model on every row, and would fill a large budget without a hit. So beyond
 * UNCONDITIONAL_BYTES, an entry is admitted only if its hash has been loaded before.
 */
constexpr uint32 ADMISSION_PERIOD = 8;
constexpr size_t UNCONDITIONAL_BYTES = 8 << 20;

static struct {
    dlist_head queue;
    size_t charged_bytes;
    pg_prng_state random;
    bool is_seeded;
} pool = {.queue = DLIST_STATIC_INIT(pool.queue)};

static uint32 get_random_number(void) {
    if (!pool.is_seeded) {
        pg_prng_seed(&pool.random, 1);
        pool.is_seeded = true;
    }
    return pg_prng_uint32(&pool.random);
}

/*
 * Returns whether `hash` was recorded before. Hashes with equal low bits share a set, and a random
 * member is replaced, so that keys that alternate do not always replace each other.
 */
static bool record_hash(uint32 hash) {
    static uint16 high_bits[1 << 16][2];
    uint16 *set = high_bits[(uint16)hash];
    if (set[0] == hash >> 16 || set[1] == hash >> 16)
        return true;
    set[get_random_number() % 2] = (uint16)(hash >> 16);
    return false;
}

/* Runs when an entry's context is deleted: by eviction, or with its call site. */
static void remove_from_pool(void *argument) {
    CacheEntry *entry = argument;
    dlist_delete(&entry->queue_node);
    pool.charged_bytes -= entry->charged_bytes;
}

static void evict_entry(CacheEntry *entry) {
    entry_table_delete(entry->cache->table, entry);
    MemoryContextDelete(entry->memory);
}

static bool should_admit(const CacheEntry *entry, size_t budget) {
    if (entry->charged_bytes > budget)
        return false;
    if (pool.charged_bytes > UNCONDITIONAL_BYTES && !entry->is_recurring)
        return false;
    if (pool.charged_bytes <= budget)
        return true;
    return get_random_number() % ADMISSION_PERIOD == 0;
}

/* Charges `entry` at its current size, which its user may have increased, within the budget. */
static void unpin_entry(CacheEntry *entry) {
    constexpr size_t TABLE_BYTES_PER_ENTRY = 2 * sizeof(CacheSlot);
    size_t budget = get_hash_memory_limit();
    entry->charged_bytes = MemoryContextMemAllocated(entry->memory, true) + TABLE_BYTES_PER_ENTRY;
    pool.charged_bytes += entry->charged_bytes;
    if (entry->is_new && !should_admit(entry, budget))
        evict_entry(entry);
    else
        entry->is_new = false;

    while (pool.charged_bytes > budget) {
        CacheEntry *oldest = dlist_head_element(CacheEntry, queue_node, &pool.queue);
        if (oldest->charged_bytes == 0)
            dlist_move_tail(&pool.queue, &oldest->queue_node);
        else
            evict_entry(oldest);
    }
}

/* `entry` may be nullptr. */
static void replace_pinned_entry(Cache *cache, CacheEntry *entry) {
    CacheEntry *previous = cache->pinned;
    cache->pinned = entry;
    if (entry != nullptr) {
        pool.charged_bytes -= entry->charged_bytes;
        entry->charged_bytes = 0;
    }
    if (previous != nullptr)
        unpin_entry(previous);
}

static CacheEntry *load_entry(Cache *cache, uint32 hash) {
    /*
     * Small blocks limit unused space. The caller's context is the parent until decoding succeeds,
     * so that an error frees the entry.
     */
    constexpr size_t BLOCK_SIZE = ALLOCSET_SMALL_INITSIZE;
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "linreg cache", 0, BLOCK_SIZE, BLOCK_SIZE);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    CacheEntry *entry = palloc(sizeof(CacheEntry));
    *entry = (CacheEntry){.value = cache->probe.methods->decode(cache->probe.argument),
                          .cache = cache,
                          .memory = memory,
                          .hash = hash,
                          .is_new = true,
                          .is_recurring = record_hash(hash),
                          .on_delete = {.func = remove_from_pool, .arg = entry}};
    MemoryContextSwitchTo(caller);

    bool found;
    entry_table_insert(cache->table, entry, &found);
    MemoryContextSetParent(memory, GetMemoryChunkContext(cache));
    dlist_push_tail(&pool.queue, &entry->queue_node);
    MemoryContextRegisterResetCallback(memory, &entry->on_delete);
    return entry;
}

static Cache *cache_create(MemoryContext parent) {
    constexpr uint32 INITIAL_CAPACITY = 4;
    Cache *cache = MemoryContextAllocZero(parent, sizeof(Cache));
    MemoryContext table_memory =
        AllocSetContextCreate(parent, "linreg cache table", ALLOCSET_SMALL_SIZES);
    cache->table = entry_table_create(table_memory, INITIAL_CAPACITY, &cache->probe);
    return cache;
}

static pg_noinline void *search_table(Cache **slot, MemoryContext parent, CacheProbe probe) {
    if (*slot == nullptr)
        *slot = cache_create(parent);
    Cache *cache = *slot;
    cache->probe = probe;
    uint32 hash = probe.methods->compute_hash(probe.argument);
    const CacheSlot *found = entry_table_lookup_hash(cache->table, nullptr, hash);
    replace_pinned_entry(cache, found != nullptr ? found->entry : nullptr);
    if (cache->pinned == nullptr)
        cache->pinned = load_entry(cache, hash);
    return cache->pinned->value;
}

[[gnu::always_inline]] inline void *cache_get_matching(Cache **slot, MemoryContext parent,
                                                       const CacheMethods *methods,
                                                       void *argument) {
    const CacheEntry *pinned = *slot != nullptr ? (*slot)->pinned : nullptr;
    if (likely(pinned != nullptr && methods->matches(pinned->value, argument)))
        return pinned->value;
    return search_table(slot, parent, (CacheProbe){methods, argument});
}

typedef struct ByteKeyRequest {
    const void *key;
    size_t size;
    Decoder decode;
    void *argument;
} ByteKeyRequest;

typedef struct ByteKeyValue {
    void *value;
    size_t size;
    char key[];
} ByteKeyValue;

static uint32 hash_byte_key(void *argument) {
    const ByteKeyRequest *request = argument;
    return hash_bytes(request->key, (int)request->size);
}

static bool matches_byte_key(const void *value, void *argument) {
    const ByteKeyValue *stored = value;
    const ByteKeyRequest *request = argument;
    return stored->size == request->size && memcmp(stored->key, request->key, request->size) == 0;
}

static void *decode_with_byte_key(void *argument) {
    const ByteKeyRequest *request = argument;
    ByteKeyValue *stored = palloc(sizeof(ByteKeyValue) + request->size);
    stored->size = request->size;
    memcpy(stored->key, request->key, request->size);
    stored->value = request->decode(request->argument);
    return stored;
}

void *cache_get(Cache **slot, MemoryContext parent, const void *key, size_t size, Decoder decode,
                void *argument) {
    static const CacheMethods methods = {hash_byte_key, matches_byte_key, decode_with_byte_key};
    ByteKeyRequest request = {key, size, decode, argument};
    return ((ByteKeyValue *)cache_get_matching(slot, parent, &methods, &request))->value;
}
