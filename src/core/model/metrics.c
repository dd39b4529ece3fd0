#include "core/model/metrics.h"

#include <math.h>

#include "core/base/host.h"

const char *get_metric_name(MetricKind kind) {
    static const char *const names[METRIC_KIND_COUNT] = {
        [METRIC_OVERALL_R2] = "overall_r2",
        [METRIC_LEVELS] = "levels",
        [METRIC_COMPONENTS] = "components",
        [METRIC_SINGLETON_ROWS] = "singleton_rows",
        [METRIC_SEPARATED_ROWS] = "separated_rows",
        [METRIC_ITERATIONS] = "iterations",
        [METRIC_CLUSTERS] = "clusters",
        [METRIC_PERIODS] = "periods",
        [METRIC_COVARIANCE_REPAIRED] = "covariance_repaired",
        [METRIC_FIRST_STAGE_F] = "first_stage_f",
        [METRIC_FIRST_STAGE_P_VALUE] = "first_stage_p_value",
        [METRIC_WU_HAUSMAN] = "wu_hausman",
        [METRIC_WU_HAUSMAN_P_VALUE] = "wu_hausman_p_value",
        [METRIC_SARGAN] = "sargan",
        [METRIC_SARGAN_P_VALUE] = "sargan_p_value",
    };
    return names[kind];
}

void metric_list_add(MetricList *metrics, MetricKind kind, const char *term, double value) {
    if (metrics->items == nullptr)
        metrics->items = NEW(Metric, 1);
    else
        RESIZE(metrics->items, metrics->count + 1);
    metrics->items[metrics->count++] = (Metric){kind, term != nullptr ? term : "", value};
}

double metric_list_get(const MetricList *metrics, MetricKind kind) {
    for (int i = 0; i < metrics->count; i++)
        if (metrics->items[i].kind == kind)
            return metrics->items[i].value;
    return NAN;
}

void metric_list_write(const MetricList *metrics, Bytes *out) {
    bytes_put_u32(out, (uint32_t)metrics->count);
    for (const Metric *metric = metrics->items; metric != metrics->items + metrics->count;
         metric++) {
        bytes_put_u8(out, metric->kind);
        bytes_put_string(out, metric->term);
        bytes_put_words(out, &metric->value, 1);
    }
}

MetricList metric_list_read(ByteReader *in) {
    constexpr int MAX_METRICS = 1 << 14;
    MetricList metrics = {.count = byte_reader_read_u32(in, MAX_METRICS)};
    metrics.items = NEW(Metric, metrics.count);
    for (Metric *metric = metrics.items; metric != metrics.items + metrics.count; metric++) {
        metric->kind = (MetricKind)byte_reader_read_u8(in, METRIC_KIND_COUNT - 1);
        metric->term = byte_reader_read_string(in);
        byte_reader_read_words(in, &metric->value, 1);
    }
    return metrics;
}
