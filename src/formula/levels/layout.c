/* Applies R's treatment coding by selecting among the columns of the level dictionary. */
#include "formula/levels/layout.h"

#include <stdlib.h>
#include <string.h>

#include "core/stats/column_names.h"
#include "formula/levels/origins.h"
#include "formula/terms/deparse.h"

/* The cells of one category's levels, sorted. If `has_reference`, the first is the reference. */
typedef struct SortedLevels {
    int count;
    const Cell **cells;
    bool has_reference;
} SortedLevels;

typedef struct DesignLayout {
    LevelDictionary *dictionary;
    const Formula *formula;
    SortedLevels *levels; /* by variable */
    size_t name_bytes;
} DesignLayout;

/* The level or power indexes that one variable of a term takes: `count` of them, from `first`. */
typedef struct IndexRange {
    int first;
    int count;
} IndexRange;

int compare_levels(const void *left, const void *right) {
    const Cell *a = *(const Cell *const *)left;
    const Cell *b = *(const Cell *const *)right;
    if (a->variable_index != b->variable_index)
        return a->variable_index - b->variable_index;
    if (a->sort_key != b->sort_key)
        return a->sort_key < b->sort_key ? -1 : 1;
    return strcmp(a->label, b->label);
}

/* If `reference` has no rows, no level is omitted, and the fit reports collinearity. */
static void move_reference_first(SortedLevels *levels, const char *reference) {
    levels->has_reference = reference == nullptr;
    for (int i = 0; i < levels->count && !levels->has_reference; i++) {
        const Cell *cell = levels->cells[i];
        if (strcmp(cell->label, reference) == 0) {
            memmove((void *)(levels->cells + 1), (const void *)levels->cells,
                    (size_t)i * sizeof(const Cell *));
            levels->cells[0] = cell;
            levels->has_reference = true;
        }
    }
}

/* Removes the levels that `variable` omits. Those that remain have no reference. */
static void remove_omitted_levels(SortedLevels *levels, const FormulaVariable *variable) {
    int kept_count = 0;
    for (int i = 0; i < levels->count; i++) {
        host_check_interrupts();
        bool is_omitted = false;
        for (int k = 0; k < variable->omitted_count && !is_omitted; k++)
            is_omitted = strcmp(levels->cells[i]->label, variable->omitted_levels[k]) == 0;
        if (!is_omitted)
            levels->cells[kept_count++] = levels->cells[i];
    }
    levels->count = kept_count;
}

static SortedLevels *sort_levels(const LevelDictionary *dictionary) {
    const Cell **sorted = NEW(const Cell *, level_dictionary_get_cell_count(dictionary));
    size_t level_count = 0;
    for (int i = 0; i < level_dictionary_get_cell_count(dictionary); i++)
        if (dictionary->cells[i].term_index == LEVEL_CELL)
            sorted[level_count++] = &dictionary->cells[i];
    host_sort((void *)sorted, level_count, sizeof(const Cell *), compare_levels);

    SortedLevels *levels = NEW(SortedLevels, dictionary->formula->variable_count);
    for (size_t i = 0; i < level_count; i++) {
        SortedLevels *variable_levels = &levels[sorted[i]->variable_index];
        if (variable_levels->count++ == 0)
            variable_levels->cells = sorted + i;
    }
    for (int v = 0; v < dictionary->formula->variable_count; v++) {
        const FormulaVariable *variable = &dictionary->formula->variables[v];
        if (variable->has_fixed_coding)
            remove_omitted_levels(&levels[v], variable);
        else
            move_reference_first(&levels[v], variable->reference_level);
    }
    return levels;
}

/*
 * Returns whether an earlier term contains all variables of term `t` except the one at
 * `omitted_index`. R then omits that variable's reference level from the term.
 */
static bool has_marginal_term(const Formula *formula, int t, int omitted_index) {
    const FormulaTerm *term = &formula->terms[t];
    if (term->variable_count == 1)
        return true;
    for (const FormulaTerm *earlier = formula->terms; earlier < term; earlier++) {
        int k = omitted_index == 0;
        for (int i = 0; i < earlier->variable_count && k < term->variable_count; i++)
            if (earlier->variables[i] == term->variables[k])
                k += 1 + (k + 1 == omitted_index);
        if (k == term->variable_count)
            return true;
    }
    return false;
}

/*
 * Fills `ranges` for the variables of term `t`, and returns its coefficient count. If
 * `*needs_constant`, the first category keeps every level to span the constant, and clears the
 * flag.
 */
static int compute_term_ranges(const DesignLayout *layout, int t, bool *needs_constant,
                               IndexRange *ranges) {
    const Formula *formula = layout->formula;
    const FormulaTerm *term = &formula->terms[t];
    int count = 1;
    for (int k = 0; k < term->variable_count; k++) {
        const FormulaVariable *variable = &formula->variables[term->variables[k]];
        const SortedLevels *levels = &layout->levels[term->variables[k]];
        ranges[k] = (IndexRange){0, variable_get_component_count(variable)};
        if (variable->is_category) {
            bool omits_reference = !*needs_constant && levels->count > 0 && levels->has_reference &&
                                   has_marginal_term(formula, t, k);
            ranges[k] = (IndexRange){omits_reference, levels->count - omits_reference};
            *needs_constant &= variable->has_fixed_coding;
        }
        count = count > MAX_PREDICTORS && ranges[k].count > 0 ? count : count * ranges[k].count;
    }
    return count;
}

/* Adds the size of `name` to the total, enforces MAX_SCHEMA_SIZE, and returns the name's text. */
static const char *account_name_size(DesignLayout *layout, const Bytes *name) {
    layout->name_bytes += name->size;
    if (layout->name_bytes > MAX_SCHEMA_SIZE)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the names of the terms exceed the limit of %d bytes",
                                             MAX_SCHEMA_SIZE),
                    .hint = "Use shorter names, or replace long labels with codes.");
    return name->data;
}

static void append_component_suffix(const FormulaVariable *variable, int component, Bytes *name) {
    if (variable->has_harmonics)
        bytes_printf(name, "%s%d", component % 2 == 0 ? "sin" : "cos", component / 2 + 1);
    else if (variable->basis_size > 0)
        bytes_printf(name, "%d", component + 1);
    else if (component > 0)
        bytes_printf(name, "^%d", component + 1);
}

/*
 * Returns the column, or NO_COLUMN, of coefficient `index` of term `t`, and stores its name in
 * `*coefficient_name`. The term's first variable varies fastest.
 */
static int resolve_coefficient(DesignLayout *layout, int t, const IndexRange *ranges, int index,
                               const char **coefficient_name) {
    const FormulaTerm *term = &layout->formula->terms[t];
    int levels[MAX_INTERACTION] = {};
    int category_count = 0;
    int component = 0;
    int component_stride = 1;
    Bytes name = {};
    for (int k = 0; k < term->variable_count; k++) {
        const FormulaVariable *variable = &layout->formula->variables[term->variables[k]];
        int position = ranges[k].first + index % ranges[k].count;
        index /= ranges[k].count;
        bytes_put_text(&name, k > 0 ? ":" : "");
        bytes_put_text(&name, variable->name);
        if (variable->is_category) {
            const Cell *level = layout->levels[term->variables[k]].cells[position];
            levels[category_count++] = (int)(level - layout->dictionary->cells);
            bytes_put_text(&name, "=");
            bytes_put_text(&name, level->label);
        } else {
            component += position * component_stride;
            component_stride *= ranges[k].count;
            append_component_suffix(variable, position, &name);
        }
    }
    *coefficient_name = account_name_size(layout, &name);

    if (category_count == 0)
        return term->first_column + component;
    int cell = term->variable_count == 1
                   ? levels[0]
                   : level_dictionary_find_combination(layout->dictionary, t, levels, MISS_REPORT);
    return cell == NOT_FOUND ? NO_COLUMN : layout->dictionary->cells[cell].first_column + component;
}

static void set_term_names(DesignLayout *layout, const FormulaTerm *term, ModelTerm *model_term) {
    Bytes name = {};
    formula_print_term(layout->formula, term, STYLE_NAME, &name);
    model_term->name = account_name_size(layout, &name);
    if (term->category_count > 0) {
        Bytes alias = {};
        formula_print_term(layout->formula, term, STYLE_WRITTEN, &alias);
        model_term->alias = alias.data;
        layout->name_bytes += alias.size;
    }
}

[[gnu::noinline]] static const Design *create_formula_design(const Stats *stats, bool intercept) {
    LevelDictionary *dictionary = level_dictionary_read(stats_get_descriptor(stats));
    const Formula *formula = dictionary->formula;
    DesignLayout layout = {dictionary, formula, sort_levels(dictionary), 0};
    intercept &= formula->has_intercept;
    bool needs_constant = !intercept && (stats->flags & STATS_WITHIN) == 0;

    ModelTerm *model_terms = NEW(ModelTerm, formula->term_count);
    IndexRange **ranges = NEW(IndexRange *, formula->term_count);
    int coefficient_count = 1;
    for (int t = 0; t < formula->term_count; t++) {
        host_check_interrupts();
        const FormulaTerm *term = &formula->terms[t];
        ranges[t] = NEW(IndexRange, term->variable_count);
        model_terms[t] = (ModelTerm){
            .first_coefficient = coefficient_count,
            .coefficient_count = compute_term_ranges(&layout, t, &needs_constant, ranges[t]),
            .variable_count = term->variable_count,
            .variables = term->variables};
        set_term_names(&layout, term, &model_terms[t]);
        coefficient_count += model_terms[t].coefficient_count;
        check_column_limits(1, coefficient_count - 1);
    }

    Design *design = design_create(stats, coefficient_count, intercept);
    design->formula = formula->text;
    design->term_count = formula->term_count;
    design->terms = model_terms;
    design->names = NEW(const char *, coefficient_count + 1);
    design->names[coefficient_count] = formula->variables[RESPONSE_VARIABLE].name;
    for (int t = 0; t < formula->term_count; t++)
        for (int i = 0, j = model_terms[t].first_coefficient; i < model_terms[t].coefficient_count;
             i++, j++)
            design->columns[j] = resolve_coefficient(&layout, t, ranges[t], i, &design->names[j]);
    describe_design_columns(dictionary, design);
    /* Only a design that spans the constant is unchanged by a shift. */
    bool has_constant =
        intercept || (stats->flags & STATS_WITHIN) != 0 || formula->has_category_term;
    return has_constant || !formula->has_intercept ? design : design_unshift(design);
}

const Design *design_create_from_stats(const Stats *stats, bool intercept) {
    require_one_response(stats);
    if (descriptor_has_formula(stats_get_descriptor(stats)))
        return create_formula_design(stats, intercept);
    return design_create_from_arrays(stats, intercept);
}
