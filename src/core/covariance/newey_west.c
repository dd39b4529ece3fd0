/*
 * With sₜ the sum of the scores of period t, and L lags, the meat of the sandwich is
 *
 *     Σ max(0, 1 - |t - u| / (L + 1))·sₜsᵤᵀ
 *
 * (Newey and West, 1987; with several rows per period, Driscoll and Kraay, 1998). Periods t and u
 * share L + 1 - |t - u| windows of L + 1 periods. So the meat equals Σ vvᵀ / (L + 1) over the sums
 * v of all windows that overlap the data: one outer product per period, independent of L.
 */
#include "core/covariance/newey_west.h"

#include <string.h>

#include "core/base/host.h"
#include "core/model/degrees_of_freedom.h"

/* The limit on the doubles in the scores of one window: 128 MB. */
constexpr int MAX_WINDOW_ELEMENTS = 1 << 24;

struct NeweyWest {
    int rank;
    int64_t window_length; /* in periods */
    int64_t period_count;  /* of completed periods */
    bool has_open_period;
    bool has_ties;
    /* Double-doubles, so that subtracting an outlier leaves negligible rounding error. */
    dd *period_sum;
    dd *window_sum;
    double *recent_scores; /* ring buffer with the score of each period in the window */
    int64_t capacity;      /* of the ring buffer, in periods */
    ScoreAccumulator *meat;
};

void check_lags(int lag_count, int rank) {
    if (lag_count < 0)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("lags must not be negative, but is %d", lag_count),
                    .hint = "A common choice for n periods is 4 * (n / 100)^(2/9), rounded down.");
    int max_lag_count = MAX_WINDOW_ELEMENTS / (rank > 0 ? rank : 1);
    if (lag_count > max_lag_count)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("%d lags are more than the limit of %d", lag_count,
                                             max_lag_count),
                    .detail = format_string("lags times the model's rank must not exceed %d.",
                                            MAX_WINDOW_ELEMENTS),
                    .hint = "Use fewer lags, or a coarser t.");
}

void newey_west_compute_score(const InfluenceContext *context, const Observation *observation,
                              double *score) {
    compute_observation_score(context, observation, sqrt(observation->frequency), score);
}

NeweyWest *newey_west_create(int rank, int lag_count) {
    NeweyWest *state = NEW(NeweyWest, 1);
    *state = (NeweyWest){.rank = rank,
                         .window_length = (int64_t)lag_count + 1,
                         .period_sum = NEW(dd, rank),
                         .window_sum = NEW(dd, rank),
                         .recent_scores = NEW(double, rank),
                         .capacity = 1,
                         .meat = score_accumulator_create(rank)};
    return state;
}

static double *get_period_score(const NeweyWest *state, int64_t period) {
    return state->recent_scores + (period % state->window_length) * state->rank;
}

static void update_window(NeweyWest *state, int64_t period, UpdateSign sign) {
    const double *score = get_period_score(state, period);
    for (int k = 0; k < state->rank; k++)
        state->window_sum[k] = dd_add(state->window_sum[k], dd_from_double(sign * score[k]));
}

static void add_window(NeweyWest *state, int64_t repeat_count) {
    host_check_interrupts();
    double *vector = score_accumulator_get_buffer(state->meat);
    for (int k = 0; k < state->rank; k++)
        vector[k] = state->window_sum[k].hi;
    score_accumulator_add(state->meat, (double)repeat_count);
}

static void end_period(NeweyWest *state) {
    int64_t period = state->period_count++;
    if (period >= state->window_length) {
        update_window(state, period - state->window_length, UPDATE_SUBTRACT);
    } else if (period == state->capacity) {
        state->capacity = 2 * period < state->window_length ? 2 * period : state->window_length;
        RESIZE(state->recent_scores, state->capacity * state->rank);
    }
    double *score = get_period_score(state, period);
    for (int k = 0; k < state->rank; k++)
        score[k] = state->period_sum[k].hi;
    memset(state->period_sum, 0, sizeof(dd) * (size_t)state->rank);
    update_window(state, period, UPDATE_ADD);
    add_window(state, 1);
}

void newey_west_add(NeweyWest *state, const double *score, bool is_tied) {
    if (state->has_open_period && !is_tied)
        end_period(state);
    state->has_ties |= state->has_open_period && is_tied;
    state->has_open_period = true;
    for (int k = 0; k < state->rank; k++)
        state->period_sum[k] = dd_add(state->period_sum[k], dd_from_double(score[k]));
}

/* Adds the windows that extend past the last period. */
static void add_trailing_windows(NeweyWest *state) {
    int64_t first = state->period_count - state->window_length;
    if (first < 0) {
        add_window(state, -first);
        first = 0;
    }
    for (int64_t period = first; period < state->period_count - 1; period++) {
        update_window(state, period, UPDATE_SUBTRACT);
        add_window(state, 1);
    }
}

/* After window_length - 1 empty periods, no window joins an earlier score to a later one. */
void newey_west_skip_periods(NeweyWest *state, int64_t period_count) {
    for (int64_t i = 0; i < period_count && i < state->window_length - 1; i++)
        end_period(state);
}

const ScoreAccumulator *newey_west_finish(NeweyWest *state) {
    end_period(state);
    add_trailing_windows(state);
    host_free(state->recent_scores);
    return state->meat;
}

void newey_west_apply(NeweyWest *state, Model *model) {
    newey_west_finish(state);
    model_reset_covariance(model,
                           state->has_ties ? COVARIANCE_DRISCOLL_KRAAY : COVARIANCE_NEWEY_WEST);
    model->lag_count = state->window_length - 1;
    /* The scores sum to zero, so a window longer than the data cannot estimate their variance. */
    if (state->period_count > 1 && state->period_count >= state->window_length &&
        model_get_residual_df(model) > 0)
        model_set_observation_covariance(model, state->meat, 1 / (double)state->window_length);
}
