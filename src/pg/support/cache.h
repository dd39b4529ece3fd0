/*
 * Caches what was computed from an argument, so that a value passed on many rows is processed once.
 * Each cache pins its latest entry. The other entries of all caches together stay within the
 * hash memory limit, as those of a Memoize node do.
 */
#pragma once

#include "pg/support/pg.h"

typedef struct Cache Cache;

/* Computes a value in the entry's memory context. Later allocations there are charged too. */
typedef void *(*Decoder)(void *argument);

/* For a key too large to copy or hash entirely. The value must store what `matches` compares. */
typedef struct CacheMethods {
    uint32 (*compute_hash)(void *argument);
    bool (*matches)(const void *value, void *argument);
    Decoder decode;
} CacheMethods;

/*
 * Returns the value cached for the `size` bytes at `key`, or caches and returns decode(argument).
 * Creates `*cache` in `parent` if it is null. The result is valid until the next lookup in
 * `*cache`.
 */
void *cache_get(Cache **cache, MemoryContext parent, const void *key, size_t size, Decoder decode,
                void *argument);
/* As cache_get, but `methods` hash, match and decode `argument`. */
void *cache_get_matching(Cache **cache, MemoryContext parent, const CacheMethods *methods,
                         void *argument);

/*
 * Returns a varlena whose bytes identify the value of `datum`. A compressed value or an on-disk
 * TOAST pointer is returned unchanged. A pointer to memory is flattened.
 */
static inline const char *get_comparable_varlena(Datum datum) {
    const char *value = DatumGetPointer(datum);
    if (unlikely(VARATT_IS_EXTERNAL(value) && !VARATT_IS_EXTERNAL_ONDISK(value)))
        return (const char *)PG_DETOAST_DATUM(datum);
    return value;
}
