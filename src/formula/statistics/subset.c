#include "formula/statistics/subset.h"

#include "core/stats/column_names.h"
#include "formula/levels/layout.h"
#include "formula/levels/origins.h"
#include "formula/statistics/stats_builder.h"
#include "formula/terms/deparse.h"
#include "formula/terms/expression.h"

typedef struct ColumnSelection {
    const Design *design;
    CoefficientRange response;
    int range_count;
    CoefficientRange *ranges;
    bool *is_selected; /* by coefficient index; the last entry is the response */
} ColumnSelection;

static void select_range(ColumnSelection *selection, CoefficientRange range, const char *name) {
    for (int j = range.first_coefficient; j < range.first_coefficient + range.coefficient_count;
         j++) {
        if (selection->is_selected[j])
            RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                        .message = format_string("\"%s\" is chosen twice", name),
                        .hint = "List each term once, and not the response.");
        selection->is_selected[j] = true;
    }
    if (range.first_coefficient != INTERCEPT_INDEX)
        selection->ranges[selection->range_count++] = range;
}

static void select_remaining_terms(ColumnSelection *selection) {
    const Design *design = selection->design;
    for (int t = 0; t < design->term_count; t++) {
        ModelTerm model_term = design_get_term(design, t);
        if (t != selection->response.term_index)
            select_range(
                selection,
                (CoefficientRange){model_term.first_coefficient, model_term.coefficient_count, t},
                model_term.name);
    }
    if (!selection->is_selected[design->coefficient_count])
        select_range(selection, (CoefficientRange){design->coefficient_count, 1, NO_TERM}, "");
}

/* Drops the groups' fingerprints, because they depend on all the columns. */
static StatsDescriptor add_groups_section(const Stats *stats, StatsDescriptor descriptor) {
    AbsorbedGroups groups = absorbed_groups_read(stats, false);
    return stats->counts.groups > 0 ? absorbed_groups_write(&groups, descriptor) : descriptor;
}

/* Zeroes the non-zero count of each zero column: after a shift it is only an upper bound. */
static Stats *clear_zero_columns(Stats *stats, const Design *design) {
    GramView gram = stats_get_gram(stats);
    for (int j = FIRST_PREDICTOR_COLUMN; j < gram.column_count && design->may_be_zero != nullptr;
         j++)
        if (gram_get_raw_square(&gram, j) == 0 && design_get_status(design) == FIT_OK)
            gram.nonzero_count[j] = 0;
    return stats;
}

/* `response_name` is that of the response column of the selection's design. */
static Stats *create_array_subset(const ColumnSelection *selection, const char *response_name) {
    const Design *design = design_unshift(selection->design);
    int *columns = NEW(int, design->coefficient_count + 1);
    const char **names = NEW(const char *, design->coefficient_count + 1);
    int column_count = RESPONSE_COLUMN;
    for (int i = -1; i < selection->range_count; i++) {
        CoefficientRange range = i < 0 ? selection->response : selection->ranges[i];
        for (int j = range.first_coefficient; j < range.first_coefficient + range.coefficient_count;
             j++, column_count++) {
            columns[column_count] = design->columns[j];
            names[column_count] =
                j == design->coefficient_count ? response_name : design_get_name(design, j);
        }
    }
    StatsDescriptor descriptor = {
        .flags = design->stats->flags, .response_count = 1, .column_count = column_count};
    descriptor = descriptor_name_columns(descriptor, names, columns, design->precision);
    Stats *subset = stats_create(add_groups_section(design->stats, descriptor));
    GramView gram = stats_get_gram(subset);
    gram_gather(&gram, &design->gram, columns);
    return clear_zero_columns(subset, design);
}

static bool is_expressible_as_formula(const ColumnSelection *selection, const Formula *formula) {
    for (int i = 0; i < selection->range_count; i++) {
        CoefficientRange range = selection->ranges[i];
        if (range.term_index != NO_TERM &&
            range.coefficient_count != selection->design->terms[range.term_index].coefficient_count)
            return false;
    }
    if (selection->response.term_index == NO_TERM)
        return true;
    /* The former response has its offsets subtracted, so it is not a variable. */
    if (formula->offset_count > 0 && selection->is_selected[selection->design->coefficient_count])
        return false;
    const FormulaTerm *term = &formula->terms[selection->response.term_index];
    const FormulaVariable *variable = &formula->variables[term->variables[0]];
    return term->variable_count == 1 && !variable->is_category &&
           variable->degree + variable->basis_size == 0;
}

static FormulaTerm get_source_term(const Formula *source, CoefficientRange range) {
    static int response_variables[] = {RESPONSE_VARIABLE};
    return range.term_index != NO_TERM
               ? source->terms[range.term_index]
               : (FormulaTerm){.variable_count = 1, .variables = response_variables};
}

/*
 * Copies the variables of `source` that `selection` uses to `formula`, and returns the new index of
 * each, or -1. Their order is preserved, because it determines the order of a term's columns.
 */
static int *copy_used_variables(const ColumnSelection *selection, const Formula *source,
                                Formula *formula) {
    bool *is_used = NEW(bool, source->variable_count);
    for (int i = 0; i < selection->range_count; i++) {
        FormulaTerm term = get_source_term(source, selection->ranges[i]);
        for (int k = 0; k < term.variable_count; k++)
            is_used[term.variables[k]] = true;
    }
    int response = get_source_term(source, selection->response).variables[0];
    int *map = NEW(int, source->variable_count);
    formula->variables = NEW(FormulaVariable, source->variable_count);
    formula->variables[formula->variable_count++] = source->variables[response];
    for (int v = 0; v < source->variable_count; v++) {
        if (v == response)
            continue;
        is_used[v] |= source->variables[v].is_offset && response == RESPONSE_VARIABLE;
        map[v] = is_used[v] ? formula->variable_count : -1;
        if (is_used[v])
            formula->variables[formula->variable_count++] = source->variables[v];
    }
    return map;
}

static FormulaTerm remap_term_variables(FormulaTerm source, const int *variable_map) {
    FormulaTerm term = {.variable_count = source.variable_count,
                        .variables = NEW(int, source.variable_count)};
    for (int k = 0; k < source.variable_count; k++) {
        int index = k;
        for (; index > 0 && term.variables[index - 1] > variable_map[source.variables[k]]; index--)
            term.variables[index] = term.variables[index - 1];
        term.variables[index] = variable_map[source.variables[k]];
    }
    return term;
}

/* Copies to `formula` the inputs of `source` that its variables read. */
static void copy_used_inputs(const Formula *source, Formula *formula) {
    formula->inputs = NEW(FormulaInput, source->input_count);
    Dictionary *names = dictionary_create(formula->inputs);
    for (int v = 0; v < formula->variable_count && source->input_count > 0; v++)
        collect_column_names(parse_expression(formula->variables[v].source), names);
    for (int i = 0; i < source->input_count; i++)
        if (dictionary_find(names, source->inputs[i].name, strlen(source->inputs[i].name)) !=
            NOT_FOUND)
            formula->inputs[formula->input_count++] = source->inputs[i];
}

static Stats *create_formula_subset(const ColumnSelection *selection,
                                    LevelDictionary *source_dictionary) {
    const Formula *source = source_dictionary->formula;
    Formula formula = {.has_intercept = source->has_intercept,
                       .terms = NEW(FormulaTerm, selection->range_count),
                       .has_types = source->has_types,
                       .converts_units = source->converts_units};
    const int *variable_map = copy_used_variables(selection, source, &formula);
    int *term_map = NEW(int, source->term_count);
    for (int t = 0; t < source->term_count; t++)
        term_map[t] = -1;
    int old_response_term = -1;
    /* Adds the terms in the order of formula_finish, so that `term_map` stays valid. */
    for (int order = 1; order <= MAX_INTERACTION; order++) {
        for (int i = 0; i < selection->range_count; i++) {
            CoefficientRange range = selection->ranges[i];
            if (get_source_term(source, range).variable_count != order)
                continue;
            *(range.term_index == NO_TERM ? &old_response_term : &term_map[range.term_index]) =
                formula.term_count;
            formula.terms[formula.term_count++] =
                remap_term_variables(get_source_term(source, range), variable_map);
        }
    }
    copy_used_inputs(source, &formula);
    formula_finish(&formula);
    formula.text = formula_deparse(&formula);

    const Design *design = selection->design;
    LevelDictionary *dictionary = level_dictionary_create(&formula);
    int *map =
        level_dictionary_import(dictionary, source_dictionary, variable_map, term_map, nullptr);
    map[RESPONSE_COLUMN] =
        old_response_term < 0 ? -1 : formula.terms[old_response_term].first_column;
    map[design->columns[selection->response.first_coefficient]] = RESPONSE_COLUMN;

    /* A variable is reset to the origin 0 if the subset lacks one of its lower-order terms. */
    double *origins = NEW(double, source->variable_count);
    for (int v = 0; v < source->variable_count; v++)
        if (variable_map[v] >= 0 && formula.variables[variable_map[v]].is_shifted)
            origins[v] = dictionary->origins[variable_map[v]] =
                level_dictionary_get_origin(source_dictionary, v);
    unsigned flags = design->stats->flags;
    GramView gram =
        stats_get_gram(stats_create((StatsDescriptor){.column_count = design->gram.column_count}));
    convert_gram_origins(source_dictionary, &gram, &design->gram, flags, nullptr, origins);
    Stats *subset = stats_scatter(
        &gram, map,
        add_groups_section(design->stats, level_dictionary_get_descriptor(dictionary, flags)));
    return formula.has_origins ? subset : clear_zero_columns(subset, design);
}

Stats *stats_subset(const Stats *stats, const char **terms, int term_count, const char *response) {
    if (stats->column_count == 0)
        return stats_copy(stats);
    const Design *design = design_create_from_stats(stats, true);
    CoefficientResolver *resolver = coefficient_resolver_create(design, true);
    ColumnSelection selection = {.design = design,
                                 .response = {design->coefficient_count, 1, NO_TERM},
                                 .ranges =
                                     NEW(CoefficientRange, term_count + design->term_count + 1),
                                 .is_selected = NEW(bool, design->coefficient_count + 1)};
    if (response != nullptr)
        selection.response = coefficient_resolver_find(resolver, response);
    if (selection.response.coefficient_count != 1 ||
        selection.response.first_coefficient == INTERCEPT_INDEX)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("\"%s\" cannot be the response", response),
                    .hint = "The response is one column other than the intercept.");
    selection.is_selected[selection.response.first_coefficient] = true;

    if (terms == nullptr)
        select_remaining_terms(&selection);
    for (int i = 0; terms != nullptr && i < term_count; i++)
        select_range(&selection, coefficient_resolver_find(resolver, terms[i]), terms[i]);

    if (design->formula == nullptr)
        return create_array_subset(&selection, design_get_name(design, design->coefficient_count));
    LevelDictionary *dictionary = level_dictionary_read(stats_get_descriptor(stats));
    if (is_expressible_as_formula(&selection, dictionary->formula))
        return create_formula_subset(&selection, dictionary);
    return create_array_subset(&selection, formula_get_net_response_name(dictionary->formula));
}
