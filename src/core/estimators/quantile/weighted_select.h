/*
 * A weighted order statistic of a stream, in bounded memory: the first item, in ascending order of
 * keys, at which the cumulative weight reaches a target.
 *
 *     weighted_select_start(selector, target_weight);
 *     do
 *         for (each item) weighted_select_add(selector, key, weight, id);
 *     while (!weighted_select_finish_pass(selector));
 *
 * One pass suffices if the items up to the result fit in the buffer. Otherwise each pass builds a
 * histogram of the keys and narrows their range to one bin.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/base/compare.h"

typedef struct WeightedItem {
    uint64_t ordered_key; /* see encode_ordered_bits */
    double weight;
    uint64_t id;
} WeightedItem;

typedef struct WeightedSelect {
    /* The result. If the total weight is below the target, it is the last item, or id 0 if none. */
    bool reached;
    double key;
    uint64_t id;

    double target_weight;
    uint64_t min_ordered_key;
    uint64_t max_ordered_key;
    bool narrowed;
    WeightedItem *buffer;
    int count;
    int capacity;
    int max_capacity;
    WeightedItem *bins;
    int bin_shift; /* negative until the buffer overflows into the histogram */
} WeightedSelect;

/* Allocates a selector whose buffer stops growing at `memory_limit` bytes. */
WeightedSelect *weighted_select_create(size_t memory_limit);
/* Resets `selector` to search for the cumulative weight `target_weight`. */
void weighted_select_start(WeightedSelect *selector, double target_weight);
/* Slow path of weighted_select_add: stores `item`, whose key is in range, in `selector`. */
void weighted_select_insert(WeightedSelect *selector, WeightedItem item);
/* Returns true if `selector` has its result, or false if the same items must be added again. */
[[nodiscard]] bool weighted_select_finish_pass(WeightedSelect *selector);

/* Adds the item with `key`, `weight` and `id` to `selector`. It is ignored unless weight > 0. */
static inline void weighted_select_add(WeightedSelect *selector, double key, double weight,
                                       uint64_t id) {
    uint64_t ordered_key = encode_ordered_bits(key);
    bool in_range = ordered_key - selector->min_ordered_key <=
                    selector->max_ordered_key - selector->min_ordered_key;
    if (in_range & (weight > 0))
        weighted_select_insert(selector, (WeightedItem){ordered_key, weight, id});
}
