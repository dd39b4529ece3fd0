#include "formula/levels/units.h"

#include <string.h>

#include "formula/levels/origins.h"

/* Returns the input of `formula` with the name of `input`. `index` is tried first. */
static FormulaInput find_input(const Formula *formula, const FormulaInput *input, int index) {
    if (index < formula->input_count && strcmp(formula->inputs[index].name, input->name) == 0)
        return formula->inputs[index];
    host_check_interrupts();
    for (int i = 0; i < formula->input_count; i++)
        if (strcmp(formula->inputs[i].name, input->name) == 0)
            return formula->inputs[i];
    return (FormulaInput){input->name, .type = formula->has_types ? TYPE_NUMBER : TYPE_UNKNOWN};
}

static ColumnType unify_types(const FormulaInput *a, const FormulaInput *b) {
    if (a->type == b->type || a->type == TYPE_UNKNOWN || b->type == TYPE_UNKNOWN)
        return a->type != TYPE_UNKNOWN ? a->type : b->type;
    ColumnType first = a->type == TYPE_PADDED_TEXT ? TYPE_TEXT : a->type;
    ColumnType second = b->type == TYPE_PADDED_TEXT ? TYPE_TEXT : b->type;
    ColumnType low = first < second ? first : second;
    ColumnType high = first < second ? second : first;
    if (low == high || (low == TYPE_TIME && high == TYPE_INTERVAL) ||
        (low == TYPE_DATE && high == TYPE_TIMESTAMP && a->is_untransformed && b->is_untransformed))
        return high;
    /* Levels are matched by their labels, and a boolean counts as 0 or 1. */
    if (high < TYPE_CITEXT || (low == TYPE_TEXT && high != TYPE_CITEXT) ||
        (high == TYPE_MONEY && low < TYPE_TEXT) || is_array_type(low))
        return a->type;
    RAISE_ERROR(
        ERROR_TYPE_MISMATCH,
        .message =
            format_string("cannot combine statistics in which column \"%s\" has type %s "
                          "with statistics in which it has type %s",
                          a->name, get_column_type_name(a->type), get_column_type_name(b->type)),
        .detail = "The cast between these types needs the rows, and statistics hold only sums.",
        .hint = "Cast the column to one type in a subquery, and compute the statistics again.");
}

Formula *unify_input_types(const Formula *a, const Formula *b) {
    const Formula *typed = a->has_types ? a : b;
    if (typed->converts_units && a->has_types != b->has_types)
        RAISE_ERROR(ERROR_MISMATCH,
                    .message =
                        "cannot combine statistics of format version 1 with newer ones, where the "
                        "formula adds or subtracts different temporal types",
                    .detail = "Version 1 did not convert the operands to a common unit.",
                    .hint = "Compute the older statistics again.");
    Formula *unified = NEW(Formula, 1);
    *unified = *typed;
    unified->inputs = NEW(FormulaInput, typed->input_count);
    for (int i = 0; i < typed->input_count; i++) {
        unified->inputs[i] = typed->inputs[i];
        FormulaInput b_input = find_input(b, &typed->inputs[i], i);
        unified->inputs[i].type = unify_types(&typed->inputs[i], &b_input);
    }
    /* An input that only `b` lists is TYPE_NUMBER in `a`, and must be compatible too. */
    for (int i = 0; i < b->input_count; i++) {
        FormulaInput a_input = find_input(a, &b->inputs[i], i);
        unify_types(&a_input, &b->inputs[i]);
    }
    return unified;
}

void require_folded_levels(const LevelDictionary *levels, const Formula *unified) {
    if (levels->formula->has_types)
        return;
    for (int i = 0; i < unified->input_count; i++) {
        const FormulaInput *input = &unified->inputs[i];
        if (input->type != TYPE_CITEXT)
            continue;
        for (int c = 0; c < level_dictionary_get_cell_count(levels); c++) {
            const Cell *cell = &levels->cells[c];
            if (cell->term_index == LEVEL_CELL &&
                strcmp(unified->variables[cell->variable_index].name, input->name) == 0 &&
                strcmp(host_fold_case(cell->label), cell->label) != 0)
                RAISE_ERROR(ERROR_MISMATCH,
                            .message = format_string(
                                "cannot combine statistics of format version 1 with newer ones, "
                                "where citext column \"%s\" has the level \"%s\"",
                                input->name, cell->label),
                            .detail = "Version 1 did not convert citext levels to lower case.",
                            .hint = "Compute the older statistics again, or cast the column to "
                                    "text in a subquery.");
        }
    }
}

double *compute_unit_scales(const Formula *from, const Formula *to) {
    double *scales = nullptr;
    for (int i = 0; i < from->input_count; i++) {
        const FormulaInput *input = &from->inputs[i];
        if (input->type != TYPE_DATE || find_input(to, input, i).type != TYPE_TIMESTAMP)
            continue;
        bool is_first = scales == nullptr;
        scales = is_first ? NEW(double, from->variable_count) : scales;
        for (int v = 0; v < from->variable_count; v++) {
            if (!from->variables[v].is_category &&
                strcmp(from->variables[v].name, input->name) == 0)
                scales[v] = SECONDS_PER_DAY;
            else if (is_first)
                scales[v] = 1;
        }
    }
    return scales;
}

bool have_same_types(StatsDescriptor a, StatsDescriptor b) {
    return byte_readers_are_equal(descriptor_get_section(a, SECTION_TYPES),
                                  descriptor_get_section(b, SECTION_TYPES)) &&
           byte_readers_are_equal(descriptor_get_section(a, SECTION_PRECISION),
                                  descriptor_get_section(b, SECTION_PRECISION));
}

void require_same_units(const Formula *state_formula, const Formula *row_formula) {
    if (compute_unit_scales(row_formula, unify_input_types(state_formula, row_formula)) != nullptr)
        RAISE_ERROR(ERROR_TYPE_MISMATCH,
                    .message =
                        "a column has type date, but had type timestamp without time zone in an "
                        "earlier row",
                    .hint = "Cast the column to one type in a subquery.");
}

const Stats *stats_convert(const Stats *stats, const LevelDictionary *target) {
    if (stats->counts.rows == 0)
        return stats;
    LevelDictionary *source = level_dictionary_read(stats_get_descriptor(stats));
    const double *scales = compute_unit_scales(source->formula, target->formula);
    LevelDictionary converted = *source;
    converted.formula = unify_input_types(target->formula, source->formula);
    converted.origins = NEW(double, source->formula->variable_count);
    bool has_changes = scales != nullptr;
    for (int v = 0; v < source->formula->variable_count; v++) {
        converted.origins[v] = level_dictionary_get_origin(target, v);
        has_changes |= converted.origins[v] != level_dictionary_get_origin(source, v);
    }
    if (!has_changes)
        return stats;
    Stats *result = stats_create(level_dictionary_get_descriptor(&converted, stats->flags));
    GramView into = stats_get_gram(result);
    GramView from = stats_get_gram(stats);
    convert_gram_origins(source, &into, &from, stats->flags, scales, converted.origins);
    return result;
}
