/*
 * The sandwich estimator B⁻¹·M·B⁻¹, where the meat M and the bread B are sums of outer products of
 * whitened vectors. Each covariance type defines those vectors, its scores. For least squares B is
 * XᵀWX, which is the identity in whitened coordinates.
 *
 * Scores that are multiples of a model's rows can instead be summed in the columns of the
 * statistics, where they stay sparse, and whitened once. Double-double sums make that as accurate
 * as the fit.
 */
#pragma once

#include "core/model/observation.h"
#include "core/stats/outer_products.h"

/* Accumulates Σ weight·s·sᵀ over score vectors s. */
typedef struct ScoreAccumulator {
    OuterProductAccumulator products;
    int rank;
    bool is_whitened; /* otherwise `products` has the columns of the statistics */
    double vector[];  /* the constant 1, then the next score, padded to whole SIMD vectors */
} ScoreAccumulator;

/* Creates an empty accumulator for scores of `rank` elements. */
ScoreAccumulator *score_accumulator_create(int rank);

/* Creates an accumulator whose sums are the symmetric `rank` × `rank` `matrix`. */
ScoreAccumulator *score_accumulator_create_from_matrix(const double *matrix, int rank);

/* Creates an empty accumulator for score_accumulator_add_row with `model`, which has estimates. */
ScoreAccumulator *score_accumulator_create_for_rows(const Model *model);

/* Returns the buffer of `scores` for the next score. It is large enough for model_whiten. */
static inline double *score_accumulator_get_buffer(ScoreAccumulator *scores) {
    return scores->vector + 1;
}

/* Adds `weight` times the outer product of the score in the buffer of `scores`. */
static inline void score_accumulator_add(ScoreAccumulator *scores, double weight) {
    outer_products_add(&scores->products, scores->vector, weight);
}

/* Adds `weight` times the outer product of the predictors of `row`, under `model`, to `scores`. */
void score_accumulator_add_row(ScoreAccumulator *scores, Model *model, const Row *row,
                               double weight);

typedef struct Sandwich {
    Model *model; /* required for an accumulator from score_accumulator_create_for_rows */
    const ScoreAccumulator *meat;  /* nullptr for the identity */
    const ScoreAccumulator *bread; /* likewise, but not both */
    /* The result is multiplied by factor·unit². `unit` alone may be too large to square. */
    double factor;
    double unit;
} Sandwich;

/*
 * Allocates and returns the rank × rank matrix of `sandwich`. Returns nullptr if the bread is not
 * positive definite, or if a score or the result is out of range.
 */
double *sandwich_compute(Sandwich sandwich);

/*
 * Sets `score` to `factor` times the score w·e·z of `observation`, divided by σ·√frequency.
 * `observation` was computed with `context` and OBSERVE_WHITENED.
 */
static inline void compute_observation_score(const InfluenceContext *context,
                                             const Observation *observation, double factor,
                                             double *score) {
    double multiplier = sqrt(observation->weight) * observation->pearson * factor;
    for (int k = 0; k < context->rank; k++)
        score[k] = multiplier * observation->z[k];
}

/*
 * Sets the covariance of the least-squares `model` to `sandwich` times the small-sample factor of
 * its covariance type. If that is out of range, discards the estimates instead.
 */
void model_set_covariance(Model *model, Sandwich sandwich);
/* As model_set_covariance, for `factor` times `scores` that were divided by `sigma`, or are 0. */
void model_set_scaled_covariance(Model *model, const ScoreAccumulator *scores, double factor,
                                 double sigma);
/* As model_set_covariance, for `factor` times `scores` that come from compute_observation_score. */
void model_set_observation_covariance(Model *model, const ScoreAccumulator *scores, double factor);
