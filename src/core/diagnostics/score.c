#include "core/diagnostics/score.h"

#include "core/stats/gram.h"

/*
 * Two partitions whose means differ by d add d²·W₁·W₂ / (W₁ + W₂) to the total sum of squares
 * (Chan, Golub and LeVeque, 1979). The mean is a double-double, updated from the partition with the
 * larger weight, so an offset in the outcome loses no accuracy.
 */
[[gnu::always_inline]] static inline void merge_sums(ScoreSums *target, const ScoreSums *source) {
    double target_weight = dd_round(target->weight);
    double source_weight = dd_round(source->weight);
    dd base_mean = target_weight >= source_weight ? target->mean : source->mean;
    dd other_mean = target_weight >= source_weight ? source->mean : target->mean;
    double mean_difference = (other_mean.hi - base_mean.hi) + (other_mean.lo - base_mean.lo);
    double shift =
        mean_difference * ((target_weight >= source_weight ? source_weight : target_weight) /
                           (target_weight + source_weight));
    double between_squares =
        shift * (target_weight >= source_weight ? target_weight : source_weight) * mean_difference;
    target->mean = dd_accumulate(base_mean, dd_from_double(shift));
    target->total_squares = dd_accumulate(
        target->total_squares, dd_from_double(dd_round(source->total_squares) + between_squares));

    target->row_count += source->row_count;
    if (source->max_abs_error > target->max_abs_error)
        target->max_abs_error = source->max_abs_error;
    target->weight = dd_accumulate(target->weight, source->weight);
    target->squared_error = dd_accumulate(target->squared_error, source->squared_error);
    target->absolute_error = dd_accumulate(target->absolute_error, source->absolute_error);
    target->sign_loss = dd_accumulate(target->sign_loss, source->sign_loss);
}

void score_merge(ScoreSums *target, const ScoreSums *source) {
    if (source->row_count > 0)
        merge_sums(target, source);
}

void score_add(ScoreSums *sums, double y, double predicted, double weight) {
    double error = fabs(y - predicted);
    int signs_differ = ((y > 0) != (predicted > 0)) | ((y < 0) != (predicted < 0));
    merge_sums(sums, &(ScoreSums){.row_count = 1,
                                  .max_abs_error = error,
                                  .weight = dd_from_double(isfinite(error) ? weight : NAN),
                                  .squared_error = dd_from_double(weight * error * error),
                                  .absolute_error = dd_from_double(weight * error),
                                  .sign_loss = dd_from_double(weight * fabs(y) * signs_differ),
                                  .mean = dd_from_double(y)});
}

/* Returns sum / weight, or NaN if either the sum or the quotient overflows or underflows. */
static double compute_mean(dd sum, double weight, bool may_be_zero) {
    double total = dd_round(sum);
    if (total == 0 && may_be_zero)
        return 0;
    return isnormal(total) && isnormal(total / weight) ? total / weight : NAN;
}

Score score_finish(const ScoreSums *sums) {
    int64_t n =
        sums->row_count > 0 && sums->row_count <= (double)MAX_ROWS ? (int64_t)sums->row_count : 0;
    double weight = dd_round(sums->weight);
    if (!(weight > 0 && isfinite(weight)))
        return (Score){n, NAN, NAN, NAN, NAN, NAN, NAN};
    bool is_perfect_fit = sums->max_abs_error == 0;
    double mse = compute_mean(sums->squared_error, weight, is_perfect_fit);
    return (Score){.row_count = n,
                   .mse = mse,
                   .rmse = sqrt(mse),
                   .mae = compute_mean(sums->absolute_error, weight, is_perfect_fit),
                   .max_error = sums->max_abs_error,
                   .r2 = 1 - mse / compute_mean(sums->total_squares, weight, false),
                   .sign_loss = compute_mean(sums->sign_loss, weight, true)};
}
