/*
 * Append-only records for repeated passes: in memory while all spools together fit in the memory
 * limit, and then in temporary files. PostgreSQL implements this in pg/support/spool.c and the
 * standalone tests in test/native/spool.c.
 *
 * The host deletes a spool's file when the spool's memory context is reset, so also after an error
 * or a cancellation. A small spool has no file, and at most about twice the memory of its records.
 */
#pragma once

#include <stddef.h>

typedef struct Spool Spool;

/* Returns an empty spool in the current memory context. */
[[nodiscard]] Spool *spool_create(void);
/* Returns an empty spool in the context of `owner`, the start of an earlier allocation. */
[[nodiscard]] Spool *spool_create_in_context_of(const void *owner);
/* Releases the records and the file of `spool`. It is then empty, and can be used again. */
void spool_close(Spool *spool);

/*
 * Appends a record of `size` bytes, a multiple of 8, to `spool`, and returns its address. The
 * caller must fill it before the next call on `spool`.
 */
void *spool_append(Spool *spool, size_t size);

/* Contiguous, complete records, aligned for doubles. `size` is never 0. */
typedef struct SpoolChunk {
    const char *data;
    size_t size;
} SpoolChunk;

/* Restarts the single read position of `spool`. Records may be appended between passes. */
void spool_rewind(Spool *spool);
/*
 * Stores the next records of `spool`, in insertion order, in `records`, or returns false at the
 * end. They are valid until the next call on `spool`. Checks for interrupts.
 */
bool spool_read_chunk(Spool *spool, SpoolChunk *records);

/* Returns whether `spool` has no file. If so, the addresses of its records are stable. */
bool spool_is_in_memory(const Spool *spool);
/* Returns the memory limit in bytes, work_mem. Callers also size their own buffers by it. */
size_t spool_get_memory_limit(void);
