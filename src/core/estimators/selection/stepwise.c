/*
 * With an information criterion, the search is that of R's `step`: take the best of all moves. With
 * p-values, it is Efroymson's (1960): remove insignificant terms before adding any.
 */
#include "core/estimators/selection/stepwise.h"

#include "core/base/host.h"
#include "core/linalg/sweep.h"
#include "core/model/distributions.h"
#include "core/model/likelihood.h"

typedef struct StepwiseSearch {
    const Scope *scope;
    StepwiseOptions options;
    Sweep *sweep;
    SweepFit null_fit; /* without any term */
    SweepFit current_fit;
    int selected_count;
    int *missing_marginal_count; /* per term: its marginal terms that are not in the fit */
    int *dependent_count;        /* per term: the interactions in the fit that contain it */
    Dictionary *visited;         /* every subset visited so far, to prevent cycles */
    StepwiseResult result;
    int step_capacity;
} StepwiseSearch;

typedef struct StepwiseMove {
    int term_index; /* NO_TERM for no move */
    SweepFit fit;
} StepwiseMove;

static const StepwiseMove NO_MOVE = {.term_index = NO_TERM};

static void check_probability(const char *argument_name, double p) {
    if (!(p >= 0 && p <= 1))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("%s must be between 0 and 1, not %s", argument_name,
                                             format_number(p)),
                    .hint = "For 5%, pass 0.05.");
}

static void check_options(StepwiseOptions options) {
    check_probability("p_enter", options.p_enter);
    check_probability("p_remove", options.p_remove);
    if (options.criterion == CRITERION_P && options.direction == DIRECTION_MIXED &&
        options.p_enter > options.p_remove)
        RAISE_ERROR(
            ERROR_INVALID_ARGUMENT,
            .message =
                format_string("p_enter (%s) is above p_remove (%s)", format_number(options.p_enter),
                              format_number(options.p_remove)),
            .hint = "Set p_remove to at least p_enter, so that a term is not removed immediately "
                    "after it is added.");
}

/*
 * Returns the p-value of the F test between the current fit and the nested or nesting `other_fit`.
 */
static double compute_p_value(const StepwiseSearch *search, SweepFit other_fit) {
    SweepFit larger_fit =
        other_fit.rank > search->current_fit.rank ? other_fit : search->current_fit;
    SweepFit smaller_fit =
        other_fit.rank > search->current_fit.rank ? search->current_fit : other_fit;
    double df = larger_fit.rank - smaller_fit.rank;
    double df_resid = scope_get_residual_df(search->scope, larger_fit);
    if (df == 0 || df_resid <= 0)
        return NAN;
    return compute_f_p_value(
        fmax(smaller_fit.rss - larger_fit.rss, 0) / df / (larger_fit.rss / df_resid), df, df_resid);
}

static Likelihood compute_fit_likelihood(const StepwiseSearch *search, SweepFit fit) {
    return compute_likelihood(search->scope->design, fit.rank,
                              sweep_get_residual_norm(search->sweep, fit));
}

static double compute_residual_variance(const StepwiseSearch *search, SweepFit fit) {
    double df = scope_get_residual_df(search->scope, fit);
    return df > 0 ? fit.rss / df : NAN;
}

static double compute_criterion(const StepwiseSearch *search, SweepFit fit) {
    switch (search->options.criterion) {
    case CRITERION_AIC:
        return compute_fit_likelihood(search, fit).aic;
    case CRITERION_BIC:
        return compute_fit_likelihood(search, fit).bic;
    case CRITERION_ADJ_R2:
        return 1 - compute_residual_variance(search, fit) /
                       compute_residual_variance(search, search->null_fit);
    default:
        return compute_p_value(search, fit);
    }
}

/* Returns the criterion, transformed so that lower is better. */
static double compute_objective(const StepwiseSearch *search, SweepFit fit) {
    /* Adjusted R² itself rounds to 1 long before the fit is perfect. */
    if (search->options.criterion == CRITERION_ADJ_R2)
        return compute_residual_variance(search, fit);
    double value = compute_criterion(search, fit);
    return search->options.criterion == CRITERION_P && fit.rank < search->current_fit.rank ? -value
                                                                                           : value;
}

static bool is_better(const StepwiseSearch *search, SweepFit a, SweepFit b) {
    if (a.rank == b.rank)
        return a.rss < b.rss * (1 - RSS_TIE_TOLERANCE);
    if (a.rss == 0 || b.rss == 0)
        return a.rss == b.rss ? a.rank < b.rank : a.rss == 0;
    double objective_a = compute_objective(search, a);
    double objective_b = compute_objective(search, b);
    if (objective_a < objective_b || objective_b < objective_a)
        return objective_a < objective_b;
    /* With many rows, p-values underflow to 0 together. */
    return compute_fit_likelihood(search, a).aic < compute_fit_likelihood(search, b).aic;
}

static void update_best_move(const StepwiseSearch *search, StepwiseMove *best, StepwiseMove move) {
    if (best->term_index == NO_TERM || is_better(search, move.fit, best->fit))
        *best = move;
}

static StepwiseMove evaluate_move(const StepwiseSearch *search, int term_index) {
    const ModelTerm *term = &search->scope->terms[term_index];
    return (StepwiseMove){term_index, sweep_preview_toggle(search->sweep, term->first_coefficient,
                                                           term->coefficient_count)};
}

/* A term must increase the rank and leave a residual degree of freedom. Ties go to the first. */
static StepwiseMove find_best_addition(const StepwiseSearch *search) {
    StepwiseMove best = NO_MOVE;
    if (search->options.direction == DIRECTION_BACKWARD || search->current_fit.rss == 0 ||
        search->selected_count >= search->scope->max_terms)
        return best;
    for (int t = 0; t < search->scope->term_count; t++) {
        if (search->result.is_selected[t] || search->missing_marginal_count[t] > 0)
            continue;
        StepwiseMove move = evaluate_move(search, t);
        if (move.fit.rank > search->current_fit.rank &&
            scope_get_residual_df(search->scope, move.fit) > 0)
            update_best_move(search, &best, move);
    }
    return best;
}

/* Ties go to the last term. A term that does not contribute to the rank has priority. */
static StepwiseMove find_best_removal(const StepwiseSearch *search) {
    StepwiseMove best = NO_MOVE;
    if (search->options.direction == DIRECTION_FORWARD)
        return best;
    for (int t = search->scope->term_count - 1; t >= 0; t--) {
        if (!search->result.is_selected[t] || search->scope->is_kept[t] ||
            search->dependent_count[t] > 0)
            continue;
        StepwiseMove move = evaluate_move(search, t);
        if (move.fit.rank >= search->current_fit.rank)
            return move;
        update_best_move(search, &best, move);
    }
    return best;
}

static bool is_removal_forced(const StepwiseSearch *search, SweepFit fit) {
    return fit.rank >= search->current_fit.rank || fit.rss == 0 ||
           search->selected_count > search->scope->max_terms ||
           scope_get_residual_df(search->scope, search->current_fit) <= 0;
}

static StepwiseMove choose_move(const StepwiseSearch *search) {
    StepwiseMove removal = find_best_removal(search);
    bool can_remove = removal.term_index != NO_TERM;
    if (can_remove && is_removal_forced(search, removal.fit))
        return removal;
    bool uses_p_values = search->options.criterion == CRITERION_P;
    if (uses_p_values && can_remove &&
        compute_p_value(search, removal.fit) > search->options.p_remove)
        return removal;
    StepwiseMove best = find_best_addition(search);
    if (uses_p_values)
        return best.term_index != NO_TERM &&
                       compute_p_value(search, best.fit) < search->options.p_enter
                   ? best
                   : NO_MOVE;
    if (can_remove)
        update_best_move(search, &best, removal);
    return best.term_index != NO_TERM && is_better(search, best.fit, search->current_fit) ? best
                                                                                          : NO_MOVE;
}

static void append_step(StepwiseSearch *search, StepwiseStep step) {
    StepwiseResult *result = &search->result;
    if (result->step_count == search->step_capacity)
        RESIZE(result->steps, search->step_capacity *= 2);
    result->steps[result->step_count++] = step;
}

static StepwiseStep create_step(const StepwiseSearch *search, StepwiseAction action,
                                const char *term, SweepFit fit) {
    double norm = sweep_get_residual_norm(search->sweep, fit);
    double value = compute_criterion(search, fit);
    return (StepwiseStep){action, term, norm * norm, value,
                          search->options.criterion == CRITERION_P ? value
                                                                   : compute_p_value(search, fit)};
}

static void toggle_term(StepwiseSearch *search, int term_index) {
    const Scope *scope = search->scope;
    int change = search->result.is_selected[term_index] ? -1 : 1;
    search->result.is_selected[term_index] = change > 0;
    search->selected_count += change;
    for (int t = 0; t < scope->term_count && scope->design->terms != nullptr; t++) {
        search->missing_marginal_count[t] -=
            change * model_term_contains(scope->terms[t], scope->terms[term_index]);
        search->dependent_count[t] +=
            change * model_term_contains(scope->terms[term_index], scope->terms[t]);
    }
    ModelTerm term = scope->terms[term_index];
    sweep_toggle_columns(search->sweep, term.first_coefficient, term.coefficient_count);
    search->current_fit = sweep_get_fit(search->sweep);
}

/* Marks the subset that toggling `term_index` gives as visited. Returns false if it already was. */
static bool mark_visited(StepwiseSearch *search, int term_index) {
    bool *chosen = search->result.is_selected;
    int visited_count = search->visited->count;
    chosen[term_index] = !chosen[term_index];
    int entry_index = dictionary_intern(search->visited, chosen, (size_t)search->scope->term_count);
    chosen[term_index] = !chosen[term_index];
    return entry_index == visited_count;
}

static void initialize_search(StepwiseSearch *search) {
    const Scope *scope = search->scope;
    search->sweep = scope_create_sweep(scope);
    search->current_fit = search->null_fit = sweep_get_fit(search->sweep);
    search->visited = dictionary_create(search->sweep);
    search->missing_marginal_count = NEW(int, scope->term_count);
    search->dependent_count = NEW(int, scope->term_count);
    for (int t = 0; t < scope->term_count && scope->design->terms != nullptr; t++)
        for (int inner = 0; inner < t; inner++)
            search->missing_marginal_count[t] +=
                model_term_contains(scope->terms[t], scope->terms[inner]);
    for (int t = 0; t < scope->term_count; t++)
        if (scope->is_kept[t] || search->options.direction == DIRECTION_BACKWARD)
            toggle_term(search, t);
    append_step(search, create_step(search, ACTION_START, nullptr, search->current_fit));
}

StepwiseResult stepwise_select(const Scope *scope, StepwiseOptions options) {
    check_options(options);
    StepwiseSearch search = {
        .scope = scope, .options = options, .step_capacity = scope->term_count + 1};
    search.result.is_selected = NEW(bool, scope->term_count);
    search.result.steps = NEW(StepwiseStep, search.step_capacity);
    if (!status_has_estimates(scope->status)) {
        append_step(&search, (StepwiseStep){ACTION_START, nullptr, NAN, NAN, NAN});
        return search.result;
    }

    initialize_search(&search);
    for (;;) {
        StepwiseMove move = choose_move(&search);
        if (move.term_index == NO_TERM || !mark_visited(&search, move.term_index))
            return search.result;
        StepwiseAction action =
            search.result.is_selected[move.term_index] ? ACTION_REMOVE : ACTION_ADD;
        append_step(&search,
                    create_step(&search, action, scope->terms[move.term_index].name, move.fit));
        toggle_term(&search, move.term_index);
    }
}
