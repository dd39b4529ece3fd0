#include "formula/fit/row_store.h"

#include "core/model/fixed_effects.h"

/* Far above MAX_PREDICTORS, since values can share a level, and a fit can remove their rows. */
constexpr int MIN_CHECKED_VALUES = 1 << 16;

RowStore *row_store_create(const void *owner, int number_count, int key_count) {
    RowStore *store =
        host_alloc_in_context_of(owner, sizeof(RowStore) + (size_t)key_count * sizeof(KeyColumn));
    store->table = row_table_create(store, number_count, key_count);
    for (int i = 0; i < key_count; i++)
        store->keys[i] =
            (KeyColumn){dictionary_create(store), NEW_IN_CONTEXT_OF(store, double, 1), 1};
    return store;
}

void raise_level_limit(void) {
    RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                .message = format_string("the fixed effects, or a cluster or category, have more "
                                         "than %d levels",
                                         MAX_EFFECT_LEVELS),
                .hint = "Use a coarser grouping, or fit parts of the rows with GROUP BY.");
}

void check_label_size(size_t size) {
    constexpr size_t MAX_LABEL_BYTES = 512 << 20;
    if (size > MAX_LABEL_BYTES)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the labels of the fixed effects, clusters and "
                                             "categories exceed the limit of %zu bytes",
                                             MAX_LABEL_BYTES),
                    .hint = "Replace long labels with codes.");
}

static int get_value_count(const RowStore *store, const FitPlan *plan, int column) {
    int input = input_list_find(&plan->encoder->inputs, column, 0);
    int key_index = input != NOT_FOUND ? plan->slots[input].key_index : NO_INDEX;
    return key_index != NO_INDEX ? store->keys[key_index].values->count : 0;
}

/* An effect has at least as many levels as each of its columns has values. */
static void check_effect_levels(const RowStore *store, const FitPlan *plan) {
    int64_t level_count = 0;
    for (int k = 0; k < plan->effects.count; k++) {
        const Grouping *effect = &plan->effects.items[k];
        int max_count = 0;
        for (int c = 0; c < effect->column_count; c++) {
            int count = get_value_count(store, plan, effect->columns[c]);
            max_count = count > max_count ? count : max_count;
        }
        level_count += max_count;
    }
    if (level_count > MAX_EFFECT_LEVELS)
        raise_level_limit();
}

/* Categories are encoded after the scan, which would otherwise first store all their levels. */
static void check_category_levels(const RowStore *store, const FitPlan *plan) {
    for (int v = 0; v < plan->formula->variable_count; v++) {
        const FormulaVariable *variable = &plan->formula->variables[v];
        const AstNode *source =
            variable->is_category ? parse_expression(variable->source) : nullptr;
        if (source == nullptr || source->kind != AST_NAME)
            continue;
        int count = get_value_count(store, plan, column_list_find(&plan->columns, source));
        if (count >= MIN_CHECKED_VALUES)
            raise_category_limit(variable, count);
    }
}

/* With a `plan`, rejects rows that are already certain to exceed its limits. */
[[gnu::noinline]] static uint32_t add_value(RowStore *store, const FitPlan *plan, KeyColumn *column,
                                            const DictionaryKey *key, double number) {
    if (column->values->count == MAX_EFFECT_LEVELS)
        raise_level_limit();
    store->label_size += key->size;
    check_label_size(store->label_size);
    if (column->values->count == column->capacity) {
        if (plan != nullptr && column->capacity >= MIN_CHECKED_VALUES) {
            check_category_levels(store, plan);
            check_effect_levels(store, plan);
        }
        column->capacity *= 2;
        RESIZE(column->numbers, column->capacity);
    }
    int index = dictionary_add_key(column->values, *key);
    column->numbers[index] = number;
    return (uint32_t)index;
}

/* Returns the index of `key` in column `key_index` of `store`, adding it with `number` if absent.
 */
[[gnu::always_inline]] static inline uint32_t intern_value(RowStore *store, const FitPlan *plan,
                                                           ptrdiff_t key_index,
                                                           const DictionaryKey *key,
                                                           double number) {
    KeyColumn *column = &store->keys[key_index];
    int index = dictionary_find_key(column->values, key);
    return index != NOT_FOUND ? (uint32_t)index : add_value(store, plan, column, key, number);
}

/*
 * A lookup reads a slot, its key and the key's bytes, each at an address from the one before. In a
 * dictionary that exceeds the CPU's cache, each step is prefetched for all `count` `keys` in turn.
 */
static void prefetch_keys(const Dictionary *dictionary, const DictionaryKey *keys, int count) {
    constexpr int KEYS_IN_CACHE = 4096;
    if (dictionary->count <= KEYS_IN_CACHE)
        return;
    const int *slots[MAX_BATCH_ROWS];
    for (int r = 0; r < count; r++) {
        slots[r] = &dictionary->slots[dictionary_get_home_slot(dictionary, &keys[r])];
        __builtin_prefetch(slots[r]);
    }
    const DictionaryKey *candidates[MAX_BATCH_ROWS];
    for (int r = 0; r < count; r++) {
        candidates[r] = &dictionary->keys[*slots[r] - (*slots[r] > 0)];
        __builtin_prefetch(candidates[r]);
    }
    for (int r = 0; r < count; r++)
        if (keys[r].size > sizeof keys[r].word)
            __builtin_prefetch(candidates[r]->data);
}

/* The lookups have a loop of their own, which is short enough for their cache misses to overlap. */
void row_stores_append(RowStore *const *stores, const FitPlan *plan, const RowBatch *batch,
                       int row_count) {
    constexpr size_t PREFETCH_DISTANCE = 1024;
    uint32_t *restrict indexes = plan->key_buffer;
    ptrdiff_t key_count = plan->key_count;
    for (ptrdiff_t i = 0; i < key_count; i++) {
        const DictionaryKey *keys = row_batch_get_keys(batch, plan->key_inputs[i]);
        const double *numbers = row_batch_get_numbers(batch, 0) + plan->key_inputs[i];
        if (row_count > 1 && stores[0] != nullptr && stores[0] == stores[row_count - 1])
            prefetch_keys(stores[0]->keys[i].values, keys, row_count);
        for (ptrdiff_t r = 0; r < row_count; r++)
            if (stores[r] != nullptr)
                indexes[r * key_count + i] =
                    intern_value(stores[r], plan, i, &keys[r], numbers[r * batch->stride]);
    }
    const int *number_inputs = plan->number_inputs;
    ptrdiff_t number_count = plan->number_count;
    for (int r = 0; r < row_count; r++) {
        if (stores[r] == nullptr)
            continue;
        const double *inputs = row_batch_get_numbers(batch, r);
        double *numbers = row_table_append(&stores[r]->table);
        __builtin_prefetch((const void *)((uintptr_t)numbers + PREFETCH_DISTANCE), 1);
        for (ptrdiff_t i = 0; i < number_count; i++)
            numbers[i] = inputs[number_inputs[i]];
        uint32_t *keys = row_table_get_keys(&stores[r]->table, numbers);
        for (ptrdiff_t i = 0; i < key_count; i++)
            keys[i] = indexes[r * key_count + i];
    }
}

/* A value as it is sent. Its `size` bytes follow. */
typedef struct SerializedKey {
    uint64_t word;
    double number;
    uint32_t size;
    uint32_t has_data;
} SerializedKey;

void row_store_write_header(const RowStore *store, Bytes *out) {
    bytes_put_u32(out, (uint32_t)store->table.number_count);
    bytes_put_u32(out, (uint32_t)store->table.key_count);
    bytes_put_words(out, &store->skipped_count, 1);
    for (const KeyColumn *column = store->keys; column < store->keys + store->table.key_count;
         column++) {
        bytes_put_u32(out, (uint32_t)column->values->count);
        for (int i = 0; i < column->values->count; i++) {
            host_check_interrupts();
            const DictionaryKey *key = &column->values->keys[i];
            SerializedKey header = {key->word, column->numbers[i], key->size, key->data != nullptr};
            bytes_put(out, &header, sizeof header);
            if (key->size > 0)
                bytes_put(out, key->data, key->size);
        }
    }
}

RowImport row_import_begin(RowStore *store, const void *owner, ByteReader *in) {
    int number_count = byte_reader_read_u32(in, INT32_MAX);
    int key_count = byte_reader_read_u32(in, INT32_MAX);
    RowImport import = {store != nullptr ? store : row_store_create(owner, number_count, key_count),
                        NEW(uint32_t *, key_count)};
    int64_t skipped_count;
    byte_reader_read_words(in, &skipped_count, 1);
    import.store->skipped_count += skipped_count;
    for (int k = 0; k < key_count; k++) {
        int count = byte_reader_read_u32(in, MAX_EFFECT_LEVELS);
        import.key_maps[k] = NEW(uint32_t, count);
        for (int i = 0; i < count; i++) {
            host_check_interrupts();
            SerializedKey header;
            memcpy(&header, byte_reader_read(in, sizeof header), sizeof header);
            const char *data = byte_reader_read(in, header.size);
            DictionaryKey key = header.has_data ? create_bytes_key(data, header.size)
                                                : create_word_key(header.word);
            import.key_maps[k][i] = intern_value(import.store, nullptr, k, &key, header.number);
        }
    }
    return import;
}

void row_import_add(const RowImport *import, const char *record) {
    RowTable *table = &import->store->table;
    uint32_t *keys =
        row_table_get_keys(table, memcpy(row_table_append(table), record, table->record_size));
    for (int k = 0; k < table->key_count; k++)
        keys[k] = import->key_maps[k][keys[k]];
}
