#include "native/sample_fits.h"

#include "formula/fit/fit_group.h"
#include "native/random_bits.h"
#include "native/samples.h"

static const char *clusters[] = {"g", "k^flag", "at"};

#define CLASSICAL .covariance_type = COVARIANCE_CLASSICAL
#define CLUSTERED(type, count)                                                                     \
    .covariance_type = (type), .cluster_count = (count), .clusters = clusters
#define SERIAL(type) .covariance_type = (type), .time = "t", .lag_count = DEFAULT_LAGS

const SampleFit SAMPLE_FITS[] = {
    {"y ~ a + b", {CLASSICAL, .weights = "b"}},
    {"y ~ a + g", {.covariance_type = COVARIANCE_HC3}},
    {"y ~ a | g", {.covariance_type = COVARIANCE_HC2, .weights = "b"}},
    {"y ~ poly(a, 2) + offset(b) | g + at", {CLUSTERED(COVARIANCE_CLUSTERED, 3)}},
    {"y ~ a + flag | g^flag + factor(k) + at", {CLASSICAL}},
    {"y ~ i(k, a, ref = 0) | g:flag", {CLUSTERED(COVARIANCE_JACKKNIFE, 1)}},
    {"y ~ 1 | t", {CLASSICAL}},
    {"y ~ b | a ~ g + k", {.covariance_type = COVARIANCE_HC1}},
    {"y ~ flag | 0 | a + b ~ poly(t, 2) + g", {CLASSICAL}},
    {"y ~ 1 | g + flag | a ~ b + k", {SERIAL(COVARIANCE_DRISCOLL_KRAAY)}},
    {"y ~ cut(a, c(1.5, 2, 3)) | g", {SERIAL(COVARIANCE_NEWEY_WEST), .unit = "g"}},
    {"scale(y) ~ ns(a, df = 3) + bs(t, 4) + scale(b)", {CLASSICAL}},
    {"y ~ ns(b, knots = 2) + hour(at) | flag", {CLASSICAL}},
    {"flag ~ a + g", {CLASSICAL, .method = METHOD_LOGIT}},
    {"flag ~ a + I(flag & k > 1)", {CLASSICAL, .method = METHOD_LOGIT}},
    {"I(y > 2) ~ a | g", {CLUSTERED(COVARIANCE_CLUSTERED, 1), .method = METHOD_PROBIT}},
    {"floor(y) ~ a + offset(log(b))",
     {CLASSICAL, .method = METHOD_POISSON, .weights = "k", .has_frequency_weights = true}},
    {"I(flag * y) ~ a | g + at", {.covariance_type = COVARIANCE_HC0, .method = METHOD_POISSON}},
    {},
};

FitOptions draw_fit_options(uint32_t random_bits) {
    static const Method METHODS[] = {METHOD_OLS,   METHOD_OLS,    METHOD_OLS,
                                     METHOD_LOGIT, METHOD_PROBIT, METHOD_POISSON};
    FitOptions options = SAMPLE_FITS[draw_index(&random_bits, COUNT_OF(SAMPLE_FITS) - 1)].options;
    options.method = METHODS[draw_index(&random_bits, COUNT_OF(METHODS))];
    options.keeps_singletons = draw_index(&random_bits, 4) == 0;
    options.max_iterations = draw_index(&random_bits, 8) == 0;
    return options;
}

Model *fit_sample_rows(SampleFit fit, int row_count) {
    FitPlan *plan = fit_plan_create(fit.formula, fit.options, create_sample_columns(), false);
    if (plan->formula->dense_column_count > MAX_FITTED_COLUMNS ||
        plan->formula->term_count > MAX_FITTED_COLUMNS)
        return nullptr;
    const Stats *stats = compute_sample_stats(plan->formula, 0, false);
    if (stats->column_count > MAX_FITTED_COLUMNS)
        return nullptr;
    if (!plan->keeps_rows)
        return fit_group_statistics(plan, stats);
    RowStore *store = row_store_create(plan, plan->number_count, plan->key_count);
    for (int i = 0; i < row_count; i++) {
        RowBatch batch = read_sample_row(plan->encoder, i);
        if (plan->weight_input == NO_INDEX ||
            row_batch_get_numbers(&batch, 0)[plan->weight_input] > 0)
            row_stores_append(&store, plan, &batch, 1);
    }
    return fit_stored_group(&(StoredGroup){plan, store,
                                           NEW(LevelFormat, plan->encoder->inputs.count),
                                           NEW(uint32_t *, plan->key_count)});
}
