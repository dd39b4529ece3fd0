/* Powell's kernel estimate of the covariance of a quantile regression. */
#pragma once

#include "core/covariance/sandwich.h"

/*
 * Returns Hall and Sheather's (1988) bandwidth for the quantile `tau` of `row_count` residuals, in
 * the units of their `standard_deviation` and `interquartile_range`.
 */
double powell_compute_bandwidth(double tau, int64_t row_count, double standard_deviation,
                                double interquartile_range);

typedef struct PowellAccumulator {
    Model *model;
    double bandwidth;
    double mean_weight;
    ScoreAccumulator *bread;
    ScoreAccumulator *meat; /* nullptr without weights, where it is the identity */
} PowellAccumulator;

/*
 * Returns empty sums for the quantile fit `model`, whose rows have the mean weight `mean_weight`.
 * `bandwidth` must be positive.
 */
PowellAccumulator powell_create(Model *model, double bandwidth, double mean_weight);
/* Adds `row` to `powell`. `weighted_residual` is its residual times row->weight / mean_weight. */
void powell_add_row(const PowellAccumulator *powell, const Row *row, double weighted_residual);
/* Sets the covariance of the model of `powell`, to nullptr if it is singular or out of range. */
void powell_finish(const PowellAccumulator *powell);
