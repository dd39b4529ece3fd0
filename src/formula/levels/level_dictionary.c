#include "formula/levels/level_dictionary.h"

#include <string.h>

LevelDictionary *level_dictionary_create(Formula *formula) {
    LevelDictionary *dictionary = NEW(LevelDictionary, 1);
    dictionary->formula = formula;
    dictionary->column_count = formula->dense_column_count;
    dictionary->keys = dictionary_create(dictionary);
    dictionary->cells = NEW(Cell, 1);
    dictionary->origins = NEW(double, formula->variable_count);
    for (int v = 0; v < formula->variable_count; v++)
        dictionary->origins[v] = formula->variables[v].is_shifted ? NAN : 0;
    return dictionary;
}

void level_dictionary_zero_origins(LevelDictionary *dictionary, bool include_assigned) {
    for (int v = 0; v < dictionary->formula->variable_count; v++)
        dictionary->origins[v] = include_assigned ? 0 : level_dictionary_get_origin(dictionary, v);
}

void raise_category_limit(const FormulaVariable *variable, int level_count) {
    RAISE_ERROR(
        ERROR_LIMIT_EXCEEDED,
        .message = format_string("category \"%s\" has too many levels", variable->name),
        .detail = format_string("With %d levels so far, the formula exceeds the limit of %d terms "
                                "or of %d bytes of levels.",
                                level_count, MAX_PREDICTORS, MAX_SCHEMA_SIZE),
        .hint = format_string("Absorb it as a fixed effect, as in linreg_fit('y ~ x | %s', t.*).",
                              variable->source));
}

/* Reports the category that has the most levels. */
[[noreturn]] static void raise_too_many_levels(const LevelDictionary *dictionary) {
    const Formula *formula = dictionary->formula;
    int *level_counts = NEW(int, formula->variable_count);
    int largest_category = 0;
    for (int i = 0; i < level_dictionary_get_cell_count(dictionary); i++) {
        const Cell *cell = &dictionary->cells[i];
        if (cell->term_index == LEVEL_CELL &&
            ++level_counts[cell->variable_index] > level_counts[largest_category])
            largest_category = cell->variable_index;
    }
    raise_category_limit(&formula->variables[largest_category], level_counts[largest_category]);
}

/* Adds `cell` with `key`: a level's label, or the cell indexes of a combination. */
[[gnu::noinline]] static int add_cell(LevelDictionary *dictionary, DictionaryKey key, Cell cell) {
    if (dictionary->column_count + cell.column_count > FIRST_PREDICTOR_COLUMN + MAX_PREDICTORS ||
        dictionary->label_bytes + key.size > MAX_SCHEMA_SIZE)
        raise_too_many_levels(dictionary);
    int index = dictionary_add_key(dictionary->keys, key);
    const char *stored = dictionary->keys->keys[index].data;
    if (cell.term_index == LEVEL_CELL)
        cell.label = stored;
    else
        cell.level_indexes = (const int *)stored;
    cell.first_column = dictionary->column_count;
    RESIZE(dictionary->cells, dictionary->keys->capacity);
    dictionary->cells[index] = cell;
    dictionary->column_count += cell.column_count;
    dictionary->label_bytes += key.size;
    return index;
}

int level_dictionary_find_level(LevelDictionary *dictionary, int variable, const char *label,
                                size_t size, double order, MissAction miss_action) {
    DictionaryKey key = create_bytes_key(label, size);
    key.tag = get_level_tag(variable, (LevelFormat){});
    int index = dictionary_find_key(dictionary->keys, &key);
    if (index != NOT_FOUND || miss_action != MISS_ADD)
        return index;
    Cell cell = {
        .term_index = LEVEL_CELL, .column_count = 1, .variable_index = variable, .sort_key = order};
    return add_cell(dictionary, key, cell);
}

static void add_raw_key(LevelDictionary *dictionary, DictionaryKey key, int cell_index) {
    /* Until levels recur, the table would take more memory than it saves time. */
    constexpr int MIN_KEY_COUNT = 64;
    constexpr int MIN_KEYS_PER_CELL = 4;
    if (dictionary->raw_keys == nullptr) {
        if (++dictionary->formatted_key_count <
            MIN_KEY_COUNT + MIN_KEYS_PER_CELL * level_dictionary_get_cell_count(dictionary))
            return;
        dictionary->raw_key_cells = NEW_IN_CONTEXT_OF(dictionary, int, 1);
        dictionary->raw_keys = dictionary_create(dictionary);
    }
    int index = dictionary->raw_keys->count;
    RESIZE(dictionary->raw_key_cells, dictionary->raw_keys->capacity + 1);
    dictionary->raw_key_cells[index] = cell_index;
    dictionary_add_key(dictionary->raw_keys, key);
}

int level_dictionary_resolve_key(LevelDictionary *dictionary, int variable, LevelFormat format,
                                 const DictionaryKey *key, double sort_key,
                                 MissAction miss_action) {
    /* An earlier row of the batch may have added the key. */
    bool is_label = format.format_key == nullptr;
    LevelLookup lookup = level_lookup_create(dictionary, is_label);
    int cell_index = level_lookup_find(&lookup, get_level_tag(variable, format), is_label, key);
    if (cell_index != NOT_FOUND)
        return cell_index;
    Label label = format_level(format, key, &sort_key);
    cell_index = level_dictionary_find_level(dictionary, variable, label.text, label.size, sort_key,
                                             miss_action);
    if (cell_index == NOT_FOUND && miss_action == MISS_REPORT && has_exponent_label(sort_key)) {
        char text[NUMBER_TEXT_SIZE];
        label = format_number_label(sort_key, text);
        return level_dictionary_find_level(dictionary, variable, label.text, label.size, sort_key,
                                           MISS_REPORT);
    }
    if (cell_index != NOT_FOUND && !is_label) {
        DictionaryKey tagged_key = *key;
        tagged_key.tag = get_level_tag(variable, format);
        add_raw_key(dictionary, tagged_key, cell_index);
    }
    return cell_index;
}

int level_dictionary_find_combination(LevelDictionary *dictionary, int term, const int *levels,
                                      MissAction miss_action) {
    const FormulaTerm *formula_term = &dictionary->formula->terms[term];
    DictionaryKey key =
        create_bytes_key(levels, (size_t)formula_term->category_count * sizeof(int));
    key.tag = term;
    int index = dictionary_find_key(dictionary->keys, &key);
    if (index != NOT_FOUND || miss_action != MISS_ADD)
        return index;
    return add_cell(dictionary, key,
                    (Cell){.term_index = term, .column_count = formula_term->component_count});
}

static int map_index(const int *map, int index) {
    return map == nullptr ? index : map[index];
}

static bool has_rows(const Cell *cell, const double *nonzero_counts) {
    for (int c = 0; c < cell->column_count; c++)
        if (nonzero_counts[cell->first_column + c] > 0)
            return true;
    return false;
}

static int import_combination(LevelDictionary *into, int term, const Cell *cell,
                              const int *cell_map) {
    int levels[MAX_INTERACTION];
    for (int k = 0; k < into->formula->terms[term].category_count; k++) {
        levels[k] = cell_map[cell->level_indexes[k]];
        if (levels[k] == NOT_FOUND)
            return NOT_FOUND;
    }
    return level_dictionary_find_combination(into, term, levels, MISS_ADD);
}

int *level_dictionary_import(LevelDictionary *into, const LevelDictionary *from,
                             const int *variable_map, const int *term_map,
                             const double *nonzero_counts) {
    int *column_map = NEW(int, from->column_count);
    column_map[RESPONSE_COLUMN] = RESPONSE_COLUMN;
    for (int t = 0; t < from->formula->term_count; t++) {
        const FormulaTerm *term = &from->formula->terms[t];
        int target = map_index(term_map, t);
        for (int c = 0; c < term->component_count && term->category_count == 0; c++)
            column_map[term->first_column + c] =
                target < 0 ? -1 : into->formula->terms[target].first_column + c;
    }

    int *cell_map = NEW(int, level_dictionary_get_cell_count(from));
    for (int i = 0; i < level_dictionary_get_cell_count(from); i++) {
        const Cell *cell = &from->cells[i];
        bool is_level = cell->term_index == LEVEL_CELL;
        int target = is_level ? map_index(variable_map, cell->variable_index)
                              : map_index(term_map, cell->term_index);
        if (target < 0 || (nonzero_counts != nullptr && !has_rows(cell, nonzero_counts)))
            cell_map[i] = NOT_FOUND;
        else if (is_level)
            cell_map[i] = level_dictionary_find_level(
                into, target, cell->label, strlen(cell->label), cell->sort_key, MISS_ADD);
        else
            cell_map[i] = import_combination(into, target, cell, cell_map);
        for (int c = 0; c < cell->column_count; c++)
            column_map[cell->first_column + c] =
                cell_map[i] == NOT_FOUND ? -1 : into->cells[cell_map[i]].first_column + c;
    }
    return column_map;
}
