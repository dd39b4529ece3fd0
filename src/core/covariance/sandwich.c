#include "core/covariance/sandwich.h"

#include <assert.h>

#include "core/base/host.h"
#include "core/linalg/dense_cholesky.h"
#include "core/model/degrees_of_freedom.h"
#include "core/model/norms.h"

ScoreAccumulator *score_accumulator_create(int rank) {
    ScoreAccumulator *scores =
        host_alloc(sizeof(ScoreAccumulator) + (1 + get_padded_width(rank)) * sizeof(double));
    scores->products = outer_products_create(1 + rank);
    scores->rank = rank;
    scores->is_whitened = true;
    scores->vector[CONSTANT_COLUMN] = 1;
    return scores;
}

ScoreAccumulator *score_accumulator_create_from_matrix(const double *matrix, int rank) {
    ScoreAccumulator *scores = score_accumulator_create(rank);
    const GramView *gram = outer_products_get_gram(&scores->products);
    for (int i = 0; i < rank; i++)
        for (int j = 0; j <= i; j++)
            gram_set(gram, i + 1, j + 1, dd_from_double(matrix[i * rank + j]));
    return scores;
}

ScoreAccumulator *score_accumulator_create_for_rows(const Model *model) {
    int rank = model_get_rank(model);
    if (model_uses_few_columns(model))
        return score_accumulator_create(rank);
    ScoreAccumulator *scores = NEW(ScoreAccumulator, 1);
    scores->products = outer_products_create(model->design->gram.column_count);
    scores->rank = rank;
    return scores;
}

void score_accumulator_add_row(ScoreAccumulator *scores, Model *model, const Row *row,
                               double weight) {
    if (scores->is_whitened) {
        model_whiten(model, row, score_accumulator_get_buffer(scores));
        score_accumulator_add(scores, weight);
        return;
    }
    Row weighted = *row;
    weighted.weight = weight;
    outer_products_add_row(&scores->products, &weighted);
}

static double *create_identity_matrix(int rank) {
    double *matrix = NEW(double, rank *rank);
    for (int i = 0; i < rank; i++)
        matrix[i * rank + i] = 1;
    return matrix;
}

/* Returns the sums of `scores`, whitened for `model`, or nullptr if a score was out of range. */
static double *create_score_matrix(const ScoreAccumulator *scores, Model *model) {
    const GramView *gram = outer_products_get_gram(&scores->products);
    if (gram->counts->non_finite + gram->counts->overflowed > 0)
        return nullptr;
    if (!scores->is_whitened)
        return model_whiten_gram(model, gram);
    int rank = scores->rank;
    double *matrix = NEW(double, rank *rank);
    for (int i = 0; i < rank; i++)
        for (int j = 0; j <= i; j++)
            matrix[i * rank + j] = matrix[j * rank + i] = gram_get(gram, i + 1, j + 1).hi;
    return matrix;
}

/* Sets `matrix` to B⁻¹·matrix·B⁻¹. Returns false if `bread` B is not positive definite. */
static bool apply_bread(const ScoreAccumulator *bread, Model *model, double *matrix) {
    int rank = bread->rank;
    double *cholesky = create_score_matrix(bread, model);
    if (cholesky == nullptr || !dense_cholesky_solve_both_sides(cholesky, matrix, rank, rank))
        return false;
    host_free(cholesky);
    return true;
}

double *sandwich_compute(Sandwich sandwich) {
    assert(sandwich.meat != nullptr || sandwich.bread != nullptr);
    bool has_bread = sandwich.bread != nullptr;
    int rank = has_bread ? sandwich.bread->rank : sandwich.meat->rank;
    double *matrix = sandwich.meat != nullptr ? create_score_matrix(sandwich.meat, sandwich.model)
                                              : create_identity_matrix(rank);
    if (matrix == nullptr || (has_bread && !apply_bread(sandwich.bread, sandwich.model, matrix)))
        return nullptr;
    for (int i = 0; i < rank; i++)
        for (int j = 0; j <= i; j++) {
            double entry = matrix[i * rank + j] * sandwich.factor * sandwich.unit * sandwich.unit;
            /* A sandwich with a bread is positive definite, so a zero variance is an underflow. */
            if (!isfinite(entry) || (has_bread && i == j && !isnormal(entry)))
                return nullptr;
            matrix[i * rank + j] = matrix[j * rank + i] = entry;
        }
    return matrix;
}

void model_set_covariance(Model *model, Sandwich sandwich) {
    assert(get_covariance_info(model->covariance_type)->has_matrix);
    sandwich.model = model;
    sandwich.factor *= model_get_small_sample_factor(model);
    model->covariance = sandwich_compute(sandwich);
    if (model->covariance == nullptr)
        model_discard_estimates(model, FIT_OUT_OF_RANGE);
}

void model_set_scaled_covariance(Model *model, const ScoreAccumulator *scores, double factor,
                                 double sigma) {
    constexpr double MIN_SIGMA = 0x1p-505;
    if (sigma == 0 || sigma >= MIN_SIGMA)
        model_set_covariance(model, (Sandwich){.meat = scores, .factor = factor, .unit = sigma});
    else
        model_discard_estimates(model, FIT_OUT_OF_RANGE);
}

void model_set_observation_covariance(Model *model, const ScoreAccumulator *scores, double factor) {
    model_set_scaled_covariance(model, scores, factor, model_get_sigma(model));
}
