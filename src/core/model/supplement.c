#include "core/model/supplement.h"

#include "core/base/host.h"
#include "core/stats/stats.h"

void supplement_reset_covariance(Supplement *supplement) {
    MetricList *metrics = &supplement->metrics;
    int kept_count = 0;
    for (int i = 0; i < metrics->count; i++) {
        MetricKind kind = metrics->items[i].kind;
        if (kind != METRIC_CLUSTERS && kind != METRIC_PERIODS && kind != METRIC_COVARIANCE_REPAIRED)
            metrics->items[kept_count++] = metrics->items[i];
    }
    metrics->count = kept_count;
    supplement->test_df = 0;
}

void supplement_write(const Supplement *supplement, int coefficient_count, Bytes *out) {
    const double numbers[] = {supplement->test_df,       supplement->null_loss,
                              supplement->deviance,      supplement->observation_count,
                              supplement->weight_sum,    supplement->dispersion,
                              supplement->log_likelihood};
    bytes_put_words(out, numbers, COUNT_OF(numbers));
    bytes_put_string(out, supplement->weight_column != nullptr ? supplement->weight_column : "");
    bytes_put_u8(out, supplement->weight_flags);
    bytes_put_u8(out, supplement->is_unbounded != nullptr);
    if (supplement->is_unbounded != nullptr)
        bytes_put(out, supplement->is_unbounded, (size_t)coefficient_count);
    metric_list_write(&supplement->metrics, out);
}

Supplement *supplement_read(ByteReader *in, int coefficient_count) {
    Supplement *supplement = NEW(Supplement, 1);
    double *numbers[] = {&supplement->test_df,    &supplement->null_loss,
                         &supplement->deviance,   &supplement->observation_count,
                         &supplement->weight_sum, &supplement->dispersion};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        byte_reader_read_words(in, numbers[i], 1);
        if (*numbers[i] < 0)
            raise_corrupt_value(format_string("expected a non-negative supplement number, found %s",
                                              format_number(*numbers[i])));
    }
    byte_reader_read_words(in, &supplement->log_likelihood, 1);
    const char *weight_column = byte_reader_read_string(in);
    supplement->weight_column = *weight_column != '\0' ? weight_column : nullptr;
    supplement->weight_flags = (unsigned)byte_reader_read_u8(in, STATS_WEIGHTED | STATS_FREQUENCY);
    if (byte_reader_read_u8(in, 1) != 0) {
        supplement->is_unbounded = NEW(bool, coefficient_count);
        for (int j = 0; j < coefficient_count; j++)
            supplement->is_unbounded[j] = byte_reader_read_u8(in, 1) != 0;
    }
    supplement->metrics = metric_list_read(in);
    return supplement;
}
