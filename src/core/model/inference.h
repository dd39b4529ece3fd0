/* Confidence and prediction intervals. An undefined result is NaN. */
#pragma once

#include "core/model/standard_errors.h"

/* Raises an error unless 0 < `level` < 1. */
void check_level(double level);
/* Returns the half-width of an interval of `model` at `level` in standard errors, or else NaN. */
double model_get_critical_value(Model *model, double level);

typedef struct Prediction {
    double fit;
    double std_err;
    double conf_low;
    double conf_high;
    double pred_low;
    double pred_high;
} Prediction;

/*
 * Returns the prediction for `row` with its intervals at `level`. `model` must have estimates.
 * row->weight is the weight of the new observation. With a link, the results are on the scale of
 * the response, and there is no prediction interval.
 */
Prediction model_compute_interval(Model *model, const Row *row, double level);
