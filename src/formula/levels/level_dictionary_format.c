/* The schema of a formula's statistics, as docs/format.md specifies it. */
#include <string.h>

#include "formula/levels/level_dictionary.h"

typedef enum StoredCellKind { STORED_LEVEL, STORED_COMBINATION } StoredCellKind;

static void write_cell(const LevelDictionary *dictionary, const Cell *cell, Bytes *out) {
    if (cell->term_index == LEVEL_CELL) {
        bytes_put_u8(out, STORED_LEVEL);
        bytes_put_u32(out, (uint32_t)cell->variable_index);
        bytes_put_words(out, &cell->sort_key, 1);
        bytes_put_string(out, cell->label);
        return;
    }
    bytes_put_u8(out, STORED_COMBINATION);
    bytes_put_u32(out, (uint32_t)cell->term_index);
    for (int k = 0; k < dictionary->formula->terms[cell->term_index].category_count; k++)
        bytes_put_u32(out, (uint32_t)cell->level_indexes[k]);
}

static void write_formula(const LevelDictionary *dictionary, Bytes *out) {
    Bytes formula = {};
    formula_write(dictionary->formula, &formula);
    size_t section = section_begin(out, SECTION_FORMULA);
    bytes_put_string(out, dictionary->formula->text);
    bytes_put_sized(out, formula.data, formula.size);
    host_free(formula.data);
    for (int i = 0; i < level_dictionary_get_cell_count(dictionary); i++)
        write_cell(dictionary, &dictionary->cells[i], out);
    section_end(out, section);
}

/* Writes the origins and precision sections. A section of only zeros is omitted. */
static void write_variables(const LevelDictionary *dictionary, Bytes *out) {
    const Formula *formula = dictionary->formula;
    bool has_origin = false;
    bool has_coarse_precision = false;
    for (int v = 0; v < formula->variable_count; v++) {
        has_origin |= level_dictionary_get_origin(dictionary, v) != 0;
        has_coarse_precision |= formula->variables[v].precision != PRECISION_FLOAT8;
    }
    if (has_origin) {
        size_t section = section_begin(out, SECTION_ORIGINS);
        for (int v = 0; v < formula->variable_count; v++)
            bytes_put_words(out, &(double){level_dictionary_get_origin(dictionary, v)}, 1);
        section_end(out, section);
    }
    if (has_coarse_precision) {
        size_t section = section_begin(out, SECTION_PRECISION);
        for (int v = 0; v < formula->variable_count; v++)
            bytes_put_u8(out, formula->variables[v].precision);
        section_end(out, section);
    }
}

static void write_inputs(const Formula *formula, Bytes *out) {
    if (!formula->has_types)
        return;
    size_t section = section_begin(out, SECTION_TYPES);
    bytes_put_u8(out, formula->converts_units);
    for (int i = 0; i < formula->input_count; i++) {
        bytes_put_string(out, formula->inputs[i].name);
        bytes_put_u8(out, formula->inputs[i].type);
        bytes_put_u8(out, formula->inputs[i].is_untransformed);
        if (is_array_type(formula->inputs[i].type))
            bytes_put_u32(out, (uint32_t)formula->inputs[i].element_count);
    }
    section_end(out, section);
}

StatsDescriptor level_dictionary_get_descriptor(const LevelDictionary *dictionary, unsigned flags) {
    Bytes out = {};
    write_formula(dictionary, &out);
    write_variables(dictionary, &out);
    write_inputs(dictionary->formula, &out);
    return (StatsDescriptor){flags, 1, dictionary->column_count, out.data, out.size};
}

typedef struct FormulaSection {
    const char *text;
    ByteReader formula;
    ByteReader cells;
} FormulaSection;

static FormulaSection split_formula_section(StatsDescriptor descriptor) {
    ByteReader in = descriptor_get_section(descriptor, SECTION_FORMULA);
    const char *text = byte_reader_read_string(&in);
    ByteReader formula = byte_reader_read_sized(&in);
    return (FormulaSection){text, formula, in};
}

bool have_same_formula(StatsDescriptor a, StatsDescriptor b) {
    return byte_readers_are_equal(split_formula_section(a).formula,
                                  split_formula_section(b).formula);
}

static bool have_same_section(StatsDescriptor a, StatsDescriptor b, SchemaSection tag) {
    if (!descriptor_has_section(a, tag) || !descriptor_has_section(b, tag))
        return descriptor_has_section(a, tag) == descriptor_has_section(b, tag);
    return byte_readers_are_equal(descriptor_get_section(a, tag), descriptor_get_section(b, tag));
}

bool have_same_inputs(StatsDescriptor a, StatsDescriptor b) {
    return have_same_formula(a, b) && have_same_section(a, b, SECTION_TYPES) &&
           have_same_section(a, b, SECTION_PRECISION);
}

static int read_level(ByteReader *in, LevelDictionary *dictionary) {
    int variable = byte_reader_read_u32(in, dictionary->formula->variable_count - 1);
    double order;
    byte_reader_read_words(in, &order, 1);
    const char *label = byte_reader_read_string(in);
    require_valid(dictionary->formula->variables[variable].is_category && !isnan(order),
                  "expected a level with a categorical variable and a sort key other than NaN");
    return level_dictionary_find_level(dictionary, variable, label, strlen(label), order, MISS_ADD);
}

static int read_combination(ByteReader *in, LevelDictionary *dictionary) {
    const Formula *formula = dictionary->formula;
    int t = byte_reader_read_u32(in, formula->term_count - 1);
    const FormulaTerm *term = &formula->terms[t];
    if (term->category_count == 0 || term->variable_count < 2)
        raise_corrupt_value(format_string(
            "expected an interaction with a category for a combination of levels, found term %d",
            t));
    int levels[MAX_INTERACTION];
    for (int k = 0, category_index = 0; k < term->variable_count; k++) {
        if (!formula->variables[term->variables[k]].is_category)
            continue;
        levels[category_index] =
            byte_reader_read_u32(in, level_dictionary_get_cell_count(dictionary) - 1);
        const Cell *level = &dictionary->cells[levels[category_index++]];
        if (level->term_index != LEVEL_CELL || level->variable_index != term->variables[k])
            raise_corrupt_value(
                format_string("expected a level of variable %d in a combination, found cell %d",
                              term->variables[k], levels[category_index - 1]));
    }
    return level_dictionary_find_combination(dictionary, t, levels, MISS_ADD);
}

static void read_variables(StatsDescriptor descriptor, LevelDictionary *dictionary) {
    Formula *formula = dictionary->formula;
    ByteReader origins = descriptor_get_section(descriptor, SECTION_ORIGINS);
    ByteReader precision = descriptor_get_section(descriptor, SECTION_PRECISION);
    for (int v = 0; v < formula->variable_count; v++) {
        if (precision.cursor != nullptr)
            formula->variables[v].precision =
                (Precision)byte_reader_read_u8(&precision, PRECISION_LOG_FLOAT4);
        if (origins.cursor == nullptr)
            continue;
        byte_reader_read_words(&origins, &dictionary->origins[v], 1);
        bool is_shifted = formula->variables[v].is_shifted;
        if (is_shifted ? !isfinite(dictionary->origins[v]) : dictionary->origins[v] != 0)
            raise_corrupt_value(format_string("expected %s as the origin of variable %d, found %g",
                                              is_shifted ? "a finite number" : "0", v,
                                              dictionary->origins[v]));
    }
    if (origins.cursor != origins.end || precision.cursor != precision.end)
        raise_corrupt_value(
            format_string("expected origins and precisions for %d variables, found more",
                          formula->variable_count));
}

static void read_inputs(ByteReader in, Formula *formula) {
    constexpr size_t MIN_INPUT_SIZE = 3;
    constexpr size_t MAX_INPUTS = MAX_FORMULA_SIZE;
    if (in.cursor == nullptr)
        return;
    formula->has_types = true;
    formula->converts_units = byte_reader_read_u8(&in, 1) != 0;
    size_t capacity = byte_reader_get_remaining_size(&in) / MIN_INPUT_SIZE;
    formula->inputs = NEW(FormulaInput, capacity < MAX_INPUTS ? capacity : MAX_INPUTS);
    while (byte_reader_get_remaining_size(&in) > 0) {
        FormulaInput input = {.name = byte_reader_read_string(&in)};
        input.type = (ColumnType)byte_reader_read_u8(&in, LAST_COLUMN_TYPE);
        input.is_untransformed = byte_reader_read_u8(&in, 1) != 0;
        if (is_array_type(input.type))
            input.element_count = byte_reader_read_u32(&in, INT32_MAX);
        if ((size_t)formula->input_count >= MAX_INPUTS)
            raise_corrupt_value(
                format_string("expected at most %zu column types, found more", MAX_INPUTS));
        formula->inputs[formula->input_count++] = input;
    }
}

LevelDictionary *level_dictionary_read_cells(StatsDescriptor descriptor, Formula *formula) {
    ByteReader cells = split_formula_section(descriptor).cells;
    LevelDictionary *dictionary = level_dictionary_create(formula);
    for (int i = 0; byte_reader_get_remaining_size(&cells) > 0; i++) {
        bool is_level = byte_reader_read_u8(&cells, STORED_COMBINATION) == STORED_LEVEL;
        int cell = is_level ? read_level(&cells, dictionary) : read_combination(&cells, dictionary);
        if (cell != i)
            raise_corrupt_value(
                format_string("expected distinct cells, found cell %d equal to cell %d", i, cell));
    }
    if (descriptor.response_count != 1 || dictionary->column_count != descriptor.column_count)
        raise_corrupt_value(format_string(
            "expected 1 response and %d columns for the formula, found %d and %d",
            dictionary->column_count, descriptor.response_count, descriptor.column_count));
    read_variables(descriptor, dictionary);
    return dictionary;
}

LevelDictionary *level_dictionary_read(StatsDescriptor descriptor) {
    FormulaSection section = split_formula_section(descriptor);
    Formula *formula = formula_read(&section.formula, section.text);
    if (byte_reader_get_remaining_size(&section.formula) != 0)
        raise_corrupt_value(format_string("expected no bytes after the formula, found %zu",
                                          byte_reader_get_remaining_size(&section.formula)));
    read_inputs(descriptor_get_section(descriptor, SECTION_TYPES), formula);
    return level_dictionary_read_cells(descriptor, formula);
}
