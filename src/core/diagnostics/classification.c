#include "core/diagnostics/classification.h"

#include <math.h>

/* From this probability, the predicted class is a success. */
constexpr double DECISION_THRESHOLD = 0.5;

ClassificationSums classification_create(double max_weight) {
    return (ClassificationSums){.weight_exponent = ilogb(max_weight)};
}

/* Adds outcomes of one class with `weight`, whose prediction has `log_loss` and `error`. */
static void add_losses(ClassificationSums *sums, dd weight, double log_loss, double error) {
    /* A double-double operation would turn an infinite loss into NaN. */
    sums->log_loss = isinf(log_loss) || isinf(sums->log_loss.hi)
                         ? dd_from_double(INFINITY)
                         : dd_add(sums->log_loss, dd_from_double(weight.hi * log_loss));
    sums->squared_error = dd_add(sums->squared_error, dd_from_double(weight.hi * squared(error)));
}

/* The area under the ROC curve is the Mann-Whitney statistic (Hanley and McNeil, 1982). */
static void flush_tied_rows(ClassificationSums *sums) {
    ClassWeights tied = sums->tied;
    double probability = sums->probability;
    if (tied.positive.hi > 0) {
        add_losses(sums, tied.positive, -log(probability), 1 - probability);
        dd lower_weight = dd_add(sums->total.negative, dd_scale(tied.negative, 0.5));
        sums->concordant_weight =
            dd_add(sums->concordant_weight, dd_mul(tied.positive, lower_weight));
        sums->total.positive = dd_add(sums->total.positive, tied.positive);
    }
    if (tied.negative.hi > 0) {
        add_losses(sums, tied.negative, -log1p(-probability), probability);
        sums->total.negative = dd_add(sums->total.negative, tied.negative);
    }
    sums->correct_weight = dd_add(
        sums->correct_weight, probability >= DECISION_THRESHOLD ? tied.positive : tied.negative);
    sums->tied = (ClassWeights){};
}

void classification_add(ClassificationSums *sums, double y, double probability, double weight) {
    if (probability != sums->probability)
        flush_tied_rows(sums);
    sums->probability = probability;
    weight = scalbn(weight, -sums->weight_exponent);
    sums->tied.positive = dd_add(sums->tied.positive, dd_from_double(weight * y));
    sums->tied.negative = dd_add(sums->tied.negative, dd_from_double(weight * (1 - y)));
}

ClassificationScore classification_finish(ClassificationSums *sums) {
    flush_tied_rows(sums);
    dd weight = dd_add(sums->total.positive, sums->total.negative);
    dd pair_weight = dd_mul(sums->total.positive, sums->total.negative);
    return (ClassificationScore){
        .log_loss = sums->log_loss.hi / weight.hi,
        .brier = sums->squared_error.hi / weight.hi,
        .accuracy = dd_div(sums->correct_weight, weight).hi,
        .auc = isnormal(pair_weight.hi) ? dd_div(sums->concordant_weight, pair_weight).hi : NAN};
}
