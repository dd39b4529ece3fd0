#include "formula/fit/instruments.h"

#include "formula/levels/layout.h"
#include "formula/levels/units.h"
#include "formula/terms/deparse.h"

static void require_instruments(int instrument_count, int endogenous_count) {
    if (endogenous_count == 0)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT, .message = "there is no endogenous term",
                    .hint = "Name a term as endogenous, and do not also list it as an instrument.");
    if (instrument_count < endogenous_count)
        RAISE_ERROR(
            ERROR_INVALID_ARGUMENT,
            .message = format_string("too few instruments: expected at least %d, one for each "
                                     "endogenous term, found %d",
                                     endogenous_count, instrument_count),
            .hint =
                "Add an instrument that is not a term of the model, or treat a term as exogenous.");
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Returns a text of term `term_index` of `formula` that does not depend on its variables' order. */
static const char *print_term(const Formula *formula, int term_index) {
    const FormulaTerm *term = &formula->terms[term_index];
    const char *variables[MAX_INTERACTION];
    for (int k = 0; k < term->variable_count; k++) {
        Bytes text = {};
        formula_print_term(formula,
                           &(FormulaTerm){.variable_count = 1, .variables = term->variables + k},
                           STYLE_WRITTEN, &text);
        variables[k] = text.data;
    }
    host_sort((void *)variables, (size_t)term->variable_count, sizeof *variables, compare_texts);
    Bytes text = {};
    for (int k = 0; k < term->variable_count; k++)
        bytes_printf(&text, "%s%s", k > 0 ? ":" : "", variables[k]);
    return text.data;
}

/* Returns, for each of `terms`, whether `part` has it. */
static bool *find_part_terms(const Dictionary *terms, const Formula *part) {
    bool *is_listed = NEW(bool, terms->count);
    for (int t = 0; t < part->term_count; t++) {
        const char *text = print_term(part, t);
        int index = dictionary_find(terms, text, strlen(text));
        if (index == NOT_FOUND)
            RAISE_ERROR(ERROR_SYNTAX,
                        .message =
                            format_string("a later part of the formula removes the term %s", text),
                        .hint = "Use \"-\" only before the first \"|\".");
        is_listed[index] = true;
    }
    return is_listed;
}

/* An endogenous term that is also an instrument is exogenous, as x is in p * x ~ z * x. */
CoefficientRole *find_term_roles(const Formula *formula, const Formula *exogenous,
                                 const Formula *endogenous, const Formula *instruments) {
    if (formula->has_intercept != exogenous->has_intercept ||
        endogenous->offset_count + instruments->offset_count > 0)
        RAISE_ERROR(ERROR_SYNTAX,
                    .message = "the endogenous terms and the instruments cannot have an offset or "
                               "change the intercept",
                    .hint = "Write offset(), 0 and 1 before the first \"|\".");
    CoefficientRole *roles = NEW(CoefficientRole, formula->term_count);
    Dictionary *terms = dictionary_create(roles);
    for (int t = 0; t < formula->term_count; t++) {
        const char *text = print_term(formula, t);
        dictionary_intern(terms, text, strlen(text));
    }
    const bool *is_exogenous = find_part_terms(terms, exogenous);
    const bool *is_endogenous = find_part_terms(terms, endogenous);
    const bool *is_instrument = find_part_terms(terms, instruments);
    for (int t = 0; t < terms->count; t++) {
        if (is_exogenous[t] && is_endogenous[t] && !is_instrument[t])
            RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                        .message =
                            format_string("the term %s is listed as both exogenous and endogenous",
                                          terms->keys[t].data),
                        .hint = "List an endogenous term only in the last part of the formula.");
        if (!is_exogenous[t] && is_endogenous[t] != is_instrument[t])
            roles[t] = is_endogenous[t] ? ROLE_ENDOGENOUS : ROLE_INSTRUMENT;
    }

    /* The number of a category's levels depends on the rows, so a lack of them is a status. */
    int counts[ROLE_INSTRUMENT + 1] = {};
    for (int t = 0; t < formula->term_count; t++)
        counts[roles[t]] += roles[t] == ROLE_INSTRUMENT && formula->terms[t].category_count > 0
                                ? MAX_PREDICTORS
                                : formula->terms[t].component_count;
    require_instruments(counts[ROLE_INSTRUMENT], counts[ROLE_ENDOGENOUS]);
    return roles;
}

/* A shift adds lower terms to a term. That is harmless if they are exogenous or have its role. */
void zero_instrumented_origins(const Formula *formula, const CoefficientRole *term_roles,
                               double *origins) {
    for (int t = 0; t < formula->term_count; t++) {
        const FormulaTerm *term = &formula->terms[t];
        for (int k = 0; k < term->variable_count; k++) {
            if (!formula->variables[term->variables[k]].is_shifted)
                continue;
            int lower = term->lower_terms[k];
            bool is_harmless = lower == CONSTANT_TERM ? formula->has_intercept
                                                      : term_roles[lower] == ROLE_EXOGENOUS ||
                                                            term_roles[lower] == term_roles[t];
            if (!is_harmless)
                origins[term->variables[k]] = 0;
        }
    }
}

const Stats *stats_zero_instrumented_origins(const Stats *stats,
                                             const CoefficientRole *term_roles) {
    if (!descriptor_has_section(stats_get_descriptor(stats), SECTION_ORIGINS))
        return stats;
    LevelDictionary *target = level_dictionary_read(stats_get_descriptor(stats));
    level_dictionary_zero_origins(target, term_roles == nullptr);
    if (term_roles != nullptr)
        zero_instrumented_origins(target->formula, term_roles, target->origins);
    return stats_convert(stats, target);
}

/* Assigns `role` to the coefficients of `names`, and returns their count. */
static int assign_named_role(CoefficientResolver *resolver, TermNames names, CoefficientRole role,
                             CoefficientRole *roles) {
    int count = 0;
    for (int i = 0; i < names.count; i++) {
        CoefficientRange range = coefficient_resolver_find(resolver, names.items[i]);
        for (int j = range.first_coefficient; j < range.first_coefficient + range.coefficient_count;
             j++) {
            if (j == INTERCEPT_INDEX || (roles[j] != ROLE_EXOGENOUS && roles[j] != role))
                RAISE_ERROR(
                    ERROR_INVALID_ARGUMENT,
                    .message =
                        format_string("\"%s\" cannot be %s", names.items[i],
                                      role == ROLE_ENDOGENOUS ? "endogenous" : "an instrument"),
                    .hint = "List a term in only one of the two arrays, and not the intercept.");
            count += roles[j] != role;
            roles[j] = role;
        }
    }
    return count;
}

/* Returns the role of each term of `design`, or nullptr if a term has several `roles`. */
static const CoefficientRole *collect_term_roles(const Design *design,
                                                 const CoefficientRole *roles) {
    CoefficientRole *term_roles = NEW(CoefficientRole, design->term_count);
    for (int t = 0; t < design->term_count; t++) {
        ModelTerm term = design_get_term(design, t);
        for (int i = 0; i < term.coefficient_count; i++) {
            term_roles[t] = roles[term.first_coefficient];
            if (roles[term.first_coefficient + i] != term_roles[t])
                return nullptr;
        }
    }
    return term_roles;
}

Model *fit_instrumented_stats(const Stats *stats, TermNames endogenous, TermNames instruments,
                              bool intercept) {
    const Design *design = design_create_from_stats(stats, intercept);
    CoefficientRole *roles = NEW(CoefficientRole, design->coefficient_count);
    /* Statistics without rows may lack the levels or the columns that the names refer to. */
    if (stats->counts.rows > 0) {
        CoefficientResolver *resolver = coefficient_resolver_create(design, false);
        int endogenous_count = assign_named_role(resolver, endogenous, ROLE_ENDOGENOUS, roles);
        require_instruments(assign_named_role(resolver, instruments, ROLE_INSTRUMENT, roles),
                            endogenous_count);
        stats = stats_zero_instrumented_origins(stats, intercept ? collect_term_roles(design, roles)
                                                                 : nullptr);
    }
    return two_stage_fit(design_create_from_stats(stats, intercept), roles).model;
}
