/*
 * Finds the keys that may occur more than once, in fixed memory. It is a pair of Bloom filters, of
 * the keys seen and of the keys seen again, which share one word per key. A repeated key is always
 * reported. A unique key rarely is, unless the filter has several keys per byte.
 */
#pragma once

#include "core/base/host.h"

typedef struct FilterWord {
    uint32_t seen;
    uint32_t repeated;
} FilterWord;

typedef struct DuplicateFilter {
    FilterWord *words;
    uint64_t word_count;
} DuplicateFilter;

/* Returns an empty filter for `key_count` keys, of about `memory_limit` bytes at most. */
static inline DuplicateFilter duplicate_filter_create(int64_t key_count, size_t memory_limit) {
    constexpr uint64_t KEYS_PER_WORD = 4;
    constexpr uint64_t MAX_WORDS = 1 << 26;
    uint64_t word_count = (uint64_t)key_count / KEYS_PER_WORD;
    if (word_count > memory_limit / sizeof(FilterWord))
        word_count = memory_limit / sizeof(FilterWord);
    word_count = word_count < MAX_WORDS ? word_count + 1 : MAX_WORDS;
    return (DuplicateFilter){NEW(FilterWord, word_count), word_count};
}

/* Returns the word of `filter` for the key with `hash`. */
static inline FilterWord *duplicate_filter_get_word(DuplicateFilter filter, uint64_t hash) {
    return &filter.words[(hash >> 32) * filter.word_count >> 32];
}

/* Returns the bits of that word for the key with `hash`. */
static inline uint32_t duplicate_filter_get_mask(uint64_t hash) {
    return 1U << (hash & 31) | 1U << (hash >> 5 & 31) | 1U << (hash >> 10 & 31);
}

/* Adds to `filter` an occurrence of the key with `hash`. */
static inline void duplicate_filter_add(DuplicateFilter filter, uint64_t hash) {
    FilterWord *word = duplicate_filter_get_word(filter, hash);
    uint32_t mask = duplicate_filter_get_mask(hash);
    word->repeated |= (word->seen & mask) == mask ? mask : 0;
    word->seen |= mask;
}

/* Returns false only if the key with `hash` was added to `filter` at most once. */
static inline bool duplicate_filter_may_repeat(DuplicateFilter filter, uint64_t hash) {
    uint32_t mask = duplicate_filter_get_mask(hash);
    return (duplicate_filter_get_word(filter, hash)->repeated & mask) == mask;
}
