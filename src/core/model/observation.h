/* The residual and leverage of one row under a least-squares model. */
#pragma once

#include "core/model/whitening.h"

/* The constants of a model that its observations need. It has no pointers, so it can be copied. */
typedef struct InfluenceContext {
    int rank;
    bool has_frequency_weights;
    bool is_perfect_fit; /* σ is zero or undefined */
    double observation_count;
    double residual_df;
    double sigma;
    double leverage_error; /* bound on the error that the design's conditioning causes */
} InfluenceContext;

/* Returns the context of `model`, which must have estimates. */
InfluenceContext influence_context_create(Model *model);

/* Computes the observations of one model. */
typedef struct Observer {
    Model *model;
    InfluenceContext context;
    DdArray coefficients; /* by column, a padded row of the linear functions of an observation */
    double *z;
} Observer;

/* Creates an observer of `model`, which must have estimates, in the memory context of `model`. */
Observer *observer_create(Model *model);

/* The optional members of an Observation, as a mask. */
typedef enum ObservationFlag { OBSERVE_LEVERAGE = 1, OBSERVE_WHITENED = 2 } ObservationFlag;

/* A row represents `frequency` identical observations, and the measures are those of one. */
typedef struct Observation {
    Model *model;
    const Row *row;
    double fitted;
    double centered_fitted; /* x·coef, minus the mean response if there is an intercept */
    double residual;
    double projection; /* of the whitened predictors, on a fixed pseudorandom unit vector */
    double weight;
    double frequency; /* the frequency weight, or 1 */
    double pearson;   /* residual·√(precision weight) / σ; 0 in a perfect fit */
    double leverage;  /* with OBSERVE_LEVERAGE: see model_compute_leverage */
    const double *z;  /* with OBSERVE_WHITENED: the whitened predictors */
} Observation;

/*
 * Sets `observations` to those of `count` `rows`, which have the columns of the statistics, with
 * the members that `flags` select. They are valid until a row changes or `observer` is used again.
 * OBSERVE_WHITENED requires a `count` of 1.
 */
void compute_observations(const Observer *observer, const Row *const *rows, int count,
                          unsigned flags, Observation *observations);

/* Returns the result of compute_observations with `observer` and `flags` for one `row`. */
static inline Observation compute_observation(const Observer *observer, const Row *row,
                                              unsigned flags) {
    Observation observation;
    compute_observations(observer, &row, 1, flags, &observation);
    return observation;
}
