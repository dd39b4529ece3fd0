#include "core/estimators/selection/scope.h"

#include <assert.h>

#include "core/base/host.h"
#include "core/estimators/ols/ols.h"

/* Returns whether each term of `design` is named in options.keep, or marginal to such a term. */
static bool *find_kept_terms(const Design *design, ScopeOptions options) {
    bool *kept = NEW(bool, design->term_count);
    CoefficientResolver *resolver =
        options.keep_count > 0 ? coefficient_resolver_create(design, false) : nullptr;
    for (int i = 0; i < options.keep_count; i++) {
        int term_index = coefficient_resolver_find(resolver, options.keep[i]).term_index;
        if (term_index == NO_TERM || kept[term_index])
            continue;
        kept[term_index] = true;
        for (int j = 0; j < term_index && design->terms != nullptr; j++)
            kept[j] |= model_term_contains(design->terms[term_index], design->terms[j]);
    }
    return kept;
}

Scope scope_create(const Design *design, ScopeOptions options) {
    if (options.max_terms < 0)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message =
                        format_string("max_terms must be 0 or more, not %d", options.max_terms),
                    .hint = "Leave it NULL for no limit.");
    design = get_design_for_method(design, METHOD_STEPWISE);
    Scope scope = {.design = design, .status = design_check_status(design)};
    /* Without rows, the terms of the statistics may be unknown, so `keep` cannot be checked. */
    if (!status_has_estimates(scope.status))
        return scope;

    bool *kept = find_kept_terms(design, options);
    scope.terms = NEW(ModelTerm, design->term_count);
    scope.is_kept = NEW(bool, design->term_count);
    for (int j = 0; j < design->term_count; j++) {
        ModelTerm term = design_get_term(design, j);
        if (term.coefficient_count == 0)
            continue;
        scope.terms[scope.term_count] = term;
        scope.is_kept[scope.term_count++] = kept[j];
        scope.kept_count += kept[j];
    }
    if (scope.kept_count > options.max_terms)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("max_terms is %d, but keep holds %d",
                                             options.max_terms, scope.kept_count),
                    .hint =
                        "Raise max_terms. It counts the kept terms, and the main effects of a kept "
                        "interaction.");
    scope.max_terms = options.max_terms < scope.term_count ? options.max_terms : scope.term_count;
    return scope;
}

Model *scope_fit(const Scope *scope, const bool *is_selected, Method method) {
    bool has_estimates = status_has_estimates(scope->status);
    bool *is_included = NEW(bool, scope->design->coefficient_count);
    for (int j = 0; j < scope->term_count; j++)
        for (int i = 0; i < scope->terms[j].coefficient_count; i++)
            is_included[scope->terms[j].first_coefficient + i] = is_selected[j];
    Model *model = ols_fit(scope->design, has_estimates ? is_included : nullptr);
    model->method = method;
    if (!has_estimates)
        model_discard_estimates(model, scope->status);
    return model;
}

static void load_design_row(const SweepInput *input, int i, DdArray row) {
    const Design *design = input->source;
    const double *scale = input->scale;
    for (int j = 0, last = input->predictor_count; j <= last; j++)
        dd_array_set(row, (size_t)j,
                     dd_scale(design_get_product(design, i, j), scale[i] * scale[j]));
}

Sweep *scope_create_sweep(const Scope *scope) {
    assert(status_has_estimates(scope->status));
    const Design *design = scope->design;
    double *scale = NEW(double, design->coefficient_count + 1);
    ErrorBound *error = NEW(ErrorBound, design->coefficient_count + 1);
    for (int j = 0; j <= design->coefficient_count; j++) {
        double norm = design_get_raw_norm(design, j);
        scale[j] = norm > 0 ? ldexp(1, -ilogb(norm)) : 1;
        error[j] = error_bound_scale(design_get_error_bound(design, design->columns[j]), scale[j]);
    }
    return sweep_create((SweepInput){.predictor_count = design->coefficient_count,
                                     .load_row = load_design_row,
                                     .source = design,
                                     .scale = scale,
                                     .error = error,
                                     .is_first_constant = design->has_intercept,
                                     .max_rank = design_get_max_rank(design)});
}
