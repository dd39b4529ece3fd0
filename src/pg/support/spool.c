/* The implementation of core/base/spool.h for PostgreSQL. */
#include "pg/support/pg.h"

#include "commands/tablespace.h"
#include "lib/ilist.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/wait_event.h"

#include "core/base/spool.h"

/* Chunks double from the first size, so that a small group stays small. */
constexpr size_t FIRST_CHUNK_SIZE = 256;
constexpr size_t MIN_SPILLED_CHUNK_SIZE = 8 << 10;
constexpr size_t MAX_CHUNK_SIZE = 128 << 10;

constexpr File NO_FILE = 0;

/* The file image of a chunk is its memory from `used_bytes` to the end of its records. */
typedef struct Chunk {
    struct Chunk *next;
    size_t capacity;
    size_t used_bytes;
    char data[];
} Chunk;

static_assert(offsetof(Chunk, data) == offsetof(Chunk, used_bytes) + sizeof(size_t));
static_assert(offsetof(Chunk, data) % alignof(double) == 0);

/* The records are in the chunks before `last`, then in the file, then in `last`. */
struct Spool {
    MemoryContext memory;
    MemoryContextCallback on_reset;
    size_t allocated_bytes;
    Chunk *first;
    Chunk *last;

    /* Not a BufFile: closing one writes, which must not fail while an error is cleaned up. */
    File file;
    ResourceOwner file_owner;
    dlist_node open_file_link;
    off_t file_size;
    /* Its data are file images of chunks. It exists only during a pass over the file. */
    Chunk *read_buffer;

    const Chunk *next_chunk;
    off_t read_offset;    /* of the next chunk in the file */
    size_t buffer_offset; /* of the same chunk in `read_buffer` */
};

static size_t total_allocated_bytes;

/*
 * A file is closed when its spool's memory context is reset or when its resource owner is released,
 * whichever comes first: after an error, the order depends on how the query was run.
 */
static dlist_head spools_with_files = DLIST_STATIC_INIT(spools_with_files);

/* Returns the open file of `spool`, and removes the spool's reference to it. */
static File detach_file(Spool *spool) {
    File file = spool->file;
    spool->file = NO_FILE;
    dlist_delete(&spool->open_file_link);
    return file;
}

/* Runs in every release phase, including one before CurrentResourceOwner closes its files. */
static void detach_owned_files(ResourceReleasePhase, bool, bool, void *) {
    dlist_mutable_iter iterator;
    dlist_foreach_modify(iterator, &spools_with_files) {
        Spool *spool = dlist_container(Spool, open_file_link, iterator.cur);
        if (spool->file_owner == CurrentResourceOwner)
            detach_file(spool);
    }
}

static void release_resources(void *pointer) {
    Spool *spool = pointer;
    total_allocated_bytes -= spool->allocated_bytes;
    spool->allocated_bytes = 0;
    if (spool->file != NO_FILE)
        FileClose(detach_file(spool));
}

static Spool *create_spool_in_context(MemoryContext memory) {
    Spool *spool = MemoryContextAllocZero(memory, sizeof(Spool));
    spool->memory = memory;
    spool->on_reset = (MemoryContextCallback){.func = release_resources, .arg = spool};
    MemoryContextRegisterResetCallback(memory, &spool->on_reset);
    return spool;
}

Spool *spool_create(void) {
    return create_spool_in_context(CurrentMemoryContext);
}

Spool *spool_create_in_context_of(const void *owner) {
    return create_spool_in_context(GetMemoryChunkContext((void *)owner));
}

static void chunk_free(Spool *spool, Chunk *chunk) {
    size_t size = sizeof(Chunk) + chunk->capacity;
    spool->allocated_bytes -= size;
    total_allocated_bytes -= size;
    pfree(chunk);
}

static void free_read_buffer(Spool *spool) {
    if (spool->read_buffer != nullptr)
        chunk_free(spool, spool->read_buffer);
    spool->read_buffer = nullptr;
}

void spool_close(Spool *spool) {
    for (Chunk *chunk = spool->first, *next; chunk != nullptr; chunk = next) {
        next = chunk->next;
        chunk_free(spool, chunk);
    }
    spool->first = spool->last = nullptr;
    spool->file_size = 0;
    spool_rewind(spool);
    release_resources(spool);
}

static Chunk *chunk_create(Spool *spool, size_t capacity) {
    size_t size = sizeof(Chunk) + capacity;
    Chunk *chunk = MemoryContextAlloc(spool->memory, size);
    *chunk = (Chunk){.capacity = capacity};
    spool->allocated_bytes += size;
    total_allocated_bytes += size;
    return chunk;
}

static void open_file(Spool *spool) {
    static bool callback_registered;
    if (!callback_registered) {
        RegisterResourceReleaseCallback(detach_owned_files, nullptr);
        callback_registered = true;
    }
    PrepareTempTablespaces();
    /* A file that may outlive the transaction would ignore temp_tablespaces. */
    spool->file = OpenTemporaryFile(false);
    spool->file_owner = CurrentResourceOwner;
    dlist_push_head(&spools_with_files, &spool->open_file_link);
}

static char *get_file_image(Chunk *chunk) {
    return (char *)chunk + offsetof(Chunk, used_bytes);
}

static void spill_last_chunk(Spool *spool) {
    if (spool->file == NO_FILE)
        open_file(spool);
    int size = (int)(sizeof(size_t) + spool->last->used_bytes);
    if (FileWrite(spool->file, get_file_image(spool->last), size, spool->file_size,
                  WAIT_EVENT_BUFFILE_WRITE) != size)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not write to file \"%s\": %m", FilePathName(spool->file)));
    spool->file_size += size;
    spool->last->used_bytes = 0;
}

static void append_chunk(Spool *spool, size_t capacity) {
    Chunk **link = spool->last != nullptr ? &spool->last->next : &spool->first;
    spool->last = *link = chunk_create(spool, capacity);
}

static void reserve_capacity(Spool *spool, size_t size) {
    if (spool->last == nullptr) {
        append_chunk(spool, Max(FIRST_CHUNK_SIZE, size));
        return;
    }
    size_t capacity = spool->last->capacity;
    bool exceeds_work_mem = total_allocated_bytes + 2 * MAX_CHUNK_SIZE > spool_get_memory_limit();
    if (spool->file != NO_FILE || (exceeds_work_mem && capacity >= MIN_SPILLED_CHUNK_SIZE)) {
        spill_last_chunk(spool);
        if (size > capacity)
            append_chunk(spool, 2 * size);
        return;
    }
    size_t next_capacity = Min(2 * capacity, MAX_CHUNK_SIZE);
    append_chunk(spool, Max(next_capacity, size));
}

void *spool_append(Spool *spool, size_t size) {
    Assert(size % sizeof(double) == 0);
    if (spool->last == nullptr || spool->last->used_bytes + size > spool->last->capacity)
        reserve_capacity(spool, size);
    char *record = spool->last->data + spool->last->used_bytes;
    spool->last->used_bytes += size;
    return record;
}

bool spool_is_in_memory(const Spool *spool) {
    return spool->file == NO_FILE;
}

size_t spool_get_memory_limit(void) {
    return (size_t)work_mem * 1024;
}

void spool_rewind(Spool *spool) {
    free_read_buffer(spool);
    spool->next_chunk = spool->first;
    spool->read_offset = 0;
}

/*
 * Reads as many chunks as fit in the buffer, since a spool that spilled early has small ones. No
 * spilled chunk is larger than spool->last.
 */
static void fill_read_buffer(Spool *spool) {
    off_t unread_bytes = spool->file_size - spool->read_offset;
    if (spool->read_buffer == nullptr) {
        size_t capacity = sizeof(size_t) + Max(spool->last->capacity, MAX_CHUNK_SIZE);
        spool->read_buffer = chunk_create(spool, (size_t)Min((off_t)capacity, unread_bytes));
    }
    int size = (int)Min((off_t)spool->read_buffer->capacity, unread_bytes);
    if (FileRead(spool->file, spool->read_buffer->data, size, spool->read_offset,
                 WAIT_EVENT_BUFFILE_READ) != size)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not read file \"%s\": %m", FilePathName(spool->file)));
    spool->read_buffer->used_bytes = (size_t)size;
    spool->buffer_offset = 0;
}

/* Returns the next chunk in the read buffer, which may extend past the buffered bytes. */
static SpoolChunk peek_buffered_chunk(const Spool *spool) {
    const char *image = spool->read_buffer->data + spool->buffer_offset;
    return (SpoolChunk){image + sizeof(size_t), *(const size_t *)image};
}

static bool is_next_chunk_buffered(const Spool *spool) {
    if (spool->read_buffer == nullptr)
        return false;
    size_t buffered_bytes = spool->read_buffer->used_bytes - spool->buffer_offset;
    return buffered_bytes > 0 && sizeof(size_t) + peek_buffered_chunk(spool).size <= buffered_bytes;
}

static SpoolChunk read_spilled_chunk(Spool *spool) {
    if (!is_next_chunk_buffered(spool))
        fill_read_buffer(spool);
    SpoolChunk records = peek_buffered_chunk(spool);
    spool->buffer_offset += sizeof(size_t) + records.size;
    spool->read_offset += (off_t)(sizeof(size_t) + records.size);
    return records;
}

bool spool_read_chunk(Spool *spool, SpoolChunk *records) {
    CHECK_FOR_INTERRUPTS();
    do {
        const Chunk *chunk = spool->next_chunk;
        if (chunk == nullptr)
            return false;
        if (chunk == spool->last && spool->read_offset < spool->file_size) {
            *records = read_spilled_chunk(spool);
        } else {
            free_read_buffer(spool);
            spool->next_chunk = chunk->next;
            *records = (SpoolChunk){chunk->data, chunk->used_bytes};
        }
    } while (records->size == 0);
    return true;
}
