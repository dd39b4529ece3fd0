/* Writing and reading byte strings. Numbers are big-endian. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Initialized to {}. After the first write, `data` ends with a NUL that `size` does not count. */
typedef struct Bytes {
    char *data;
    size_t size;
    size_t capacity;
} Bytes;

/* Appends `size` bytes of `data` to `bytes`. */
void bytes_put(Bytes *bytes, const void *data, size_t size);
/* Appends `text` to `bytes`, without its NUL. */
void bytes_put_text(Bytes *bytes, const char *text);
/* Appends the printf output of `format` to `bytes`. */
[[gnu::format(printf, 2, 3)]] void bytes_printf(Bytes *bytes, const char *format, ...);
/* Appends the low byte of `value` to `bytes`. */
void bytes_put_u8(Bytes *bytes, unsigned value);
/* Appends `value` to `bytes`, as 4 bytes. */
void bytes_put_u32(Bytes *bytes, uint32_t value);
/* Appends `count` 64-bit integers or doubles from `words` to `bytes`. */
void bytes_put_words(Bytes *bytes, const void *words, size_t count);
/* Appends `size` as 4 bytes, and then `size` bytes of `data`, to `bytes`. */
void bytes_put_sized(Bytes *bytes, const void *data, size_t size);
/* Appends `text` to `bytes`, with its NUL. */
void bytes_put_string(Bytes *bytes, const char *text);

/* Returns the printf output of `format`, newly allocated. */
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *format_string(const char *format, ...);
/* Returns the shortest decimal form of `value`, newly allocated, for messages and labels. */
char *format_number(double value);

/* A cursor over untrusted bytes. Reading past `end` raises ERROR_CORRUPT_VALUE. */
typedef struct ByteReader {
    const char *cursor;
    const char *end;
} ByteReader;

/* Returns a reader of the `size` bytes at `data`, which are not copied. */
static inline ByteReader byte_reader_create(const char *data, size_t size) {
    return (ByteReader){data, data + size};
}

/* Returns the number of unread bytes of `reader`. */
static inline size_t byte_reader_get_remaining_size(const ByteReader *reader) {
    return (size_t)(reader->end - reader->cursor);
}

/* Returns whether the unread bytes of `a` and `b` are equal. */
bool byte_readers_are_equal(ByteReader a, ByteReader b);

/* Raises ERROR_CORRUPT_VALUE with a message that ends with `problem`. */
[[noreturn]] void raise_corrupt_value(const char *problem);

/* Calls raise_corrupt_value(problem) unless `is_valid`. */
static inline void require_valid(bool is_valid, const char *problem) {
    if (!is_valid)
        raise_corrupt_value(problem);
}

/* Consumes `size` bytes of `reader`, and returns their address. */
const char *byte_reader_read(ByteReader *reader, size_t size);
/* Consumes a 1-byte integer of `reader`. Raises an error if it exceeds `max_value`. */
int byte_reader_read_u8(ByteReader *reader, int max_value);
/* Consumes a 4-byte integer of `reader`. Raises an error if it exceeds `max_value`. */
int byte_reader_read_u32(ByteReader *reader, int max_value);
/* Consumes `count` 64-bit integers or doubles of `reader`, and stores them in `words`. */
void byte_reader_read_words(ByteReader *reader, void *words, size_t count);
/* Consumes `count` doubles of `reader`, and allocates their array unless `reader` is too short. */
double *byte_reader_read_doubles(ByteReader *reader, size_t count);
/* Consumes what bytes_put_sized wrote to `reader`, and returns the data without copying. */
ByteReader byte_reader_read_sized(ByteReader *reader);
/* Consumes a NUL-terminated UTF-8 string of `reader`, and returns it without copying. */
const char *byte_reader_read_string(ByteReader *reader);
