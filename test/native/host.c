/*
 * Implements core/base/host.h without PostgreSQL. Each allocation is a separate call of malloc, so
 * that AddressSanitizer knows its exact bounds. ERROR_INTERNAL aborts the program.
 */
#include "native/arena.h"

#include <ctype.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/bytes.h"

/* PostgreSQL's MaxAllocSize. */
constexpr size_t MAX_ALLOCATION_SIZE = (1 << 30) - 1;

jmp_buf *error_handler;

static void **blocks;
static size_t block_count;
static size_t capacity;

void abort_with_message(const char *message) {
    (void)fprintf(stderr, "fault: %s\n", message);
    __sanitizer_print_stack_trace();
    abort();
}

static bool is_null_or_utf8(const char *text) {
    return text == nullptr || host_is_utf8(text, strlen(text));
}

void host_raise_error(const ErrorReport *report) {
    expect(error_handler != nullptr && report->code != ERROR_INTERNAL, report->message);
    expect(is_null_or_utf8(report->message) && is_null_or_utf8(report->detail) &&
               is_null_or_utf8(report->hint),
           "a message is not UTF-8");
    expect(report->formula == nullptr || report->offset <= strlen(report->formula),
           "the error offset exceeds the formula's length");
    longjmp(*error_handler, 1);
}

void host_check_interrupts(void) {
}

void host_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    qsort(items, count, size, compare);
}

double host_convert_local_time(double local_seconds) {
    return local_seconds;
}

static void *reallocate(void *memory, size_t size) {
    expect(size <= MAX_ALLOCATION_SIZE, "an allocation is larger than the server allows");
    void *resized = realloc(memory, size);
    expect(resized != nullptr, "out of memory");
    return resized;
}

void *host_alloc(size_t size) {
    if (block_count == capacity) {
        capacity = 2 * capacity + 1024;
        blocks = (void **)reallocate((void *)blocks, capacity * sizeof(void *));
    }
    return blocks[block_count++] = memset(reallocate(nullptr, size), 0, size);
}

/*
 * Returns the element of `blocks` that equals `memory`. Searches the most recent allocations first.
 */
static void **find_block(const void *memory) {
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i] == memory)
            return &blocks[i];
    abort_with_message("a pointer is not the start of an allocation");
}

void *host_alloc_huge(size_t size) {
    return host_alloc(size);
}

void *host_alloc_in_context_of(const void *owner, size_t size) {
    find_block(owner);
    return host_alloc(size);
}

void *host_resize(void *memory, size_t size) {
    void **block = find_block(memory);
    /* Unlike repalloc, realloc frees the block if the size is 0. */
    return *block = reallocate(memory, size + (size == 0));
}

void host_free(void *memory) {
    void **block = find_block(memory);
    *block = blocks[--block_count];
    free(memory);
}

void arena_free_all(void) {
    while (block_count > 0)
        free(blocks[--block_count]);
}

/* FNV-1a. */
uint32_t host_hash(const void *bytes, size_t size) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619U;
    return hash;
}

/* Validates by the table in RFC 3629, and also rejects NUL bytes. */
bool host_is_utf8(const char *text, size_t size) {
    const uint8_t *cursor = (const uint8_t *)text;
    for (const uint8_t *end = cursor + size; cursor < end;) {
        int lead = *cursor++;
        if (lead == 0 || (lead >= 0x80 && lead < 0xc2) || lead > 0xf4)
            return false;
        int min_byte = 0x80 + 0x20 * (lead == 0xe0) + 0x10 * (lead == 0xf0);
        int max_byte = 0xbf - 0x20 * (lead == 0xed) - 0x30 * (lead == 0xf4);
        for (int remaining = (lead >= 0xc2) + (lead >= 0xe0) + (lead >= 0xf0); remaining > 0;
             remaining--, cursor++) {
            if (cursor == end || *cursor < min_byte || *cursor > max_byte)
                return false;
            min_byte = 0x80;
            max_byte = 0xbf;
        }
    }
    return true;
}

char *host_fold_case(const char *text) {
    expect(is_null_or_utf8(text), "a name is not UTF-8");
    char *folded = format_string("%s", text);
    for (char *cursor = folded; *cursor != '\0'; cursor++)
        *cursor = (char)tolower((unsigned char)*cursor);
    return folded;
}

/* Returns an upper bound on the edit distance, which is sufficient for choosing a hint. */
int host_compute_edit_distance(const char *a, const char *b) {
    int distance = 0;
    for (; *a != '\0' && *b != '\0'; a++, b++)
        distance += *a != *b;
    return distance + (int)(strlen(a) + strlen(b));
}

int host_get_display_width(const char *text) {
    expect(is_null_or_utf8(text), "a name is not UTF-8");
    int width = 0;
    for (; *text != '\0'; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

int host_format_number(double value, char text[NUMBER_TEXT_SIZE]) {
    int length = snprintf(text, NUMBER_TEXT_SIZE, "%.15g", value);
    return strtod(text, nullptr) == value ? length
                                          : snprintf(text, NUMBER_TEXT_SIZE, "%.17g", value);
}
