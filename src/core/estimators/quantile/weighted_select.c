#include "core/estimators/quantile/weighted_select.h"

#include <assert.h>

#include "core/base/host.h"

constexpr int INITIAL_CAPACITY = 128;
constexpr int MAX_CAPACITY = 1 << 17;
constexpr int BIN_BITS = 10;
constexpr int BIN_COUNT = 1 << BIN_BITS;

WeightedSelect *weighted_select_create(size_t memory_limit) {
    WeightedSelect *selector = NEW(WeightedSelect, 1);
    selector->buffer = NEW(WeightedItem, INITIAL_CAPACITY);
    selector->capacity = INITIAL_CAPACITY;
    size_t max_capacity = memory_limit / sizeof(WeightedItem);
    selector->max_capacity = max_capacity < MAX_CAPACITY ? (int)max_capacity : MAX_CAPACITY;
    return selector;
}

static void start_pass(WeightedSelect *selector, uint64_t min_ordered_key,
                       uint64_t max_ordered_key) {
    selector->min_ordered_key = min_ordered_key;
    selector->max_ordered_key = max_ordered_key;
    selector->count = 0;
    selector->bin_shift = -1;
}

void weighted_select_start(WeightedSelect *selector, double target_weight) {
    selector->target_weight = target_weight;
    selector->narrowed = false;
    selector->reached = false;
    selector->key = 0;
    selector->id = 0;
    start_pass(selector, 0, UINT64_MAX);
}

static void swap_items(WeightedItem *a, WeightedItem *b) {
    WeightedItem temporary = *a;
    *a = *b;
    *b = temporary;
}

/* Ties are broken by id, so that the result does not depend on the buffer size. */
static bool item_precedes(const WeightedItem *a, const WeightedItem *b) {
    return (a->ordered_key < b->ordered_key) |
           ((a->ordered_key == b->ordered_key) & (a->id < b->id));
}

/*
 * Weighted quickselect (Hoare). Returns the index of the item at which the cumulative weight
 * reaches `target_weight`, with the smaller items moved before it. Sets *reached if there is such
 * an item.
 */
static int partition_by_weight(WeightedItem *items, int count, double target_weight,
                               bool *reached) {
    assert(count > 0);
    int first = 0;
    int last = count - 1;
    uint64_t random_state = 1;
    while (first < last) {
        random_state = random_state * UINT64_C(6364136223846793005) + 1;
        swap_items(
            &items[first + (int)(((random_state >> 32) * (uint64_t)(last - first + 1)) >> 32)],
            &items[last]);
        const WeightedItem pivot = items[last];
        int boundary = first;
        double weight_before = 0;
        for (int i = first; i < last; i++) {
            bool is_smaller = item_precedes(&items[i], &pivot);
            weight_before += items[i].weight * is_smaller;
            swap_items(&items[i], &items[boundary]);
            boundary += is_smaller;
        }
        swap_items(&items[boundary], &items[last]);
        if (boundary > first && weight_before >= target_weight) {
            last = boundary - 1;
            *reached = true;
        } else if (boundary == last || weight_before + pivot.weight >= target_weight) {
            first = last = boundary;
            target_weight -= weight_before;
        } else {
            first = boundary + 1;
            target_weight -= weight_before + pivot.weight;
        }
    }
    *reached |= items[first].weight >= target_weight;
    return first;
}

/* A bin stores its total weight, and the key and id of its largest item. */
static void add_to_bin(WeightedSelect *selector, WeightedItem item) {
    WeightedItem *bin =
        &selector->bins[(item.ordered_key - selector->min_ordered_key) >> selector->bin_shift];
    double weight = bin->weight + item.weight;
    if (item_precedes(bin, &item))
        *bin = item;
    bin->weight = weight;
}

static void switch_to_histogram(WeightedSelect *selector) {
    if (selector->bins == nullptr)
        selector->bins = NEW(WeightedItem, BIN_COUNT);
    memset(selector->bins, 0, BIN_COUNT * sizeof(WeightedItem));
    int bits = 64 - __builtin_clzll((selector->max_ordered_key - selector->min_ordered_key) | 1);
    selector->bin_shift = bits > BIN_BITS ? bits - BIN_BITS : 0;
    for (int i = 0; i < selector->count; i++)
        add_to_bin(selector, selector->buffer[i]);
}

/* Drops the items after the current result, since further items can only lower its key. */
static void prune_or_grow_buffer(WeightedSelect *selector) {
    bool reached = false;
    int result_index =
        partition_by_weight(selector->buffer, selector->count, selector->target_weight, &reached);
    if (reached) {
        selector->max_ordered_key = selector->buffer[result_index].ordered_key;
        selector->count = result_index + 1;
    }
    if (selector->count <= selector->capacity / 2)
        return;
    if (2 * selector->capacity > selector->max_capacity) {
        switch_to_histogram(selector);
        return;
    }
    selector->capacity *= 2;
    RESIZE(selector->buffer, selector->capacity);
}

void weighted_select_insert(WeightedSelect *selector, WeightedItem item) {
    if (selector->bin_shift >= 0) {
        add_to_bin(selector, item);
        return;
    }
    assert(selector->count < selector->capacity);
    selector->buffer[selector->count++] = item;
    if (selector->count == selector->capacity)
        prune_or_grow_buffer(selector);
}

/*
 * If an earlier summation reached the target weight, it counts as reached even if a summation in
 * another order rounds below it. Always returns true.
 */
static bool set_result(WeightedSelect *selector, WeightedItem item, bool reached) {
    selector->key = decode_ordered_bits(item.ordered_key);
    selector->id = item.id;
    selector->reached = reached || selector->narrowed || selector->max_ordered_key != UINT64_MAX;
    return true;
}

static bool finish_histogram_pass(WeightedSelect *selector) {
    const WeightedItem *last = selector->bins;
    for (int i = 0; i < BIN_COUNT; i++) {
        const WeightedItem *bin = &selector->bins[i];
        if (bin->weight == 0)
            continue;
        if (bin->weight >= selector->target_weight) {
            if (selector->bin_shift == 0)
                return set_result(selector, *bin, true);
            selector->narrowed = true;
            start_pass(selector, selector->min_ordered_key + ((uint64_t)i << selector->bin_shift),
                       bin->ordered_key);
            return false;
        }
        selector->target_weight -= bin->weight;
        last = bin;
    }
    return set_result(selector, *last, false);
}

bool weighted_select_finish_pass(WeightedSelect *selector) {
    if (selector->bin_shift >= 0)
        return finish_histogram_pass(selector);
    if (selector->count == 0)
        return true;
    bool reached = false;
    int result_index =
        partition_by_weight(selector->buffer, selector->count, selector->target_weight, &reached);
    return set_result(selector, selector->buffer[result_index], reached);
}
