/*
 * Services that the plain C layers need from their host program. PostgreSQL implements them in
 * pg/support/host.c and the standalone tests in test/native/host.c.
 *
 * Memory comes from an arena that the host resets, so code frees only what it allocates in a
 * loop. An error or an interrupt does not return. All text is UTF-8.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum ErrorCode {
    ERROR_INVALID_ARGUMENT,
    ERROR_MISMATCH,
    ERROR_LIMIT_EXCEEDED,
    ERROR_CORRUPT_VALUE,
    ERROR_SYNTAX,
    ERROR_UNKNOWN_NAME,
    ERROR_AMBIGUOUS_NAME,
    ERROR_TYPE_MISMATCH,
    ERROR_UNSUPPORTED,
    ERROR_INTERNAL,
} ErrorCode;

typedef struct ErrorReport {
    ErrorCode code;
    const char *message;
    const char *detail;
    const char *hint;
    const char *formula; /* optional: the text in which the error is at byte `offset` */
    size_t offset;
} ErrorReport;

/* Raises the error that `report` describes. */
[[noreturn]] void host_raise_error(const ErrorReport *report);
/* Does not return if a cancellation is pending. */
void host_check_interrupts(void);

/* Returns `size` zeroed bytes in the current memory context. */
[[nodiscard, gnu::returns_nonnull]] void *host_alloc(size_t size);
/* As host_alloc, but `size` may exceed 1 GB, so it must not come from a stored value. */
[[nodiscard, gnu::returns_nonnull]] void *host_alloc_huge(size_t size);
/* Returns `size` zeroed bytes in the context of `owner`, the start of an earlier allocation. */
[[nodiscard, gnu::returns_nonnull]] void *host_alloc_in_context_of(const void *owner, size_t size);
/* Returns the allocation `memory` resized to `size` bytes. Added bytes are uninitialized. */
[[nodiscard, gnu::returns_nonnull]] void *host_resize(void *memory, size_t size);
/* Frees the allocation `memory`, which must not be nullptr. */
void host_free(void *memory);

/* Sorts `count` `items` of `size` bytes as qsort does, but `compare` may check for interrupts. */
void host_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* Converts `local_seconds` from the session's time zone to UTC. Both count from 1970. */
double host_convert_local_time(double local_seconds);

/* Returns a hash of `size` `bytes`. It depends on the host, so it must not be stored. */
uint32_t host_hash(const void *bytes, size_t size);
/* Returns whether the `size` bytes of `text` are valid UTF-8 without a NUL. */
bool host_is_utf8(const char *text, size_t size);
/* Returns a lower-case copy of `text`. */
char *host_fold_case(const char *text);
/* Returns the edit distance between `a` and `b`. */
int host_compute_edit_distance(const char *a, const char *b);
/* Returns the width of `text` in terminal columns. */
int host_get_display_width(const char *text);

constexpr int NUMBER_TEXT_SIZE = 32;
/* Writes to `text` the shortest decimal that parses as `value`, and returns its length. */
int host_format_number(double value, char text[NUMBER_TEXT_SIZE]);

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define RAISE_ERROR(error_code, ...)                                                               \
    host_raise_error(&(ErrorReport){.code = (error_code), __VA_ARGS__})
#define NEW(type, count) ((type *)host_alloc(sizeof(type) * (size_t)(count)))
#define NEW_IN_CONTEXT_OF(owner, type, count)                                                      \
    ((type *)host_alloc_in_context_of((owner), sizeof(type) * (size_t)(count)))
#define RESIZE(array, count)                                                                       \
    ((array) = (typeof(array))host_resize((void *)(array), sizeof(*(array)) * (size_t)(count)))
