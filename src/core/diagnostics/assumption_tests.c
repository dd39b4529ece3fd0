#include "core/diagnostics/assumption_tests.h"

#include "core/base/host.h"
#include "core/diagnostics/influence.h"
#include "core/diagnostics/moments.h"
#include "core/estimators/ols/ols.h"
#include "core/model/distributions.h"
#include "core/model/norms.h"
#include "core/stats/outer_products.h"

constexpr int RESET_POWER_COUNT = 2;
constexpr TestResult UNDEFINED_RESULT = {NAN, NAN};

typedef struct ResidualSummary {
    Moments residuals;
    double outlier_count;
    double high_leverage_count;
} ResidualSummary;

/* The columns of the auxiliary regressions, after the constant. */
enum {
    RESIDUAL_COLUMN = 1,
    SQUARED_RESIDUAL_COLUMN,
    FIRST_POWER_COLUMN, /* of the fitted value */
    FIRST_MAPPED_COLUMN = FIRST_POWER_COLUMN + RESET_POWER_COUNT,
};

/* Where a column of the statistics goes in the auxiliary regressions. */
typedef struct ColumnMapping {
    int column; /* NO_COLUMN if it is not summed */
    bool is_estimated;
    double scale; /* a power of two that keeps its square in range with or without the weights */
} ColumnMapping;

/*
 * RESET regresses the residual on the predictors and powers of the fitted value. Breusch-Pagan
 * regresses the squared residual on the predictors. Both read sums of the same sparse rows.
 */
struct AssumptionTests {
    OuterProductAccumulator weighted;
    OuterProductAccumulator unweighted; /* only with precision weights, for Breusch-Pagan */
    ResidualSummary summary;
    bool has_intercept;
    double fitted_scale; /* scales the centered fitted value to about 1 */
    bool omits_columns;  /* those without estimates */
    int mapping_count;
    ColumnMapping *mapping; /* by column of the statistics */
    /* Scratch space for a row: */
    DdArray entries;
    int *columns;
};

/* Fills the mapping of `tests` for `model`, and returns the number of auxiliary columns. */
static int map_columns(const AssumptionTests *tests, const Model *model) {
    const Design *design = model->design;
    for (int j = 1; j < design->coefficient_count; j++)
        if (model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            tests->mapping[design->columns[j]].is_estimated = true;
    double constant_scale = ldl_compute_scale(design_get_weight_sum(design).hi);
    int column_count = FIRST_MAPPED_COLUMN;
    for (int j = FIRST_PREDICTOR_COLUMN; j < tests->mapping_count; j++) {
        ColumnMapping *mapping = &tests->mapping[j];
        double scale = ldl_compute_scale(gram_get_raw_square(&design->gram, j)) / constant_scale;
        mapping->scale = is_moderate_scale(scale) ? 1 : scale;
        mapping->column =
            mapping->is_estimated || !tests->omits_columns ? column_count++ : NO_COLUMN;
    }
    return column_count;
}

static void *create_state(Model *model, const InfluenceContext *context, int) {
    const Design *design = model->design;
    double explained = model_get_norms(model).explained;
    AssumptionTests *tests = NEW(AssumptionTests, 1);
    *tests = (AssumptionTests){
        .has_intercept = design->has_intercept,
        .fitted_scale = explained > 0 ? sqrt(design_get_weight_sum(design).hi) / explained : 0,
        .omits_columns = model_uses_few_columns(model),
        .mapping_count = design->gram.column_count,
        .mapping = NEW(ColumnMapping, design->gram.column_count)};
    int column_count = map_columns(tests, model);
    tests->entries = dd_array_create((size_t)column_count);
    tests->columns = NEW(int, column_count);
    tests->weighted = outer_products_create(column_count);
    if (design_has_flag(design, STATS_WEIGHTED) && !context->has_frequency_weights)
        tests->unweighted = outer_products_create(column_count);
    tests->entries.hi[CONSTANT_COLUMN] = 1;
    return tests;
}

/*
 * Copies the entries of `row` from `start` to `end` - 1 that are summed to the scratch row of
 * `tests`, from index `count`, scaled if `is_scaled`. Returns the new number of its entries.
 */
static inline int append_entries(const AssumptionTests *tests, const Row *row, int start, int end,
                                 bool is_scaled, int count) {
    for (int i = start; i < end; i++) {
        ColumnMapping mapping = tests->mapping[row_get_column(row, i)];
        if (mapping.column == NO_COLUMN)
            continue;
        tests->columns[count] = mapping.column;
        dd_array_set(tests->entries, (size_t)count++,
                     dd_scale(row_get_entry(row, i), is_scaled ? mapping.scale : 1));
    }
    return count;
}

static void add_to_regressions(AssumptionTests *tests, const InfluenceContext *context,
                               const Observation *observation) {
    const Row *row = observation->row;
    double *values = tests->entries.hi;
    double fit = observation->centered_fitted * tests->fitted_scale;
    values[RESIDUAL_COLUMN] = observation->residual / context->sigma;
    values[SQUARED_RESIDUAL_COLUMN] = observation->pearson * observation->pearson;
    values[FIRST_POWER_COLUMN] = fit * fit;
    values[FIRST_POWER_COLUMN + 1] = fit * fit * fit;
    int dense_end = append_entries(tests, row, FIRST_PREDICTOR_COLUMN, row->dense_count, true,
                                   FIRST_MAPPED_COLUMN);
    int first_value = row->dense_count + row->indicator_count;
    int indicator_end = append_entries(tests, row, row->dense_count, first_value, false, dense_end);
    Row auxiliary = {.entry_count = append_entries(tests, row, first_value, row->entry_count, true,
                                                   indicator_end),
                     .dense_count = dense_end,
                     /* The accumulator is fast only if this is the same in every row. */
                     .indicator_count = tests->omits_columns ? 0 : row->indicator_count,
                     .values = values,
                     .low = row->low != nullptr ? tests->entries.lo : nullptr,
                     .columns = tests->columns,
                     .weight = observation->weight};
    outer_products_add_row(&tests->weighted, &auxiliary);
    if (tests->unweighted.accumulator == nullptr)
        return;
    auxiliary.weight = 1;
    values[RESIDUAL_COLUMN] = 0; /* unused, and its square may overflow without the weight */
    outer_products_add_row(&tests->unweighted, &auxiliary);
}

/* Returns the moments of the Pearson residuals of `count` `observations`, in two passes. */
static Moments compute_moments(const Observation *observations, int count) {
    /* Relative to the first value, so that equal values have no deviation. */
    double first = observations->pearson;
    if (count == 1)
        return (Moments){.count = observations->frequency, .mean = first};
    Moments moments = {};
    for (int r = 0; r < count; r++) {
        moments.count += observations[r].frequency;
        moments.mean += observations[r].frequency * (observations[r].pearson - first);
    }
    moments.mean = first + moments.mean / moments.count;
    for (int r = 0; r < count; r++) {
        double deviation = observations[r].pearson - moments.mean;
        double square = observations[r].frequency * deviation * deviation;
        moments.m2 += square;
        moments.m3 += square * deviation;
        moments.m4 += square * deviation * deviation;
    }
    return moments;
}

static void add_observations(void *state, const InfluenceContext *context,
                             const Observation *observations, int count) {
    constexpr double OUTLIER_THRESHOLD = 3;
    /* In a balanced design, the leverage can equal the threshold exactly. */
    constexpr double ROUNDING_TOLERANCE = 1e-12;
    AssumptionTests *tests = state;
    ResidualSummary *summary = &tests->summary;
    double high_leverage =
        2 * context->rank / context->observation_count * (1 + ROUNDING_TOLERANCE);
    for (int r = 0; r < count; r++)
        if (observations[r].leverage > high_leverage)
            summary->high_leverage_count += observations[r].frequency;
    if (context->is_perfect_fit)
        return;
    for (int r = 0; r < count; r++) {
        if (is_student_residual_above(context, &observations[r], OUTLIER_THRESHOLD))
            summary->outlier_count += observations[r].frequency;
        add_to_regressions(tests, context, &observations[r]);
    }
    Moments moments = compute_moments(observations, count);
    moments_merge(&summary->residuals, &moments);
}

constexpr size_t SUMMARY_WORD_COUNT = sizeof(ResidualSummary) / sizeof(double);

static void serialize_state(const void *state, Bytes *out) {
    const AssumptionTests *tests = state;
    outer_products_serialize(&tests->weighted, out);
    if (tests->unweighted.accumulator != nullptr)
        outer_products_serialize(&tests->unweighted, out);
    bytes_put_words(out, &tests->summary, SUMMARY_WORD_COUNT);
}

static void merge_serialized_state(void *state, ByteReader *in) {
    AssumptionTests *tests = state;
    outer_products_merge_serialized(&tests->weighted, in);
    if (tests->unweighted.accumulator != nullptr)
        outer_products_merge_serialized(&tests->unweighted, in);
    ResidualSummary source;
    byte_reader_read_words(in, &source, SUMMARY_WORD_COUNT);
    moments_merge(&tests->summary.residuals, &source.residuals);
    tests->summary.outlier_count += source.outlier_count;
    tests->summary.high_leverage_count += source.high_leverage_count;
}

const Reducer assumption_tests_reducer = {create_state, add_observations, serialize_state,
                                          merge_serialized_state, nullptr};

/*
 * Regresses `response_column` of `products`, which belongs to `tests`, on the estimated columns and
 * then `power_count` powers.
 */
static Model *fit_auxiliary_regression(const AssumptionTests *tests,
                                       const OuterProductAccumulator *products, int response_column,
                                       int power_count, bool intercept) {
    int *columns = NEW(int, products->column_count);
    int column_count = FIRST_PREDICTOR_COLUMN;
    columns[RESPONSE_COLUMN] = response_column;
    for (int j = FIRST_PREDICTOR_COLUMN; j < tests->mapping_count; j++)
        if (tests->mapping[j].is_estimated)
            columns[column_count++] = tests->mapping[j].column;
    for (int j = 0; j < power_count; j++)
        columns[column_count++] = FIRST_POWER_COLUMN + j;
    Stats *stats =
        stats_create((StatsDescriptor){.response_count = 1, .column_count = column_count});
    GramView gram = stats_get_gram(stats);
    gram_gather(&gram, outer_products_get_gram(products), columns);
    return ols_fit(design_create_from_arrays(stats, intercept), nullptr);
}

/* Ramsey (1969): the F test of the powers. The residual is orthogonal to the predictors. */
static TestResult compute_reset_test(const AssumptionTests *tests,
                                     const InfluenceContext *context) {
    Model *fit = fit_auxiliary_regression(tests, &tests->weighted, RESIDUAL_COLUMN,
                                          RESET_POWER_COUNT, tests->has_intercept);
    double power_count = 0;
    for (int j = 1; j <= RESET_POWER_COUNT; j++)
        power_count +=
            fit->coefficient_status[fit->design->coefficient_count - j] == COEFFICIENT_ESTIMATED;
    double df = context->residual_df - power_count;
    if (power_count == 0 || df <= 0)
        return UNDEFINED_RESULT;
    FitNorms norms = model_get_norms(fit);
    double f = squared(norms.explained / norms.residual) * df / power_count;
    return (TestResult){f, compute_f_p_value(f, power_count, df)};
}

/* Koenker's (1981) studentized form: n·R². */
static TestResult compute_breusch_pagan_test(const AssumptionTests *tests,
                                             const InfluenceContext *context) {
    Model *fit = fit_auxiliary_regression(
        tests, tests->unweighted.accumulator != nullptr ? &tests->unweighted : &tests->weighted,
        SQUARED_RESIDUAL_COLUMN, 0, true);
    int df = model_get_rank(fit) - 1;
    if (df <= 0)
        return UNDEFINED_RESULT;
    FitNorms norms = model_get_norms(fit);
    double statistic = context->observation_count * squared(norms.explained / norms.total);
    return (TestResult){statistic, compute_chi_squared_p_value(statistic, df)};
}

/* Jarque and Bera (1980): n·(S²/6 + (K - 3)²/24), from the skewness and the kurtosis. */
static TestResult compute_jarque_bera_test(const Moments *moments) {
    double variance = moments->m2 / moments->count;
    if (!(sqrt(variance) > COLLINEAR_TOLERANCE * fabs(moments->mean)))
        return UNDEFINED_RESULT;
    double skewness = moments->m3 / moments->count / (variance * sqrt(variance));
    double kurtosis = moments->m4 / moments->count / squared(variance);
    double statistic = moments->count * (squared(skewness) / 6 + squared(kurtosis - 3) / 24);
    return (TestResult){statistic, compute_chi_squared_p_value(statistic, 2)};
}

/* A perfect fit adds no rows to the sums, so its three tests are undefined. */
AssumptionReport assumption_tests_compute_report(const AssumptionTests *tests,
                                                 const InfluenceContext *context) {
    return (AssumptionReport){.reset = compute_reset_test(tests, context),
                              .breusch_pagan = compute_breusch_pagan_test(tests, context),
                              .jarque_bera = compute_jarque_bera_test(&tests->summary.residuals),
                              .outlier_count = tests->summary.outlier_count,
                              .high_leverage_count = tests->summary.high_leverage_count};
}
