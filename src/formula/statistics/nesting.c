#include "formula/statistics/nesting.h"

#include "core/diagnostics/comparison.h"
#include "formula/levels/level_dictionary.h"

typedef struct TermVariable {
    const char *name;
    bool is_category;
    int degree;
} TermVariable;

/* A term of a formula, or a fixed effect, which spans the columns of a categorical term. */
typedef struct SpanningTerm {
    const char *name;
    int first_coefficient;
    int coefficient_count; /* 0 for a fixed effect */
    int variable_count;
    TermVariable *variables;
} SpanningTerm;

/* One of the two models. */
typedef struct NestingModel {
    Model *model;
    const Design *design; /* about zero */
    int term_count;       /* 0 without a formula */
    SpanningTerm *terms;
    const Formula *formula; /* optional */
} NestingModel;

static SpanningTerm describe_term(const Formula *formula, ModelTerm term) {
    SpanningTerm result = {term.name, term.first_coefficient, term.coefficient_count,
                           term.variable_count, NEW(TermVariable, term.variable_count)};
    for (int k = 0; k < term.variable_count; k++) {
        const FormulaVariable *variable = &formula->variables[term.variables[k]];
        result.variables[k] = (TermVariable){variable->name, variable->is_category,
                                             variable->degree > 0 ? variable->degree : 1};
    }
    return result;
}

static SpanningTerm describe_effect(const FixedEffect *effect) {
    SpanningTerm result = {.name = effect->name,
                           .variable_count = effect->column_count,
                           .variables = NEW(TermVariable, effect->column_count)};
    for (int k = 0; k < effect->column_count; k++)
        result.variables[k] = (TermVariable){effect->columns[k].name, true, 1};
    return result;
}

static bool is_listed(const Model *model, int coefficient_index) {
    return model->coefficient_status[coefficient_index] != COEFFICIENT_EXCLUDED;
}

static NestingModel describe_model(Model *model) {
    const Design *design = model->design;
    int effect_count = model->effects != nullptr ? model->effects->count : 0;
    NestingModel result = {model, design_unshift(design), 0,
                           NEW(SpanningTerm, design->term_count + effect_count), nullptr};
    if (design->formula == nullptr)
        return result;
    const Formula *formula = level_dictionary_read(stats_get_descriptor(design->stats))->formula;
    result.formula = formula;
    for (const ModelTerm *term = design->terms; term < design->terms + design->term_count; term++)
        if (term->coefficient_count > 0 && is_listed(model, term->first_coefficient))
            result.terms[result.term_count++] = describe_term(formula, *term);
    for (int k = 0; k < effect_count; k++)
        result.terms[result.term_count++] = describe_effect(&model->effects->items[k]);
    return result;
}

/* A category spans every function of its variable, and is a sum of its interactions' cells. */
static bool term_spans(const SpanningTerm *outer, const SpanningTerm *inner) {
    int match_count = 0;
    for (int i = 0; i < outer->variable_count; i++) {
        TermVariable variable = outer->variables[i];
        bool is_matched = false;
        for (int k = 0; k < inner->variable_count && !is_matched; k++)
            is_matched = strcmp(variable.name, inner->variables[k].name) == 0 &&
                         (variable.is_category || (!inner->variables[k].is_category &&
                                                   inner->variables[k].degree <= variable.degree));
        if (!is_matched && !variable.is_category)
            return false;
        match_count += is_matched;
    }
    return match_count >= inner->variable_count;
}

static bool spans_constant(Model *model) {
    return model->design->has_intercept || design_has_flag(model->design, STATS_WITHIN) ||
           ldl_find_dependency(model_get_ldl(model), model_get_factored_design(model),
                               CONSTANT_COLUMN)
               .is_dependent;
}

[[noreturn]] static void raise_not_nested(const char *name) {
    RAISE_ERROR(ERROR_MISMATCH,
                .message = format_string("the models are not nested: \"%s\" of restricted is not "
                                         "in unrestricted, or has other values there",
                                         name),
                .hint = "Pass the smaller model first. To test a combination of terms, use "
                        "linreg_contrast or linreg_constrained.");
}

typedef struct NestingCheck {
    NestingModel inner;
    NestingModel outer;
    bool has_sums;    /* the statistics are sums of the columns themselves */
    bool *is_matched; /* by coefficient of `inner` */
    bool *is_dropped; /* by coefficient of `outer` */
    bool is_submodel; /* every column of `inner` so far is a column of `outer` */
} NestingCheck;

/* Matches the coefficients of `term` with those of `outer` by name, and compares their sums. */
static int match_by_name(const NestingCheck *check, const SpanningTerm *term,
                         const SpanningTerm *outer) {
    int match_count = 0;
    for (int j = term->first_coefficient; j < term->first_coefficient + term->coefficient_count;
         j++) {
        const char *name = design_get_name(check->inner.design, j);
        for (int k = outer->first_coefficient;
             k < outer->first_coefficient + outer->coefficient_count; k++) {
            if (strcmp(name, design_get_name(check->outer.design, k)) != 0)
                continue;
            if (check->has_sums && !have_same_sums(check->inner.design, j, check->outer.design, k))
                raise_not_nested(name);
            check->is_dropped[k] = false;
            match_count++;
            break;
        }
    }
    return match_count;
}

static void match_term(NestingCheck *check, const SpanningTerm *term) {
    host_check_interrupts();
    bool is_spanned = false;
    bool is_subset = false;
    for (int t = 0; t < check->outer.term_count && !is_subset; t++) {
        const SpanningTerm *outer = &check->outer.terms[t];
        if (!term_spans(outer, term))
            continue;
        is_spanned = true;
        int match_count = match_by_name(check, term, outer);
        is_subset = match_count > 0 && match_count == term->coefficient_count;
        if (!is_subset && term_spans(term, outer)) {
            is_subset = true;
            for (int i = 0; i < outer->coefficient_count; i++)
                check->is_dropped[outer->first_coefficient + i] = false;
        }
    }
    if (!is_spanned && term->coefficient_count == 0)
        raise_not_nested(term->name);
    check->is_submodel &= is_subset || !is_spanned;
    for (int i = 0; i < term->coefficient_count; i++)
        check->is_matched[term->first_coefficient + i] = is_spanned;
}

/* For a column that has no name in common, such as one of an array. */
static void match_by_sums(const NestingCheck *check, int coefficient_index) {
    host_check_interrupts();
    int count = check->outer.design->coefficient_count;
    for (int step = 0; step < count - 1 && check->has_sums; step++) {
        /* The search starts at the same index, which is the most likely. */
        int k = 1 + (coefficient_index - 1 + step) % (count - 1);
        if (is_listed(check->outer.model, k) &&
            have_same_sums(check->inner.design, coefficient_index, check->outer.design, k)) {
            check->is_dropped[k] = false;
            return;
        }
    }
    raise_not_nested(design_get_name(check->inner.design, coefficient_index));
}

/* linreg_within does not record its groups, so both models must have the same within variation. */
static void check_unnamed_effects(const Design *inner, const Design *outer) {
    double a = design_get_product(inner, inner->coefficient_count, inner->coefficient_count).hi;
    double b = design_get_product(outer, outer->coefficient_count, outer->coefficient_count).hi;
    if (design_get_absorbed_count(inner) != design_get_absorbed_count(outer) ||
        fabs(a - b) > 1e-9 * a)
        raise_not_nested("fixed effects");
}

/* Raises an error if `a` has an offset that `b` lacks. */
static void check_offsets(const Formula *a, const Formula *b) {
    for (int v = 0; v < a->variable_count; v++) {
        bool is_shared = !a->variables[v].is_offset;
        for (int w = 0; w < b->variable_count && !is_shared; w++)
            is_shared = b->variables[w].is_offset &&
                        strcmp(a->variables[v].source, b->variables[w].source) == 0;
        if (!is_shared)
            RAISE_ERROR(ERROR_MISMATCH,
                        .message = format_string("the models are not nested: only one has %s",
                                                 a->variables[v].name),
                        .hint = "Fit both with the same offset.");
    }
}

const bool *check_nested(Model *restricted, Model *unrestricted) {
    const Design *design = restricted->design;
    NestingCheck check = {.inner = describe_model(restricted),
                          .outer = describe_model(unrestricted),
                          .has_sums = !method_has_link(restricted->method) &&
                                      !get_method_info(restricted->method)->is_instrumented,
                          .is_matched = NEW(bool, design->coefficient_count),
                          .is_dropped = NEW(bool, unrestricted->design->coefficient_count),
                          .is_submodel = restricted->constraints.count == 0};
    if (check.inner.formula != nullptr && check.outer.formula != nullptr) {
        check_offsets(check.inner.formula, check.outer.formula);
        check_offsets(check.outer.formula, check.inner.formula);
    }
    if (design->has_intercept && !spans_constant(unrestricted))
        raise_not_nested(design_get_name(design, INTERCEPT_INDEX));
    if (design_has_flag(design, STATS_WITHIN) && restricted->effects == nullptr)
        check_unnamed_effects(design, unrestricted->design);
    for (int j = 0; j < unrestricted->design->coefficient_count; j++)
        check.is_dropped[j] = j != INTERCEPT_INDEX || !spans_constant(restricted);
    for (int t = 0; t < check.inner.term_count; t++)
        match_term(&check, &check.inner.terms[t]);
    for (int j = 1; j < design->coefficient_count; j++)
        if (!check.is_matched[j] && restricted->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            match_by_sums(&check, j);
    return check.is_submodel ? check.is_dropped : nullptr;
}
