/* The part of a model that only linreg_fit and linreg_iv compute. */
#pragma once

#include "core/model/metrics.h"

typedef struct Supplement {
    const char *weight_column; /* optional */
    double test_df;            /* 0 if the covariance type determines it */
    /* For two-stage least squares, the total sum of squares. With a link, the null deviance. */
    double null_loss;

    /* Only with a link. Such a model's statistics have the working weights of the last step. */
    double deviance;
    double log_likelihood;
    double observation_count;
    double weight_sum;
    double dispersion;     /* the factor of the classical covariance */
    unsigned weight_flags; /* STATS_WEIGHTED and STATS_FREQUENCY, for the rows' own weights */
    /*
     * Optional, by coefficient: its estimate is infinite because of separation. The model keeps a
     * finite value that predicts the remaining rows, and reports none.
     */
    bool *is_unbounded;

    MetricList metrics;
} Supplement;

/* Removes what `supplement` records about the covariance, before that is replaced. */
void supplement_reset_covariance(Supplement *supplement);

/* Appends the portable format of `supplement`, for `coefficient_count` coefficients, to `out`. */
void supplement_write(const Supplement *supplement, int coefficient_count, Bytes *out);
/* Reads and validates what supplement_write wrote to `in`. The result points into `in`. */
Supplement *supplement_read(ByteReader *in, int coefficient_count);
