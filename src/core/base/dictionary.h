/* A hash table that assigns indexes from 0 to distinct keys, in insertion order. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A byte string or a 64-bit word. Keys of up to 8 bytes are compared without reading `data`. */
typedef struct DictionaryKey {
    uint64_t word;    /* identifies a key of up to 8 bytes, and is the hash of a longer one */
    const char *data; /* in a dictionary, a NUL-terminated copy at a stable address */
    uint32_t size;
    int tag; /* keys with different tags are distinct */
} DictionaryKey;

typedef struct Dictionary {
    int count;
    int slot_count;
    int *slots; /* the index of a key plus 1, or 0 if empty */
    DictionaryKey *keys;
    int capacity; /* of `keys` */
} Dictionary;

constexpr int NOT_FOUND = -1;

/* Returns the two halves of the 128-bit product of `a` and `b`, combined. */
static inline uint64_t multiply_and_fold(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Returns the `size` bytes at `data`, at most 8, as a little-endian word. */
static inline uint64_t load_word(const char *data, size_t size) {
    uint64_t word = 0;
    memcpy(&word, data, size);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* The first 64 bits of the fractions of the golden ratio and of π. */
constexpr uint64_t HASH_CONSTANTS[] = {0x9e3779b97f4a7c15, 0x243f6a8885a308d3};

/* Returns the key of `word`. It has no data. */
static inline DictionaryKey create_word_key(uint64_t word) {
    return (DictionaryKey){.word = word};
}

/* Returns the key of the `size` bytes at `bytes`, which it points to. */
[[gnu::always_inline]] static inline DictionaryKey create_bytes_key(const void *bytes,
                                                                    size_t size) {
    const char *data = bytes;
    uint64_t word = 0;
    /* Loads overlap where the size is not a multiple of theirs, so none reads past the end. */
    if (size > 8) {
        word = HASH_CONSTANTS[0] + size;
        size_t offset = 0;
        for (; offset + 16 < size; offset += 16)
            word = multiply_and_fold(load_word(data + offset, 8) ^ HASH_CONSTANTS[1],
                                     load_word(data + offset + 8, 8) ^ word);
        word =
            multiply_and_fold(load_word(data + (size > 16 ? size - 16 : 0), 8) ^ HASH_CONSTANTS[1],
                              load_word(data + size - 8, 8) ^ word);
    } else if (size >= 4) {
        word = load_word(data, 4) | load_word(data + size - 4, 4) << 8 * (size - 4);
    } else if (size > 0) {
        word = load_word(data, 1) | load_word(data + size / 2, 1) << 8 * (size / 2) |
               load_word(data + size - 1, 1) << 8 * (size - 1);
    }
    return (DictionaryKey){.word = word, .data = data, .size = (uint32_t)size};
}

/*
 * As create_bytes_key for `size` bytes at `data`, but without a branch on `size`, which must be
 * from 1 to 8. The 8 bytes that end with the key must be readable.
 */
static inline DictionaryKey create_short_bytes_key(const char *data, size_t size) {
    return (DictionaryKey){.word = load_word(data + size - 8, 8) >> 8 * (8 - size),
                           .data = data,
                           .size = (uint32_t)size};
}

/* Returns whether the keys `a` and `b` are equal. */
[[gnu::always_inline]] static inline bool dictionary_keys_equal(const DictionaryKey *a,
                                                                const DictionaryKey *b) {
    size_t size = a->size;
    if (__builtin_expect(a->word != b->word || size != b->size || a->tag != b->tag, false))
        return false;
    if (__builtin_expect(size <= 8, true))
        return true;
    if (size <= 16)
        return load_word(a->data, 8) == load_word(b->data, 8) &&
               load_word(a->data + size - 8, 8) == load_word(b->data + size - 8, 8);
    return memcmp(a->data, b->data, size) == 0;
}

/* Returns the first slot of `dictionary` to probe for `key`. */
[[gnu::always_inline]] static inline size_t dictionary_get_home_slot(const Dictionary *dictionary,
                                                                     const DictionaryKey *key) {
    return multiply_and_fold(key->word + (uint64_t)key->tag * HASH_CONSTANTS[1],
                             HASH_CONSTANTS[0]) &
           (uint32_t)(dictionary->slot_count - 1);
}

/* Returns an empty dictionary. It and its keys are allocated in the context of `owner`. */
Dictionary *dictionary_create(const void *owner);
/* Frees `dictionary` and its keys. */
void dictionary_free(Dictionary *dictionary);

/* Returns the index of `key` in `dictionary`, or NOT_FOUND. */
[[gnu::always_inline]] static inline int dictionary_find_key(const Dictionary *dictionary,
                                                             const DictionaryKey *key) {
    for (size_t slot = dictionary_get_home_slot(dictionary, key);;
         slot = (slot + 1) & (uint32_t)(dictionary->slot_count - 1)) {
        ptrdiff_t index = (ptrdiff_t)dictionary->slots[slot] - 1;
        if (__builtin_expect(index < 0, false))
            return NOT_FOUND;
        if (__builtin_expect(dictionary_keys_equal(key, &dictionary->keys[index]), true))
            return (int)index;
    }
}

/* Copies `key`, which `dictionary` must not have, and returns its index: the previous `count`. */
int dictionary_add_key(Dictionary *dictionary, DictionaryKey key);

/* Returns the index of `key` in `dictionary`, which it is added to if absent. */
[[gnu::always_inline]] static inline int dictionary_intern_key(Dictionary *dictionary,
                                                               const DictionaryKey *key) {
    int index = dictionary_find_key(dictionary, key);
    return index != NOT_FOUND ? index : dictionary_add_key(dictionary, *key);
}

/* As dictionary_find_key in `dictionary`, for the `size` bytes at `key`. */
int dictionary_find(const Dictionary *dictionary, const void *key, size_t size);
/* As dictionary_intern_key in `dictionary`, for the `size` bytes at `key`. */
int dictionary_intern(Dictionary *dictionary, const void *key, size_t size);
