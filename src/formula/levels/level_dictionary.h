/*
 * The columns that a formula's categories have added to statistics, in order of first occurrence.
 *
 * Every level has a column, including the reference, because the order of the levels is known only
 * after the scan. layout.c then selects the columns of R's coding.
 */
#pragma once

#include "core/stats/stats.h"
#include "formula/levels/level_key.h"
#include "formula/terms/formula.h"

constexpr int LEVEL_CELL = -1;

/* A level of one category, or a combination of levels in an interaction. */
typedef struct Cell {
    int term_index; /* LEVEL_CELL for a level */
    int first_column;
    int column_count;
    /* Of a level: */
    int variable_index;
    const char *label;
    double sort_key; /* levels sort by this, then by the bytes of their labels */
    /* Of a combination: the level's cell for each category of the term. */
    const int *level_indexes;
} Cell;

typedef struct LevelDictionary {
    Formula *formula;
    /* By variable: the value subtracted from it. NaN until a shifted variable's first row. */
    double *origins;
    int column_count;
    Dictionary *keys; /* with the same indexes as `cells` */
    Cell *cells;
    size_t label_bytes;
    /* The keys seen so far that are not their own labels, and the cell of each. Null if none. */
    Dictionary *raw_keys;
    int *raw_key_cells;
    int formatted_key_count; /* before `raw_keys` was created */
} LevelDictionary;

/* What a lookup does if the cell does not exist. */
typedef enum MissAction {
    MISS_REPORT,
    MISS_ADD,
    MISS_DEFER, /* reports every cell that MISS_ADD would add, even if the row's value is 0 */
} MissAction;

/* Returns a dictionary without cells for `formula`, which is not copied. */
LevelDictionary *level_dictionary_create(Formula *formula);

/* Returns the origin of `variable` in `dictionary`, or 0 if none is assigned. */
static inline double level_dictionary_get_origin(const LevelDictionary *dictionary, int variable) {
    return isnan(dictionary->origins[variable]) ? 0 : dictionary->origins[variable];
}

/* Sets the unassigned origins of `dictionary` to 0, and the others too if `include_assigned`. */
void level_dictionary_zero_origins(LevelDictionary *dictionary, bool include_assigned);

/* Returns the number of levels and combinations in `dictionary`. */
static inline int level_dictionary_get_cell_count(const LevelDictionary *dictionary) {
    return dictionary->keys->count;
}

/*
 * Returns the index of the cell of `variable` whose label is the `size` bytes at `label`. A missing
 * cell is added with the sort key `order` if `miss_action` is MISS_ADD, and otherwise gives
 * NOT_FOUND.
 */
int level_dictionary_find_level(LevelDictionary *dictionary, int variable, const char *label,
                                size_t size, double order, MissAction miss_action);

/* Returns the tag of the keys of `variable` in `format`. Combinations have their term's index. */
static inline int get_level_tag(int variable, LevelFormat format) {
    return -1 - (variable * MAX_KEY_TYPES + format.key_type);
}

/* A copy of the fields that lookups read, to stay in registers. Valid until a key is resolved. */
typedef struct LevelLookup {
    Dictionary keys;
    const int *raw_key_cells;
    const Cell *cells;
} LevelLookup;

/* Returns a lookup in `dictionary`, of keys that are their own labels if `is_label`. */
[[gnu::always_inline]] static inline LevelLookup
level_lookup_create(const LevelDictionary *dictionary, bool is_label) {
    static const int EMPTY_SLOT = 0;
    static const Dictionary NO_KEYS = {.slot_count = 1, .slots = (int *)&EMPTY_SLOT};
    const Dictionary *keys = is_label ? dictionary->keys : dictionary->raw_keys;
    if (!is_label && keys == nullptr)
        keys = &NO_KEYS;
    return (LevelLookup){{.slot_count = keys->slot_count, .slots = keys->slots, .keys = keys->keys},
                         dictionary->raw_key_cells,
                         dictionary->cells};
}

/*
 * Returns the index of the cell for `key` in `lookup`, which was created with `is_label`. `tag` is
 * from get_level_tag. NOT_FOUND means that the result must come from level_dictionary_resolve_key.
 */
[[gnu::always_inline]] static inline int
level_lookup_find(const LevelLookup *lookup, int tag, bool is_label, const DictionaryKey *key) {
    DictionaryKey tagged_key = {key->word, key->data, key->size, tag};
    int index = dictionary_find_key(&lookup->keys, &tagged_key);
    return is_label || index == NOT_FOUND ? index : lookup->raw_key_cells[index];
}

/*
 * As level_dictionary_find_level with `sort_key`, for the label of a `key` in `format` that
 * level_lookup_find did not find.
 */
int level_dictionary_resolve_key(LevelDictionary *dictionary, int variable, LevelFormat format,
                                 const DictionaryKey *key, double sort_key, MissAction miss_action);

/*
 * As level_dictionary_find_level, for the combination in `term` of `levels`, which has a cell index
 * for each category of the term.
 */
int level_dictionary_find_combination(LevelDictionary *dictionary, int term, const int *levels,
                                      MissAction miss_action);

/*
 * Adds the cells of `from` to `into`. Returns, for each column of `from`, its column in `into`, or
 * -1 if it is omitted.
 *
 * `variable_map` and `term_map` give each index in `into`, or -1; null means the identity. If
 * `nonzero_counts` is not null, cells whose counts are all 0 are omitted.
 */
int *level_dictionary_import(LevelDictionary *into, const LevelDictionary *from,
                             const int *variable_map, const int *term_map,
                             const double *nonzero_counts);

/*
 * Returns a descriptor with `flags` and the formula, origins, precision and types sections of
 * `dictionary`.
 */
StatsDescriptor level_dictionary_get_descriptor(const LevelDictionary *dictionary, unsigned flags);
/* Validates the schema of `descriptor` and returns its dictionary, which points into it. */
LevelDictionary *level_dictionary_read(StatsDescriptor descriptor);
/* As level_dictionary_read, but shares `formula`, of a descriptor with the same inputs. */
LevelDictionary *level_dictionary_read_cells(StatsDescriptor descriptor, Formula *formula);
/* Returns whether the formulas of `a` and `b` are the same, and read columns of the same types. */
bool have_same_inputs(StatsDescriptor a, StatsDescriptor b);
/* Returns whether the validated formulas of `a` and `b` expand to the same model. */
bool have_same_formula(StatsDescriptor a, StatsDescriptor b);

/* Raises the error for the category `variable`, whose `level_count` levels are too many terms. */
[[noreturn]] void raise_category_limit(const FormulaVariable *variable, int level_count);
