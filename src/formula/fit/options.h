/* The options of linreg_fit, before their columns are resolved. */
#pragma once

#include "core/covariance/serial.h"

/* A column that is not given is nullptr. */
typedef struct FitOptions {
    const char *weights;
    bool has_frequency_weights;
    CovarianceType covariance_type;
    int cluster_count;
    const char **clusters;
    const char *time;
    const char *unit;
    int lag_count; /* or DEFAULT_LAGS */
    bool keeps_singletons;
    Method method;      /* METHOD_OLS, or one with a link */
    int max_iterations; /* 0 for the default */
} FitOptions;
