/* The held-out error of each lambda of a path, accumulated one fold at a time. */
#pragma once

#include "core/estimators/penalized/penalty.h"

/* One fold and its training rows. The two designs have the same coefficients. */
typedef struct TrainTestSplit {
    const Design *training;
    const Design *held_out;
    const int
        *source_indexes; /* each coefficient's index in the design of all folds, or 0 if absent */
} TrainTestSplit;

/* The mean squared error and its standard error. Each is NaN if it is undefined. */
typedef struct HeldOutError {
    double mse;
    double mse_se;
} HeldOutError;

typedef struct CrossValidation {
    const Penalty *penalty;
    DoubleArray lambdas; /* descending */
    int fold_count;
    double weight;
    double *mean;      /* by lambda: of the folds' mean squared errors */
    double *deviation; /* by lambda: their standard deviation */
} CrossValidation;

/* Returns an empty accumulator for `penalty` and the descending `lambdas`. Neither is copied. */
CrossValidation cross_validation_create(const Penalty *penalty, DoubleArray lambdas);
/*
 * Adds the errors of `split` to `validation`, unless either of its designs has no rows. Retains
 * none of the memory that it allocates.
 */
void cross_validation_add_split(CrossValidation *validation, const TrainTestSplit *split);
/* Returns the error in `validation` of the lambda at `lambda_index`. */
HeldOutError cross_validation_get_error(const CrossValidation *validation, int lambda_index);

/* Indexes of lambdas, or NOT_FOUND if no lambda has a finite error. */
typedef struct LambdaChoice {
    int best;
    int within_one_se;
} LambdaChoice;

/*
 * Returns the lambda of `validation` with the lowest error, and the largest lambda whose error is
 * within one standard error of that.
 */
LambdaChoice cross_validation_choose(const CrossValidation *validation);
