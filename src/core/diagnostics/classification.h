/* Scores of predicted probabilities against binary outcomes, from rows in order of probability. */
#pragma once

#include "core/base/dd.h"

/* The weights of the successes and of the failures among some rows. */
typedef struct ClassWeights {
    dd positive;
    dd negative;
} ClassWeights;

/* Weights are divided by 2^weight_exponent, so that their products do not overflow. */
typedef struct ClassificationSums {
    int weight_exponent;
    double probability; /* of the latest row */
    ClassWeights tied;  /* the rows with that probability, which the other sums lack */
    ClassWeights total;
    dd log_loss;
    dd squared_error;
    dd correct_weight;
    dd concordant_weight; /* of the pairs of a success and a failure; a tied pair counts half */
} ClassificationSums;

/* A metric is NaN where it is undefined. */
typedef struct ClassificationScore {
    double log_loss;
    double brier;
    double accuracy;
    double auc;
} ClassificationScore;

/* Returns the sums of no rows, for weights up to `max_weight`, which is positive and finite. */
ClassificationSums classification_create(double max_weight);
/*
 * Adds a row to `sums`: a success of weight `y`·`weight`, and a failure with the rest of `weight`.
 * `probability` must be finite, and not less than that of the previous row.
 */
void classification_add(ClassificationSums *sums, double y, double probability, double weight);
/* Returns the metrics of `sums`. Only `auc` is valid if a probability was outside [0, 1]. */
ClassificationScore classification_finish(ClassificationSums *sums);
