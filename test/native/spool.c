/*
 * Implements core/base/spool.h without PostgreSQL. A chunk is read as a copy, which the next read
 * frees, so that AddressSanitizer detects a use of records that a file would have replaced.
 */
#include "native/spool.h"

#include <string.h>

#include "native/arena.h"

constexpr size_t CHUNK_SIZE = 4096;

typedef struct Chunk {
    struct Chunk *next;
    size_t used_bytes;
    char data[];
} Chunk;

struct Spool {
    Chunk *first;
    Chunk *last;
    const Chunk *next_chunk;
    char *read_buffer;
};

size_t spool_memory_limit = 4 << 20;

Spool *spool_create(void) {
    return NEW(Spool, 1);
}

Spool *spool_create_in_context_of(const void *owner) {
    return NEW_IN_CONTEXT_OF(owner, Spool, 1);
}

static void free_read_buffer(Spool *spool) {
    if (spool->read_buffer != nullptr)
        host_free(spool->read_buffer);
    spool->read_buffer = nullptr;
}

void spool_close(Spool *spool) {
    for (Chunk *chunk = spool->first, *next; chunk != nullptr; chunk = next) {
        next = chunk->next;
        host_free(chunk);
    }
    free_read_buffer(spool);
    *spool = (Spool){};
}

void *spool_append(Spool *spool, size_t size) {
    expect(size > 0 && size % sizeof(double) == 0, "a record's size is not a multiple of 8");
    if (spool->last == nullptr || spool->last->used_bytes + size > CHUNK_SIZE) {
        Chunk **link = spool->last != nullptr ? &spool->last->next : &spool->first;
        spool->last = *link = host_alloc(sizeof(Chunk) + (size > CHUNK_SIZE ? size : CHUNK_SIZE));
    }
    char *record = spool->last->data + spool->last->used_bytes;
    spool->last->used_bytes += size;
    /* Records are uninitialized in PostgreSQL. These bytes make a double NaN. */
    return memset(record, 0xff, size);
}

void spool_rewind(Spool *spool) {
    spool->next_chunk = spool->first;
}

bool spool_read_chunk(Spool *spool, SpoolChunk *records) {
    free_read_buffer(spool);
    const Chunk *chunk = spool->next_chunk;
    if (chunk == nullptr)
        return false;
    spool->next_chunk = chunk->next;
    spool->read_buffer = memcpy(host_alloc(chunk->used_bytes), chunk->data, chunk->used_bytes);
    *records = (SpoolChunk){spool->read_buffer, chunk->used_bytes};
    return true;
}

bool spool_is_in_memory(const Spool *) {
    return false;
}

size_t spool_get_memory_limit(void) {
    return spool_memory_limit;
}
