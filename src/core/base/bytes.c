#include "core/base/bytes.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/base/host.h"

/* Equivalent to va_start, whose C23 form clang-tidy 22 reports as uninitialized. */
#define START_ARGUMENTS __builtin_va_start

/* Grows `bytes` by `size` bytes, and returns the address of the first new byte. */
static char *extend_bytes(Bytes *bytes, size_t size) {
    size_t required_capacity = bytes->size + size + 1;
    if (bytes->data == nullptr) {
        bytes->capacity = required_capacity + 63;
        bytes->data = NEW(char, bytes->capacity);
    } else if (required_capacity > bytes->capacity) {
        bytes->capacity = required_capacity + bytes->size / 2;
        RESIZE(bytes->data, bytes->capacity);
    }
    char *start = bytes->data + bytes->size;
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
    return start;
}

void bytes_put(Bytes *bytes, const void *data, size_t size) {
    char *start = extend_bytes(bytes, size);
    if (size > 0)
        memcpy(start, data, size);
}

void bytes_put_text(Bytes *bytes, const char *text) {
    bytes_put(bytes, text, strlen(text));
}

void bytes_put_string(Bytes *bytes, const char *text) {
    bytes_put(bytes, text, strlen(text) + 1);
}

[[gnu::format(printf, 2, 0)]] static void append_formatted(Bytes *bytes, const char *format,
                                                           va_list arguments) {
    va_list arguments_copy;
    va_copy(arguments_copy, arguments);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments_copy);
    va_end(arguments_copy);
    (void)vsnprintf(extend_bytes(bytes, size), size + 1, format, arguments);
}

void bytes_printf(Bytes *bytes, const char *format, ...) {
    va_list arguments;
    START_ARGUMENTS(arguments, format);
    append_formatted(bytes, format, arguments);
    va_end(arguments);
}

char *format_string(const char *format, ...) {
    Bytes bytes = {};
    va_list arguments;
    START_ARGUMENTS(arguments, format);
    append_formatted(&bytes, format, arguments);
    va_end(arguments);
    return bytes.data;
}

char *format_number(double value) {
    char *text = NEW(char, NUMBER_TEXT_SIZE);
    host_format_number(value, text);
    return text;
}

void bytes_put_u8(Bytes *bytes, unsigned value) {
    *extend_bytes(bytes, 1) = (char)value;
}

void bytes_put_u32(Bytes *bytes, uint32_t value) {
    uint32_t big_endian = htobe32(value);
    bytes_put(bytes, &big_endian, sizeof big_endian);
}

void bytes_put_sized(Bytes *bytes, const void *data, size_t size) {
    bytes_put_u32(bytes, (uint32_t)size);
    bytes_put(bytes, data, size);
}

/* Converts `count` words to or from big-endian order, which is the same permutation. */
static void copy_big_endian_words(char *target, const char *source, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, source + i * sizeof word, sizeof word);
        word = htobe64(word);
        memcpy(target + i * sizeof word, &word, sizeof word);
    }
}

void bytes_put_words(Bytes *bytes, const void *words, size_t count) {
    copy_big_endian_words(extend_bytes(bytes, count * sizeof(uint64_t)), words, count);
}

bool byte_readers_are_equal(ByteReader a, ByteReader b) {
    size_t size = byte_reader_get_remaining_size(&a);
    return size == byte_reader_get_remaining_size(&b) &&
           (size == 0 || memcmp(a.cursor, b.cursor, size) == 0);
}

void raise_corrupt_value(const char *problem) {
    RAISE_ERROR(ERROR_CORRUPT_VALUE, .message = format_string("invalid linreg value: %s", problem),
                .hint = "Pass the value exactly as linreg wrote it.");
}

const char *byte_reader_read(ByteReader *reader, size_t size) {
    size_t remaining = byte_reader_get_remaining_size(reader);
    if (size > remaining)
        raise_corrupt_value(format_string("expected %zu more byte%s, found %zu", size,
                                          size == 1 ? "" : "s", remaining));
    const char *start = reader->cursor;
    reader->cursor += size;
    return start;
}

static int check_max_value(uint32_t value, int max_value) {
    if (value > (int64_t)max_value)
        raise_corrupt_value(
            format_string("expected a size or code of at most %d, found %u", max_value, value));
    return (int)value;
}

int byte_reader_read_u8(ByteReader *reader, int max_value) {
    return check_max_value((uint8_t)*byte_reader_read(reader, 1), max_value);
}

int byte_reader_read_u32(ByteReader *reader, int max_value) {
    uint32_t big_endian;
    memcpy(&big_endian, byte_reader_read(reader, sizeof big_endian), sizeof big_endian);
    return check_max_value(be32toh(big_endian), max_value);
}

ByteReader byte_reader_read_sized(ByteReader *reader) {
    size_t size = (size_t)byte_reader_read_u32(reader, INT32_MAX);
    return byte_reader_create(byte_reader_read(reader, size), size);
}

void byte_reader_read_words(ByteReader *reader, void *words, size_t count) {
    copy_big_endian_words(words, byte_reader_read(reader, count * sizeof(uint64_t)), count);
}

double *byte_reader_read_doubles(ByteReader *reader, size_t count) {
    const char *words = byte_reader_read(reader, count * sizeof(double));
    double *values = NEW(double, count);
    copy_big_endian_words((char *)values, words, count);
    return values;
}

const char *byte_reader_read_string(ByteReader *reader) {
    size_t length = strnlen(reader->cursor, byte_reader_get_remaining_size(reader));
    const char *text = byte_reader_read(reader, length + 1);
    if (!host_is_utf8(text, length))
        raise_corrupt_value(format_string(
            "expected a UTF-8 name, found an invalid byte sequence in a name of length %zu",
            length));
    return text;
}
