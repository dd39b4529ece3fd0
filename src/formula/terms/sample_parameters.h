/* The statistics of all rows that ns(x, df = 4), bs(x, df = 5) and scale(x) depend on. */
#pragma once

typedef enum SampleStatistic {
    SAMPLE_MEAN,
    SAMPLE_STANDARD_DEVIATION, /* with the divisor n - 1 */
    SAMPLE_QUANTILE,           /* type 7 of Hyndman and Fan (1996), which is R's default */
} SampleStatistic;

typedef struct SampleParameter {
    const char *source; /* an expression that is valid as a formula's response */
    SampleStatistic statistic;
    /* Only for a quantile, which is computed from the values in [lower, upper]: */
    double probability;
    double lower;
    double upper;
    double value; /* NaN if it is undefined or not yet computed */
} SampleParameter;

/* Initialized to {}. */
typedef struct SampleParameters {
    int count;
    SampleParameter *items;
} SampleParameters;

/* Returns the value of `key` in `parameters`. If it is absent, appends it with the value NaN. */
double sample_parameters_get_value(SampleParameters *parameters, SampleParameter key);
