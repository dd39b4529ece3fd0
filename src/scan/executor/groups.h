/* The groups of one batch, in a hash table. */
#pragma once

#include "scan/executor/aggregate_input.h"
#include "scan/executor/group_keys.h"

typedef struct RowGroup {
    struct RowGroup *next;    /* in order of appearance */
    const DictionaryKey *key; /* null unless group_key_needs_values */
    NullableDatum *columns;   /* of the first row; the node's output is computed from them */
    alignas(MAXIMUM_ALIGNOF) char states[]; /* see AggregateInput.state_offset */
} RowGroup;

typedef struct Groups {
    GroupKeys keys;
    SlotColumns columns;
    int input_count;
    const AggregateInput *inputs;
    size_t states_size;

    ExprContext *owner;   /* of the states */
    MemoryContext memory; /* the per-tuple memory of `owner` */
    struct group_table_hash *table;
    const DictionaryKey *probed_key; /* the values of the key that is being looked up */
    RowGroup *first;
    RowGroup *last;
    int64 count;
    int64 row_count;        /* accumulated in this batch */
    Size child_memory_size; /* in the child contexts of `memory`, when last measured */
    int64 next_measurement; /* the `row_count` at which that is measured again */
    Size memory_limit;      /* past which groups_handle_overflow must be called */
    int64 max_count;        /* of groups: lowered when states outgrow memory after their creation */
    bool closed;            /* the table accepts no new group */
} Groups;

/*
 * Creates the groups of the tuples of `reader` by `keys`, for the target list `output`. Each has
 * `states_size` bytes for the states of the `input_count` `inputs`.
 */
Groups groups_create(TupleReader *reader, List *keys, List *output, const AggregateInput *inputs,
                     int input_count, size_t states_size);
/* Empties `groups` for a new batch. */
void groups_clear(Groups *groups);
/* Empties `groups` for a new scan. */
void groups_reset(Groups *groups);
/* Returns a group of `groups` for `tuple` of `reader` that `owner` has, instead of the table. */
RowGroup *groups_create_detached(const Groups *groups, const TupleReader *reader,
                                 AttributeOffsets tuple, ExprContext *owner);

/*
 * Sets `states`, which is indexed like the batch of `reader`, to the states of each row's group, or
 * to null if the group is new and `groups` is closed. The keys of `rows` must have been read.
 * Returns the number of leading `rows` that it handled, at least 1: it stops early so that the
 * caller can check the memory before the number of groups has grown much.
 */
int groups_find(Groups *groups, const TupleReader *reader, RowSelection rows, char **states);

/* Returns whether there are several `groups`, and with their states they exceed the limit. */
bool groups_exceed_memory(Groups *groups);

/*
 * For when groups_exceed_memory is true. Either closes the table and returns false, or returns true
 * if the caller must flush the groups. `row_size` is the size in bytes of a spilled input row.
 */
[[nodiscard]] bool groups_handle_overflow(Groups *groups, Size row_size);
