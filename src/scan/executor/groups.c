#include "scan/executor/groups.h"

#include "optimizer/optimizer.h"
#include "utils/datum.h"

/* Memory is checked each time that the number of groups has grown by this fraction. */
constexpr int GROWTH_DIVISOR = 16;

typedef struct GroupEntry {
    GroupKey key;
    RowGroup *group;
    char status;
} GroupEntry;

/* `stored_key` must be the key of an entry of `groups`. */
static inline bool matches_entry(const GroupKey *stored_key, GroupKey key, const Groups *groups) {
    return stored_key->word == key.word && stored_key->size == key.size &&
           (!group_key_needs_values(key) ||
            key_values_equal(((const GroupEntry *)stored_key)->group->key, groups->probed_key,
                             groups->keys.count));
}

#define SH_PREFIX group_table
#define SH_ELEMENT_TYPE GroupEntry
#define SH_KEY_TYPE GroupKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) (key).hash
#define SH_EQUAL(table, stored_key, key) matches_entry(&(stored_key), key, (table)->private_data)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static void find_output_columns(Groups *groups, TupleReader *reader, List *output) {
    const CustomScan *plan = (const CustomScan *)reader->node->ss.ps.plan;
    groups->columns = create_slot_columns(reader);
    ListCell *cell;
    foreach (cell, pull_var_clause((Node *)output, 0)) {
        Var *variable = lfirst(cell);
        const TargetEntry *entry = list_nth(plan->custom_scan_tlist, variable->varattno - 1);
        if (IsA(entry->expr, Var))
            reader_require_expression(reader, &groups->columns, (Node *)variable);
    }
}

Groups groups_create(TupleReader *reader, List *keys, List *output, const AggregateInput *inputs,
                     int input_count, size_t states_size) {
    ExprContext *owner = CreateWorkExprContext(reader->node->ss.ps.state);
    Groups groups = {.keys = group_keys_create(reader, keys),
                     .input_count = input_count,
                     .inputs = inputs,
                     .states_size = states_size,
                     .owner = owner,
                     .memory = owner->ecxt_per_tuple_memory};
    find_output_columns(&groups, reader, output);
    groups_reset(&groups);
    return groups;
}

void groups_clear(Groups *groups) {
    ReScanExprContext(groups->owner);
    groups->table = nullptr;
    groups->first = groups->last = nullptr;
    groups->count = 0;
    groups->row_count = 0;
    groups->child_memory_size = 0;
    groups->next_measurement = 0;
    groups->memory_limit = get_hash_memory_limit();
    groups->closed = false;
}

void groups_reset(Groups *groups) {
    groups_clear(groups);
    groups->max_count = PG_INT64_MAX;
}

RowGroup *groups_create_detached(const Groups *groups, const TupleReader *reader,
                                 AttributeOffsets tuple, ExprContext *owner) {
    MemoryContext caller = MemoryContextSwitchTo(owner->ecxt_per_tuple_memory);
    size_t columns_size = sizeof(NullableDatum) * (size_t)groups->columns.count;
    RowGroup *group = palloc0(sizeof(RowGroup) + groups->states_size + columns_size);
    group->columns = (NullableDatum *)(group->states + groups->states_size);
    for (int i = 0; i < groups->input_count; i++)
        aggregate_input_initialize(&groups->inputs[i], group->states, owner);
    for (int i = 0; i < groups->columns.count; i++) {
        int column = groups->columns.items[i].column;
        const StoredColumn *stored = &reader->deformer.columns[column];
        group->columns[i].isnull = is_attribute_null(tuple, column);
        if (!group->columns[i].isnull)
            group->columns[i].value =
                datumCopy(get_attribute_datum(&reader->deformer, tuple, column), stored->by_value,
                          stored->length);
    }
    MemoryContextSwitchTo(caller);
    return group;
}

static RowGroup *append_group(Groups *groups, const TupleReader *reader, RowIndex row) {
    RowGroup *group =
        groups_create_detached(groups, reader, reader->batch->tuples[row], groups->owner);
    *(groups->last != nullptr ? &groups->last->next : &groups->first) = group;
    groups->last = group;
    groups->count++;
    groups->closed = groups->count >= groups->max_count;
    return group;
}

/* The key of `row` must be the probed key, and must not be in the table. */
static pg_noinline RowGroup *insert_group(Groups *groups, const TupleReader *reader, RowIndex row) {
    GroupKey key = create_group_key(groups->probed_key, groups->keys.count);
    RowGroup *group = append_group(groups, reader, row);
    if (group_key_needs_values(key))
        group->key = key_values_copy(groups->probed_key, groups->keys.count, groups->memory);
    bool found;
    group_table_insert(groups->table, key, &found)->group = group;
    return group;
}

static int find_single_group(Groups *groups, const TupleReader *reader, RowSelection rows,
                             char **states) {
    RowGroup *group =
        groups->first != nullptr ? groups->first : append_group(groups, reader, rows.indexes[0]);
    int row_count = reader->batch->count;
    for (int row = 0; row < row_count; row++)
        states[row] = group->states;
    return rows.count;
}

/* groups_find with a table. `key_count` is that of `groups`, and may be a constant. */
[[gnu::always_inline]] static inline int find_hashed_groups(Groups *groups,
                                                            const TupleReader *reader,
                                                            RowSelection rows, char **states,
                                                            int key_count) {
    constexpr int PREFETCH_DISTANCE = 8; /* in rows */
    constexpr int64 ENTRIES_IN_CACHE = 2048;
    group_table_hash *table = groups->table;
    const DictionaryKey *values = groups->keys.values;
    int prefetch_end = groups->count > ENTRIES_IN_CACHE ? rows.count - PREFETCH_DISTANCE : 0;
    int64 max_count = groups->count + Max(groups->count / GROWTH_DIVISOR, 1);
    for (int i = 0; i < rows.count; i++) {
        if (i < prefetch_end) {
            ptrdiff_t later_row = rows.indexes[i + PREFETCH_DISTANCE];
            GroupKey later_key = create_group_key(values + later_row * key_count, key_count);
            __builtin_prefetch(&table->data[later_key.hash & table->sizemask]);
        }
        RowIndex row = rows.indexes[i];
        groups->probed_key = values + (ptrdiff_t)row * key_count;
        const GroupEntry *entry =
            group_table_lookup(table, create_group_key(groups->probed_key, key_count));
        if (likely(entry != nullptr)) {
            states[row] = entry->group->states;
            __builtin_prefetch(states[row]);
        } else if (groups->closed) {
            states[row] = nullptr;
        } else if (groups->count < max_count) {
            states[row] = insert_group(groups, reader, row)->states;
        } else {
            return i;
        }
    }
    return rows.count;
}

[[gnu::flatten]] int groups_find(Groups *groups, const TupleReader *reader, RowSelection rows,
                                 char **states) {
    constexpr uint32 INITIAL_ENTRIES = 256;
    int key_count = groups->keys.count;
    if (key_count == 0)
        return find_single_group(groups, reader, rows, states);
    if (unlikely(groups->table == nullptr))
        groups->table = group_table_create(groups->memory, INITIAL_ENTRIES, groups);
    return key_count == 1 ? find_hashed_groups(groups, reader, rows, states, 1)
                          : find_hashed_groups(groups, reader, rows, states, key_count);
}

static Size get_memory_size(const Groups *groups) {
    return groups->memory->mem_allocated + groups->child_memory_size;
}

bool groups_exceed_memory(Groups *groups) {
    if (groups->count <= 1)
        return false;
    /* Each state can have a context of its own, so the cost of measuring them is amortized. */
    if (groups->row_count >= groups->next_measurement) {
        groups->child_memory_size =
            MemoryContextMemAllocated(groups->memory, true) - groups->memory->mem_allocated;
        groups->next_measurement = groups->row_count + groups->count / GROWTH_DIVISOR;
    }
    return get_memory_size(groups) > groups->memory_limit;
}

/*
 * Flushing is cheaper than spilling if the states are smaller than the rows that they summarize, as
 * when the rows arrive in group order. Otherwise the table is closed, and its states may grow by
 * half before they must be flushed too. Each such flush divides `max_count`, so the number of them
 * is logarithmic in the number of groups.
 */
bool groups_handle_overflow(Groups *groups, Size row_size) {
    constexpr int MAX_COUNT_DIVISOR = 4;
    Size allocated = get_memory_size(groups);
    if (allocated / row_size <= (Size)groups->row_count)
        return true;
    Size hard_limit = add_size(get_hash_memory_limit(), get_hash_memory_limit() / 2);
    if (allocated <= hard_limit) {
        groups->closed = true;
        groups->memory_limit = hard_limit;
        return false;
    }
    groups->max_count = Max(groups->count / MAX_COUNT_DIVISOR, 1);
    return true;
}
