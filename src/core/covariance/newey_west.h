/* Heteroskedasticity- and autocorrelation-consistent covariances. */
#pragma once

#include "core/covariance/sandwich.h"

typedef struct NeweyWest NeweyWest;

/* Raises an error if `lag_count` is negative, or exceeds the memory limit for `rank`. */
void check_lags(int lag_count, int rank);

/* Sets the context->rank elements of `score` to the score of `observation`. */
void newey_west_compute_score(const InfluenceContext *context, const Observation *observation,
                              double *score);

/* Creates an empty state for scores of `rank` elements and `lag_count` lags. */
NeweyWest *newey_west_create(int rank, int lag_count);
/* Adds `score` to `state`, in time order. `is_tied` means that its time equals the previous one. */
void newey_west_add(NeweyWest *state, const double *score, bool is_tied);
/* Adds `period_count` periods without rows to `state`. */
void newey_west_skip_periods(NeweyWest *state, int64_t period_count);
/* Returns lag_count + 1 times the meat of `state`, which has a score and cannot be used again. */
const ScoreAccumulator *newey_west_finish(NeweyWest *state);
/* Replaces the covariance of `model` by that of `state`, which cannot be used afterwards. */
void newey_west_apply(NeweyWest *state, Model *model);
