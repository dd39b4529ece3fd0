#include "core/base/dictionary.h"

#include "core/base/host.h"

/*
 * The table uses linear probing. A collision costs a mispredicted branch, so the load factor is at
 * most 1/8 while the slots fit in the cache, and 1/2 beyond that.
 */
static int get_slot_count(int capacity) {
    constexpr int MAX_SPARSE_SLOT_COUNT = 1 << 16;
    if (8 * capacity <= MAX_SPARSE_SLOT_COUNT)
        return 8 * capacity;
    return 2 * capacity > MAX_SPARSE_SLOT_COUNT ? 2 * capacity : MAX_SPARSE_SLOT_COUNT;
}

Dictionary *dictionary_create(const void *owner) {
    constexpr int INITIAL_CAPACITY = 4;
    Dictionary *dictionary = NEW_IN_CONTEXT_OF(owner, Dictionary, 1);
    dictionary->capacity = INITIAL_CAPACITY;
    dictionary->slot_count = get_slot_count(INITIAL_CAPACITY);
    dictionary->slots = NEW_IN_CONTEXT_OF(owner, int, dictionary->slot_count);
    dictionary->keys = NEW_IN_CONTEXT_OF(owner, DictionaryKey, INITIAL_CAPACITY);
    return dictionary;
}

/* Points an empty slot of `dictionary` to the key at `index`. */
static void insert_slot(const Dictionary *dictionary, int index) {
    size_t slot = dictionary_get_home_slot(dictionary, &dictionary->keys[index]);
    while (dictionary->slots[slot] != 0)
        slot = (slot + 1) & (uint32_t)(dictionary->slot_count - 1);
    dictionary->slots[slot] = index + 1;
}

/* A failed allocation leaves `dictionary` valid. */
static void grow_table(Dictionary *dictionary) {
    int capacity = 2 * dictionary->capacity;
    RESIZE(dictionary->keys, capacity);
    int *slots = NEW_IN_CONTEXT_OF(dictionary, int, get_slot_count(capacity));
    host_free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = get_slot_count(capacity);
    dictionary->capacity = capacity;
    for (int i = 0; i < dictionary->count; i++)
        insert_slot(dictionary, i);
}

int dictionary_add_key(Dictionary *dictionary, DictionaryKey key) {
    if (dictionary->count == dictionary->capacity)
        grow_table(dictionary);
    if (key.data != nullptr)
        key.data = memcpy(NEW_IN_CONTEXT_OF(dictionary, char, key.size + 1), key.data, key.size);
    dictionary->keys[dictionary->count] = key;
    insert_slot(dictionary, dictionary->count);
    return dictionary->count++;
}

int dictionary_find(const Dictionary *dictionary, const void *key, size_t size) {
    DictionaryKey bytes_key = create_bytes_key(key, size);
    return dictionary_find_key(dictionary, &bytes_key);
}

int dictionary_intern(Dictionary *dictionary, const void *key, size_t size) {
    DictionaryKey bytes_key = create_bytes_key(key, size);
    return dictionary_intern_key(dictionary, &bytes_key);
}

void dictionary_free(Dictionary *dictionary) {
    for (int i = 0; i < dictionary->count; i++)
        if (dictionary->keys[i].data != nullptr)
            host_free((char *)dictionary->keys[i].data);
    host_free(dictionary->keys);
    host_free(dictionary->slots);
    host_free(dictionary);
}
