#include "native/uses.h"

#include <limits.h>
#include <string.h>

#include "core/covariance/clustered.h"
#include "core/diagnostics/correlation.h"
#include "core/estimators/constrained/constrained.h"
#include "core/estimators/ols/ols.h"
#include "core/estimators/penalized/path.h"
#include "core/estimators/selection/best_subsets.h"
#include "core/estimators/selection/stepwise.h"
#include "core/stats/column_names.h"
#include "formula/fit/instruments.h"
#include "formula/levels/layout.h"
#include "formula/levels/linear_expression.h"
#include "formula/statistics/folds.h"
#include "formula/statistics/merge.h"
#include "formula/statistics/stats_builder.h"
#include "formula/statistics/subset.h"
#include "native/arena.h"
#include "native/random_bits.h"
#include "native/samples.h"

Bytes stats_round_trip(const Stats *stats) {
    Bytes out = {};
    Bytes rewritten = {};
    RUN_EXPECTING_SUCCESS(
        stats_write(stats, &out);
        stats_write(stored_stats_read(byte_reader_create(out.data, out.size)), &rewritten));
    expect(out.size == rewritten.size && memcmp(out.data, rewritten.data, out.size) == 0,
           "expected identical bytes after writing and reading statistics");
    return out;
}

static const char *draw_name(uint32_t *random_bits, const Design *design) {
    return design->term_count > 0 && draw_index(random_bits, 2) != 0
               ? design_get_term(design, draw_index(random_bits, design->term_count)).name
               : design_get_name(design, draw_index(random_bits, design->coefficient_count + 1));
}

static Scope draw_scope(uint32_t *random_bits, const Design *design, int max_terms) {
    int keep_count = draw_index(random_bits, 4) == 1;
    const char *keep = draw_name(random_bits, design);
    return scope_create(design, (ScopeOptions){&keep, keep_count, max_terms});
}

static Model *fit_stepwise(const Design *design, uint32_t random_bits) {
    StepwiseOptions options = {.p_enter = 0.3, .p_remove = 0.4};
    options.direction = (StepwiseDirection)draw_index(&random_bits, DIRECTION_MIXED + 1);
    options.criterion = (SelectionCriterion)draw_index(&random_bits, CRITERION_P + 1);
    Scope scope = draw_scope(&random_bits, design, INT_MAX);
    return scope_fit(&scope, stepwise_select(&scope, options).is_selected, METHOD_STEPWISE);
}

static Model *fit_best_subset(const Design *design, uint32_t random_bits) {
    Scope scope = draw_scope(&random_bits, design, design->term_count > 10 ? 2 : INT_MAX);
    SubsetList subsets = find_best_subsets(&scope);
    expect(subsets.count > 0, "expected at least one best subset");
    return scope_fit(&scope, subsets.items[draw_index(&random_bits, subsets.count)].is_selected,
                     METHOD_BEST_SUBSET);
}

static DoubleArray create_predictor_array(const Design *design, double first, double others) {
    double *values = NEW(double, design->coefficient_count);
    for (int i = 0; i < design->coefficient_count; i++)
        values[i] = i == 0 ? first : others;
    return (DoubleArray){design->coefficient_count - 1, values};
}

static Penalty *draw_penalty(uint32_t *random_bits, const Design *design) {
    Penalty *penalty = NEW(Penalty, 1);
    penalty->l1_ratio = 1 - draw_index(random_bits, 3) / 2.0;
    penalty->standardize = draw_index(random_bits, 2) == 0;
    if (draw_index(random_bits, 3) == 1) {
        penalty->lower = create_predictor_array(design, -INFINITY, 0);
        penalty->upper = create_predictor_array(design, 0.1, 1);
    }
    if (draw_index(random_bits, 3) == 1)
        penalty->factor = create_predictor_array(design, 0, 2);
    check_penalty(penalty, design);
    return penalty;
}

static Model *fit_penalized(const Design *design, uint32_t random_bits) {
    RegularizationPath *path = path_create(design, draw_penalty(&random_bits, design));
    DoubleArray lambdas = path_compute_grid(path, 3);
    for (int i = 0; i < lambdas.count; i++) {
        Model *model = path_fit(path, lambdas.values[i]);
        check_model_round_trip(model);
        if (model_has_estimates(model))
            model_count_active_terms(model);
    }
    return path_fit(path, draw_index(&random_bits, 2) == 0 ? 0.01 : 0);
}

static Model *fit_clustered(const Design *design) {
    constexpr int CLUSTER_COUNT = 2;
    Model *model = ols_fit(design, nullptr);
    ClusterScores *scores = cluster_scores_create(model, CLUSTER_COUNT);
    if (scores != nullptr) {
        for (int i = 0; i < CLUSTER_COUNT; i++)
            cluster_scores_add(scores, &design->gram, nullptr);
        cluster_scores_finish(scores);
    }
    return model;
}

static Model *fit_constrained(const Design *design, uint32_t random_bits) {
    const char *equation =
        format_string("%s + 2 * %s = 1", quote_text(draw_name(&random_bits, design), '"'),
                      quote_text(draw_name(&random_bits, design), '"'));
    int equation_count = draw_index(&random_bits, 4) != 1;
    return fit_with_equations(design, &equation, equation_count, draw_index(&random_bits, 2) != 0);
}

Model *fit_with_equations(const Design *design, const char *const *equations, int equation_count,
                          bool has_bounds) {
    design = get_design_for_method(design, METHOD_CONSTRAINED);
    Penalty bounds = {};
    if (has_bounds) {
        bounds.lower = create_predictor_array(design, -INFINITY, 0);
        bounds.upper = create_predictor_array(design, 0.1, 1);
    }
    check_penalty(&bounds, design);
    Echelon equalities = equalities_create(design);
    if (status_has_estimates(design_get_status(design))) {
        LinearParser *parser = linear_parser_create(design);
        for (int i = 0; i < equation_count; i++)
            equalities_add(&equalities, design, linear_parser_parse_equation(parser, equations[i]),
                           equations[i]);
    }
    return constrained_fit(design, &equalities, &bounds);
}

static Model *fit_instrumented(const Design *design, uint32_t random_bits) {
    const char *endogenous = design_get_name(design, design->coefficient_count > 1);
    const char *instruments[] = {design_get_name(design, design->coefficient_count - 1),
                                 draw_name(&random_bits, design)};
    return fit_instrumented_stats(design->stats, (TermNames){1, &endogenous},
                                  (TermNames){1 + draw_index(&random_bits, 2), instruments},
                                  draw_index(&random_bits, 3) != 1);
}

Model *fit_with_method(FuzzFitMethod kind, const Stats *stats, uint32_t random_bits) {
    const Design *design = design_create_from_stats(stats, draw_index(&random_bits, 3) != 1);
    switch (kind) {
    case FUZZ_FIT_STEPWISE:
        return fit_stepwise(design, random_bits);
    case FUZZ_FIT_BEST_SUBSETS:
        return fit_best_subset(design, random_bits);
    case FUZZ_FIT_PENALIZED:
        return fit_penalized(design, random_bits);
    case FUZZ_FIT_CLUSTERED:
        return fit_clustered(design);
    case FUZZ_FIT_CONSTRAINED:
        return fit_constrained(design, random_bits);
    case FUZZ_FIT_INSTRUMENTED:
        return fit_instrumented(design, random_bits);
    default:
        return ols_fit(design, nullptr);
    }
}

/* Returns statistics that can be merged with `stats`. For a formula, their levels differ. */
static const Stats *create_merge_operand(const Stats *stats) {
    StatsDescriptor descriptor = stats_get_descriptor(stats);
    if (!descriptor_has_formula(descriptor))
        return stats;
    Formula *formula = level_dictionary_read(descriptor)->formula;
    const Stats *volatile operand = stats;
    RUN_IGNORING_ERRORS(operand = compute_sample_stats(formula, SAMPLE_ROWS - 2, false));
    return operand;
}

static void run_cross_validation(const Stats *stats, uint32_t random_bits) {
    const Stats *fold_stats[] = {stats, nullptr, create_merge_operand(stats), stats};
    const int64_t fold_order[] = {2, 0, 1, 3};
    Folds *folds = folds_create(fold_stats, draw_index(&random_bits, 2) == 0 ? nullptr : fold_order,
                                COUNT_OF(fold_stats), true);
    const Design *design = folds_get_design(folds);
    const Penalty *penalty = draw_penalty(&random_bits, design);
    CrossValidation validation =
        cross_validation_create(penalty, path_compute_grid(path_create(design, penalty), 2));
    for (TrainTestSplit split; folds_next(folds, &split);)
        cross_validation_add_split(&validation, &split);
    cross_validation_choose(&validation);
    for (int i = 0; i < validation.lambdas.count; i++)
        cross_validation_get_error(&validation, i);
}

static void check_correlations(const Design *design) {
    Correlations correlations = correlations_create(design);
    for (int a = 1; a <= design->coefficient_count; a++)
        for (int b = 1; b <= a; b++)
            expect(!(fabs(correlations_compute(&correlations, a, b)) > 1),
                   "expected a correlation between -1 and 1");
}

static Stats *merge_with_builder(const Stats *stats) {
    StatsBuilder *builder =
        stats_builder_create(stats_create((StatsDescriptor){.flags = stats->flags}));
    stats_builder_merge(builder, create_merge_operand(stats), UPDATE_ADD);
    stats_builder_merge(builder, stats, UPDATE_ADD);
    return stats_builder_get_stats(builder);
}

static Stats *draw_subset(const Stats *stats, uint32_t random_bits) {
    const Design *design = design_create_from_stats(stats, true);
    int term_count = draw_index(&random_bits, 3);
    const char *response =
        draw_index(&random_bits, 3) == 0 ? draw_name(&random_bits, design) : nullptr;
    const char *terms[2];
    for (int i = 0; i < term_count; i++)
        terms[i] = draw_name(&random_bits, design);
    return stats_subset(stats, term_count > 0 ? terms : nullptr, term_count, response);
}

static Stats *rename_predictors(const Stats *stats) {
    int count = descriptor_get_predictor_count(stats_get_descriptor(stats));
    const char **names = NEW(const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = format_numbered_name('v', i + 1);
    return stats_rename_predictors(stats, names, count);
}

static const Stats *derive_stats(const Stats *stats, uint32_t random_bits) {
    switch (draw_index(&random_bits, 6)) {
    case 0:
        return stats_merge(stats_copy(stats), create_merge_operand(stats), UPDATE_ADD);
    case 1:
        return stats_merge(stats_copy(stats), create_merge_operand(stats), UPDATE_SUBTRACT);
    case 2:
        return merge_with_builder(stats);
    case 3:
        return stats_within(stats);
    case 4:
        return rename_predictors(stats);
    default:
        return draw_subset(stats, random_bits);
    }
}

static void use_derived_stats(const Stats *stats, uint32_t random_bits) {
    const Stats *result = derive_stats(stats, random_bits);
    stats_round_trip(result);
    check_model_round_trip(ols_fit(design_create_from_stats(result, true), nullptr));
}

static void use_design(const Design *design, uint32_t random_bits) {
    const Stats *stats = design->stats;
    if (design->coefficient_count > MAX_FITTED_COLUMNS)
        return;
    check_correlations(design);
    for (int kind = 0; kind < FUZZ_FIT_METHOD_COUNT; kind++) {
        if ((int)(random_bits % FUZZ_FIT_METHOD_COUNT) == kind)
            RUN_IGNORING_ERRORS(use_model(
                fit_with_method((FuzzFitMethod)kind, stats, random_bits / FUZZ_FIT_METHOD_COUNT)));
        else
            RUN_IGNORING_ERRORS(check_model_round_trip(
                fit_with_method((FuzzFitMethod)kind, stats, random_bits / FUZZ_FIT_METHOD_COUNT)));
    }
    RUN_IGNORING_ERRORS(use_derived_stats(stats, random_bits >> 3));
    RUN_IGNORING_ERRORS(use_derived_stats(stats, random_bits >> 11));
    if (random_bits >> 30 == 0)
        run_cross_validation(stats, random_bits);
}

void use_stats(const Stats *stats, uint32_t random_bits) {
    if (stats->column_count > MAX_FITTED_COLUMNS)
        return;
    if (stats->response_count > 1)
        RUN_IGNORING_ERRORS(
            check_model_round_trip(ols_fit_each_response(stats)[stats->response_count - 1]);
            use_derived_stats(stats, random_bits));
    RUN_IGNORING_ERRORS(use_design(design_create_from_stats(stats, true), random_bits));
}
