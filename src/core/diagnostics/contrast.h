/* The estimate of a linear function of a model's coefficients, with its test and interval. */
#pragma once

#include "core/model/linear_function.h"
#include "core/model/model.h"

/* An undefined member is NaN. */
typedef struct Contrast {
    double estimate;
    double std_err;
    double t_stat;
    double p_value;
    double conf_low;
    double conf_high;
} Contrast;

constexpr Contrast UNDEFINED_CONTRAST = {NAN, NAN, NAN, NAN, NAN, NAN};

/*
 * Returns the value of `function` in `model`, which must have estimates, with its interval at
 * `level`. It is undefined if it depends on which aliased coefficients were dropped.
 */
Contrast model_compute_contrast(Model *model, LinearFunction function, double level);
