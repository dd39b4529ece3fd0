/* Error metrics of predictions against outcomes, accumulated by row and mergeable. */
#pragma once

#include <stdint.h>

#include "core/base/dd.h"

/*
 * Weighted sums, initialized to {}. All members are doubles, so it can be stored as a float8 array.
 */
typedef struct ScoreSums {
    double row_count;
    double max_abs_error;
    dd weight; /* NaN once an input was not finite */
    dd squared_error;
    dd absolute_error;
    dd sign_loss;
    dd mean;          /* of the outcome */
    dd total_squares; /* of the outcome about that mean */
} ScoreSums;

/* A metric is NaN where it is undefined. */
typedef struct Score {
    int64_t row_count;
    double mse;
    double rmse;
    double mae;
    double max_error;
    double r2;
    double sign_loss;
} Score;

/* Adds the outcome `y` and its prediction `predicted` to `sums`. `weight` must be positive. */
void score_add(ScoreSums *sums, double y, double predicted, double weight);
/* Adds the rows of `source` to `target`. */
void score_merge(ScoreSums *target, const ScoreSums *source);
/* Returns the metrics of `sums`. */
Score score_finish(const ScoreSums *sums);
