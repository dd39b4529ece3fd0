#include "core/diagnostics/sample_check.h"

#include <float.h>

#include "core/base/host.h"

SampleCheck *sample_check_create(Model *model) {
    const LdlFactorization *ldl = model_get_ldl(model);
    SampleCheck *check = NEW(SampleCheck, 1);
    check->scale = ldl->rows[ldl->predictor_count + model->response_index].scale;
    return check;
}

void sample_check_add(SampleCheck *restrict check, const Observation *observations, int count) {
    check->sums[SAMPLE_ROW_COUNT] += count;
    for (const Observation *observation = observations; observation < observations + count;
         observation++) {
        double residual = observation->residual * check->scale;
        double weighted_residual = observation->weight * residual;
        double projection = observation->projection;
        check->sums[SAMPLE_WEIGHT] += observation->weight;
        check->sums[SAMPLE_SQUARED_PROJECTION] += observation->weight * projection * projection;
        check->sums[SAMPLE_RSS] += weighted_residual * residual;
        check->sums[SAMPLE_SCORE] += weighted_residual * projection;
    }
}

void sample_check_serialize(const SampleCheck *check, Bytes *out) {
    bytes_put_words(out, check->sums, SAMPLE_SUM_COUNT);
}

void sample_check_merge_serialized(SampleCheck *check, ByteReader *in) {
    double sums[SAMPLE_SUM_COUNT];
    byte_reader_read_words(in, sums, SAMPLE_SUM_COUNT);
    for (SampleSum sum = 0; sum < SAMPLE_SUM_COUNT; sum++)
        check->sums[sum] += sums[sum];
}

/* Returns false if an argument is NaN. */
static bool is_within_tolerance(double value, double expected, double tolerance) {
    return fabs(value - expected) <= tolerance;
}

/* A perfect fit stores 0 for its RSS, and for coefficients that were only rounding error. */
static bool residuals_match_model(const SampleCheck *check, Model *model,
                                  double relative_tolerance) {
    const LdlFactorization *ldl = model_get_ldl(model);
    int response_row = ldl->predictor_count + model->response_index;
    double rss = ldl_get_entry(ldl, response_row, response_row).hi;
    ErrorBound bound = ldl_get_error_bound(ldl, response_row, ldl->predictor_count);
    double error = (4 + ldl->rank / 8.0) * (COLLINEAR_TOLERANCE * bound.norm + bound.merging);
    double score_tolerance =
        relative_tolerance * sqrt(rss) + 4 * error * sqrt(model_get_leverage_error(model));
    return is_within_tolerance(check->sums[SAMPLE_RSS], rss,
                               relative_tolerance * rss + error * error) &&
           (rss == 0 || is_within_tolerance(check->sums[SAMPLE_SCORE], 0, score_tolerance));
}

/* Returns a description of how the rows differ from the fitted rows, or nullptr if they match. */
static const char *find_difference(const SampleCheck *check, Model *model) {
    const Design *design = model->design;
    const double *sums = check->sums;
    double fitted_row_count = (double)design->stats->counts.rows;
    if (sums[SAMPLE_UNSEEN_LEVEL_COUNT] > 0)
        return "A row has a level that the model has not seen.";
    if (sums[SAMPLE_ROW_COUNT] != fitted_row_count)
        return format_string("Usable rows: %.0f in the fit, %.0f now.", fitted_row_count,
                             sums[SAMPLE_ROW_COUNT]);

    /* The sums are plain doubles, so their rounding error grows with the row count. */
    double relative_tolerance = 1e-9 + fitted_row_count * DBL_EPSILON;
    double weight = design_get_weight_sum(design).hi;
    if (!is_within_tolerance(sums[SAMPLE_WEIGHT], weight,
                             relative_tolerance * weight +
                                 design->gram.merge_error_bound[CONSTANT_COLUMN]))
        return format_string("Sum of the weights: %s in the fit, %s now.", format_number(weight),
                             format_number(sums[SAMPLE_WEIGHT]));
    /* A response that is not finite makes the projection NaN too. */
    int rank = model_get_ldl(model)->rank;
    if (!isnan(sums[SAMPLE_RSS]) &&
        !is_within_tolerance(sums[SAMPLE_SQUARED_PROJECTION], rank > 0,
                             relative_tolerance + 16 * model_get_leverage_error(model) * rank))
        return "The number of rows is right, but their predictors or weights differ.";
    if (!residuals_match_model(check, model, relative_tolerance))
        return "The number of rows is right, but their residuals are not those of the fit.";
    return nullptr;
}

void sample_check_verify(const SampleCheck *check, Model *model, const char *function_name) {
    const char *difference = find_difference(check, model);
    if (difference != nullptr)
        RAISE_ERROR(ERROR_MISMATCH,
                    .message = format_string("%s needs the rows that the model was fitted to",
                                             function_name),
                    .detail = difference,
                    .hint = "Use the fit's filter, grouping, columns and weight.");
}
