#include "core/estimators/glm/responses.h"

#include "core/base/host.h"
#include "core/estimators/glm/family.h"

/* Returns the levels whose `sign_sets`, a bit for each separation sign, have only -1 or only 1. */
static bool *find_separated_levels(const uint8_t *sign_sets, size_t level_count) {
    bool *is_separated = nullptr;
    for (size_t level = 0; level < level_count; level++) {
        if (sign_sets[level] != 1 << 0 && sign_sets[level] != 1 << 2)
            continue;
        if (is_separated == nullptr)
            is_separated = NEW(bool, level_count);
        is_separated[level] = true;
    }
    return is_separated;
}

/* Memoizes the saturated likelihoods of small counts, since lgamma is slow. */
static double get_saturated_likelihood(const GlmRows *rows, double y, double weight,
                                       double *by_count, int count_limit) {
    if (rows->link != LINK_LOG && (rows->encoded.encoding->flags & STATS_FREQUENCY) == 0)
        return compute_saturated_likelihood(rows->link, y, weight);
    if (!(y > 0 && y < count_limit && y == (int)y))
        return weight * compute_saturated_likelihood(rows->link, y, 1);
    if (by_count[(int)y] == 0)
        by_count[(int)y] = compute_saturated_likelihood(rows->link, y, 1);
    return weight * by_count[(int)y];
}

ResponseSummary summarize_responses(const GlmRows *rows) {
    double by_count[256] = {};
    size_t level_count = rows->keys != nullptr ? effect_keys_get_level_count(rows->keys) : 0;
    uint8_t *sign_sets = NEW(uint8_t, level_count);
    double max_response = rows->link == LINK_LOG ? INFINITY : 1;
    ResponseSummary summary = {.is_valid = true};
    dd likelihood = {};
    FOR_EACH_BATCH (batch, rows->encoded) {
        double batch_likelihood = 0;
        for (int r = 0; r < batch.row_count; r++) {
            const Row *row = &batch.rows[r];
            double y = get_raw_response(row);
            summary.is_valid &= y >= 0 && y <= max_response;
            summary.mean += row->weight * y;
            summary.mean_offset += row->weight * row->offset;
            batch_likelihood +=
                get_saturated_likelihood(rows, y, row->weight, by_count, COUNT_OF(by_count));
            for (int k = 0; level_count > 0 && k < rows->keys->sizes.effect_count; k++)
                sign_sets[effect_keys_get_level(rows->keys, &batch.records, r, k)] |=
                    (uint8_t)(1 << (1 + get_separation_sign(rows->link, y)));
        }
        likelihood = dd_add(likelihood, dd_from_double(batch_likelihood));
    }
    double weight_sum = gram_get(rows->gram, CONSTANT_COLUMN, CONSTANT_COLUMN).hi;
    summary.mean /= weight_sum;
    summary.mean_offset /= weight_sum;
    summary.saturated_likelihood = likelihood.hi;
    summary.is_level_separated = find_separated_levels(sign_sets, level_count);
    host_free(sign_sets);
    return summary;
}

static LikelihoodTerms sum_null_terms(const GlmRows *rows, double intercept) {
    LikelihoodTerms sum = {};
    FOR_EACH_BATCH (batch, rows->encoded) {
        double y[RECORD_BATCH_ROWS];
        double eta[RECORD_BATCH_ROWS];
        LikelihoodTerms terms[RECORD_BATCH_ROWS];
        for (int r = 0; r < batch.row_count; r++) {
            y[r] = get_raw_response(&batch.rows[r]);
            eta[r] = intercept + batch.rows[r].offset;
        }
        compute_likelihood_terms(rows->link, false, y, eta, batch.row_count, terms);
        for (int r = 0; r < batch.row_count; r++) {
            sum.gradient += batch.rows[r].weight * terms[r].gradient;
            sum.curvature += batch.rows[r].weight * terms[r].curvature;
            sum.deviance += batch.rows[r].weight * terms[r].deviance;
        }
    }
    return sum;
}

/* Newton's method, within a bracket of the root that also limits how fast the steps grow. */
NullModel fit_null_model(const GlmRows *rows, const ResponseSummary *summary, bool has_constant) {
    constexpr int MAX_ITERATIONS = 200;
    constexpr double TOLERANCE = 1e-7;
    NullModel model = {.intercept = has_constant ? apply_link(rows->link, summary->mean) -
                                                       summary->mean_offset
                                                 : 0};
    /* Every response is at one end of the range, so the intercept alone fits them. */
    if (!isfinite(model.intercept))
        return (NullModel){};
    double lower = -INFINITY;
    double upper = INFINITY;
    for (int iteration = 1; iteration <= MAX_ITERATIONS; iteration++) {
        LikelihoodTerms sum = sum_null_terms(rows, model.intercept);
        model.deviance = fmax(sum.deviance, 0);
        double step = rows->link == LINK_LOG ? log1p(sum.gradient / sum.curvature)
                                             : sum.gradient / sum.curvature;
        if (!has_constant || fabs(step) <= TOLERANCE)
            break;
        *(sum.gradient > 0 ? &lower : &upper) = model.intercept;
        double next = model.intercept + copysign(fmin(fabs(step), exp2(iteration)), sum.gradient);
        model.intercept = next > lower && next < upper ? next : (lower + upper) / 2;
    }
    return model;
}
