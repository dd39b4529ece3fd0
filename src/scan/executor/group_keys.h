/*
 * Reads the grouping keys of a page's rows. Keys are compared as bytes, whatever their
 * types. The Finalize Aggregate merges equal values that are stored differently, like 1.0 and 1.00.
 */
#pragma once

#include "scan/executor/tuple_reader.h"

#include "core/base/dictionary.h"

/* Sizes that no value has. */
constexpr int32 NULL_KEY_SIZE = -1;
constexpr int32 COMPOSITE_KEY_SIZE = INT32_MAX;

/* A whole key: the word and size of its only column, or a hash and COMPOSITE_KEY_SIZE. */
typedef struct GroupKey {
    uint64 word;
    int32 size;
    uint32 hash;
} GroupKey;

typedef struct KeyColumn KeyColumn;

typedef struct GroupKeys {
    int count; /* of columns */
    KeyColumn *columns;
    ExprContext *context;  /* its memory has the computed and the detoasted values */
    DictionaryKey *values; /* `count` for each row of the batch; the tag of a NULL is 1 */
} GroupKeys;

/* Creates the keys for the `expressions` over the tuples of `reader`. */
GroupKeys group_keys_create(TupleReader *reader, List *expressions);
/*
 * Reads `keys` for the leading `rows` of `reader`, and invalidates those of the previous call.
 * Returns the number of rows read: all, unless the values are large, and at least 1.
 */
int group_keys_read(const GroupKeys *keys, TupleReader *reader, RowSelection rows);

/* Returns the hash of `value`, combined with the hash `seed`. */
static inline uint64 hash_key_value(uint64 seed, const DictionaryKey *value) {
    return multiply_and_fold(seed + value->word + (uint64)value->tag, HASH_CONSTANTS[0]);
}

/* Returns the key of a row with `count` `values`. */
static inline GroupKey create_group_key(const DictionaryKey *values, int count) {
    uint64 hash = hash_key_value(HASH_CONSTANTS[1], values);
    if (count == 1)
        return (GroupKey){values->word, values->tag != 0 ? NULL_KEY_SIZE : (int32)values->size,
                          (uint32)hash};
    for (int i = 1; i < count; i++)
        hash = hash_key_value(hash, &values[i]);
    return (GroupKey){hash, COMPOSITE_KEY_SIZE, (uint32)hash};
}

/* Returns whether keys with the word and size of `key` can still differ in their values. */
static inline bool group_key_needs_values(GroupKey key) {
    return key.size > (int32)sizeof(uint64);
}

/* Returns whether the `count` values of `left` and `right` are equal. */
static inline bool key_values_equal(const DictionaryKey *left, const DictionaryKey *right,
                                    int count) {
    for (int i = 0; i < count; i++)
        if (!dictionary_keys_equal(&left[i], &right[i]))
            return false;
    return true;
}

/* Returns a deep copy of the `count` `values` in `memory`. */
DictionaryKey *key_values_copy(const DictionaryKey *values, int count, MemoryContext memory);
