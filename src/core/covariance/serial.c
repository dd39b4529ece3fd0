/* One sort numbers the periods, and a second puts the scores of each unit in their order. */
#include "core/covariance/serial.h"

#include "core/covariance/newey_west.h"
#include "core/covariance/score_sort.h"
#include "core/model/degrees_of_freedom.h"

static ScoreSort *sort_by_time(Model *model, StoredRows rows, SerialOptions options,
                               bool *is_finite) {
    double scale = get_score_scale(model);
    double *score = model_allocate_whitened(model);
    ScoreSort *sort = score_sort_create(model->ldl->rank);
    FOR_EACH_BATCH (batch, rows)
        for (int r = 0; r < batch.row_count; r++) {
            double time = record_batch_get_numbers(&batch.records, r)[options.time_index];
            uint32_t unit = options.unit_key_index == NO_INDEX
                                ? 0
                                : record_batch_get_keys(&batch.records, r)[options.unit_key_index];
            *is_finite &= isfinite(time);
            compute_row_score(model, &batch.rows[r], scale, score);
            score_sort_add(sort, create_number_sort_key(time, unit), score);
        }
    return sort;
}

/* The sums of the scores of each unit and period, with the key (unit, period). */
typedef struct Panel {
    ScoreSort *cells;
    int64_t period_count;
    bool has_ties;
} Panel;

static Panel number_periods(ScoreSort *by_time, int rank, double *sum) {
    Panel panel = {.cells = score_sort_create(rank)};
    ScoreKey previous = {};
    for (ScoreKey key; score_sort_next_group(by_time, &key); previous = key) {
        panel.period_count += panel.period_count == 0 || key.words[0] != previous.words[0] ||
                              key.words[1] != previous.words[1];
        panel.has_ties |= score_sort_sum_group(by_time, sum) > 1;
        uint64_t period = (uint64_t)panel.period_count;
        score_sort_add(panel.cells,
                       (ScoreKey){{key.words[2], (uint32_t)(period >> 32), (uint32_t)period}}, sum);
    }
    return panel;
}

static NeweyWest *sum_windows(ScoreSort *cells, int rank, int lag_count, double *sum) {
    NeweyWest *state = newey_west_create(rank, lag_count);
    int64_t previous_unit = -1;
    int64_t previous_period = 0;
    for (ScoreKey key; score_sort_next_group(cells, &key);) {
        int64_t period = (int64_t)key.words[1] << 32 | key.words[2];
        if (previous_unit >= 0)
            newey_west_skip_periods(
                state, key.words[0] == previous_unit ? period - previous_period - 1 : lag_count);
        score_sort_sum_group(cells, sum);
        newey_west_add(state, sum, false);
        previous_unit = key.words[0];
        previous_period = period;
    }
    return state;
}

void model_set_serial_covariance(Model *model, StoredRows rows, SerialOptions options) {
    int rank = model_get_ldl(model)->rank;
    double *sum = NEW(double, rank);
    bool is_finite = true;
    Panel panel = number_periods(sort_by_time(model, rows, options, &is_finite), rank, sum);
    double period_count = (double)panel.period_count;
    int lag_count =
        options.lag_count == DEFAULT_LAGS ? (int)sqrt(sqrt(period_count)) : options.lag_count;
    /* The scores sum to zero, so a window longer than the data cannot estimate their variance. */
    bool is_defined =
        period_count > 1 && (period_count > lag_count || options.unit_key_index != NO_INDEX);
    check_lags(lag_count, rank);
    const ScoreAccumulator *meat =
        newey_west_finish(sum_windows(panel.cells, rank, lag_count, sum));

    if (panel.has_ties && options.unit_key_index == NO_INDEX)
        model->covariance_type = COVARIANCE_DRISCOLL_KRAAY;
    model->lag_count = lag_count;
    Supplement *supplement = model_get_supplement(model);
    supplement->test_df = period_count - 1;
    metric_list_add(&supplement->metrics, METRIC_PERIODS, nullptr, period_count);
    double factor = compute_cluster_factor(period_count, model_get_observation_count(model),
                                           model_get_parameter_count(model));
    if (!is_finite)
        model_discard_estimates(model, FIT_NON_FINITE);
    else if (is_defined)
        model_set_observation_covariance(model, meat, factor / (lag_count + 1.0));
}
