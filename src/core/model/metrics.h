/* Named numbers about a fit for which linreg_model has no field. */
#pragma once

#include "core/base/bytes.h"

/* The values are stored, so append new kinds. */
typedef enum MetricKind {
    METRIC_OVERALL_R2,
    METRIC_LEVELS,
    METRIC_COMPONENTS,
    METRIC_SINGLETON_ROWS,
    METRIC_SEPARATED_ROWS,
    METRIC_ITERATIONS,
    METRIC_CLUSTERS,
    METRIC_PERIODS,
    METRIC_COVARIANCE_REPAIRED,
    METRIC_FIRST_STAGE_F,
    METRIC_FIRST_STAGE_P_VALUE,
    METRIC_WU_HAUSMAN,
    METRIC_WU_HAUSMAN_P_VALUE,
    METRIC_SARGAN,
    METRIC_SARGAN_P_VALUE,
    METRIC_KIND_COUNT,
} MetricKind;

typedef struct Metric {
    MetricKind kind;
    const char *term; /* the effect, cluster column or coefficient; "" for the whole model */
    double value;     /* NaN if undefined */
} Metric;

/* Initialize with {}. */
typedef struct MetricList {
    int count;
    Metric *items;
} MetricList;

/* Returns the name of `kind`, as in the `metric` column of linreg_metrics. */
const char *get_metric_name(MetricKind kind);

/* Appends a metric of `kind` with `value` to `metrics`. `term` is not copied, and may be null. */
void metric_list_add(MetricList *metrics, MetricKind kind, const char *term, double value);
/* Returns the value of the first metric of `kind` in `metrics`, or NaN if there is none. */
double metric_list_get(const MetricList *metrics, MetricKind kind);

/* Appends the portable format of `metrics` to `out`. */
void metric_list_write(const MetricList *metrics, Bytes *out);
/* Reads and validates metrics from `in`. The result points into `in`. */
MetricList metric_list_read(ByteReader *in);
