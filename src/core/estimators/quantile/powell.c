/* The passes over the rows of a quantile fit that its loss and its covariance need. */
#include "core/estimators/quantile/powell.h"

#include <assert.h>

#include "core/base/host.h"
#include "core/covariance/powell.h"
#include "core/model/degrees_of_freedom.h"

/* The covariance is invariant to the scale of the weights, so they are divided by their mean. */
typedef struct QuantileResiduals {
    RecordFile file; /* of records with one entry, u */
    double mean_weight;
    double mean;
    double max_abs;
    int64_t negative_count; /* counts residuals beyond the rounding error of the inputs */
    int64_t positive_count;
} QuantileResiduals;

/* Also sets model->loss. */
static QuantileResiduals compute_residuals(Model *model, const LinearForm *fit,
                                           const RecordFile *rows) {
    double row_count = (double)rows->count;
    QuantileResiduals residuals = {
        record_file_create(), .mean_weight = design_get_weight_sum(model->design).hi / row_count};
    dd loss = {};
    FOR_EACH_RECORD(record, rows) {
        double magnitude = compute_dot_estimate(fit->words.hi, record).magnitude;
        double input_error = 0x1p-51 * magnitude;
        double r = -linear_form_evaluate_snapped(fit, record, magnitude);
        double u = r * (record->weight / residuals.mean_weight);
        loss = dd_accumulate(loss, dd_from_double(record->weight * r * (model->tau - (r < 0))));
        residuals.mean += u / row_count;
        residuals.max_abs = fabs(u) > residuals.max_abs ? fabs(u) : residuals.max_abs;
        residuals.negative_count += r < -input_error;
        residuals.positive_count += r > input_error;
        record_file_append_row(&residuals.file,
                               &(Row){.entry_count = 1, .dense_count = 1, .values = &u});
    }
    model->loss = dd_round(loss);
    return residuals;
}

static double compute_standard_deviation(const QuantileResiduals *residuals) {
    double sum = 0;
    FOR_EACH_RECORD(record, &residuals->file) {
        double deviation = (record->value[0] - residuals->mean) / residuals->max_abs;
        sum += deviation * deviation;
    }
    return sqrt(sum / (double)(residuals->file.count - 1)) * residuals->max_abs;
}

/* The lower quartile of sign·u, interpolated as R's quantile does by default. */
static double compute_lower_quartile(const RecordFile *file, double sign,
                                     WeightedSelect *selector) {
    double position = (double)(file->count - 1) / 4;
    int64_t lower_rank = (int64_t)position + 1;
    weighted_select_start(selector, (double)lower_rank);
    do {
        FOR_EACH_RECORD(record, file) {
            weighted_select_add(selector, sign * record->value[0], 1, record->id);
        }
    } while (!weighted_select_finish_pass(selector));

    double low = selector->key;
    double high = INFINITY;
    FOR_EACH_RECORD(record, file) {
        double u = sign * record->value[0];
        double successor = u > low ? u : INFINITY;
        high = successor < high ? successor : high;
        lower_rank -= u <= low;
    }
    return lower_rank < 0 ? low : low + (high - low) * (position - floor(position));
}

/* Returns the kernel bandwidth in the units of u, or 0 if both quartiles are 0. */
static double compute_bandwidth(const QuantileResiduals *residuals, double tau,
                                WeightedSelect *selector) {
    int64_t row_count = residuals->file.count;
    if (residuals->negative_count <= (row_count - 1) / 4 &&
        residuals->positive_count <= (row_count - 1) / 4)
        return 0;
    double interquartile_range = -compute_lower_quartile(&residuals->file, -1, selector) -
                                 compute_lower_quartile(&residuals->file, 1, selector);
    return powell_compute_bandwidth(tau, row_count, compute_standard_deviation(residuals),
                                    interquartile_range);
}

static void set_covariance(Model *model, const RecordFile *rows, const QuantileResiduals *residuals,
                           double bandwidth) {
    assert(residuals->file.count == rows->count);
    PowellAccumulator powell = powell_create(model, bandwidth, residuals->mean_weight);
    RecordCursor residual_cursor = record_cursor_open(&residuals->file);
    FOR_EACH_RECORD(record, rows) {
        host_check_interrupts();
        Row row = record_get_row(record);
        powell_add_row(&powell, &row, record_cursor_next(&residual_cursor)->value[0]);
    }
    powell_finish(&powell);
}

void powell_set_loss_and_covariance(Model *model, const LinearForm *fit, const RecordFile *rows,
                                    WeightedSelect *selector) {
    QuantileResiduals residuals = compute_residuals(model, fit, rows);
    bool estimable = model_get_residual_df(model) > 0 && model_get_rank(model) > 0;
    double bandwidth = estimable ? compute_bandwidth(&residuals, model->tau, selector) : 0;
    if (bandwidth > 0 && isfinite(bandwidth))
        set_covariance(model, rows, &residuals, bandwidth);
    record_file_close(&residuals.file);
}
