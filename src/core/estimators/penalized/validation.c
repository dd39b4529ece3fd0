/*
 * With Wₖ the weight and eₖ the mean squared error of fold k of K, as in glmnet:
 *
 *     mse = Σ Wₖ·eₖ / Σ Wₖ,    mse_se² = Σ Wₖ·(eₖ - mse)² / Σ Wₖ / (K - 1).
 */
#include "core/estimators/penalized/validation.h"

#include <string.h>

#include "core/base/host.h"
#include "core/estimators/penalized/path.h"
#include "core/linalg/low_rank.h"

CrossValidation cross_validation_create(const Penalty *penalty, DoubleArray lambdas) {
    return (CrossValidation){.penalty = penalty,
                             .lambdas = lambdas,
                             .mean = NEW(double, lambdas.count),
                             .deviation = NEW(double, lambdas.count)};
}

/* The response is index coefficient_count of the design `context`. */
static dd get_design_product(const void *context, int a, int b) {
    return design_get_product(context, a, b);
}

/* Returns nullptr unless `design` has so few rows that a factor gives its residuals faster. */
static const LowRankFactor *factor_held_out_products(const Design *design) {
    constexpr int MIN_COLUMNS_PER_ROW = 8;
    int order = design->coefficient_count + 1;
    if (design_get_max_rank(design) > order / MIN_COLUMNS_PER_ROW)
        return nullptr;
    double *scales = NEW(double, order);
    for (int j = 0; j < order; j++)
        scales[j] = squared(design_get_raw_norm(design, j));
    return low_rank_factor_create((ImplicitMatrix){order, design, get_design_product}, scales,
                                  (int)design_get_max_rank(design));
}

/* As design_compute_rss, with the optional `factor` of the products of `design`. */
static double compute_held_out_rss(const Design *design, const LowRankFactor *factor,
                                   const dd *coef) {
    if (factor == nullptr)
        return design_compute_rss(design, coef).hi;
    dd *residual_coef = NEW(dd, factor->order);
    memcpy(residual_coef, coef, (size_t)design->coefficient_count * sizeof(dd));
    residual_coef[design->coefficient_count] = dd_from_double(-1);
    double rss = low_rank_compute_quadratic_form(factor, residual_coef).hi;
    host_free(residual_coef);
    return rss;
}

void cross_validation_add_split(CrossValidation *validation, const TrainTestSplit *split) {
    FitStatus status = design_check_status(split->held_out);
    if (status == FIT_NO_ROWS || design_get_status(split->training) == FIT_NO_ROWS)
        return;
    double weight = design_get_weight_sum(split->held_out).hi;
    double total_weight = validation->weight + weight;
    double old_fraction = validation->weight / total_weight;
    double new_fraction = weight / total_weight;
    validation->weight = total_weight;
    validation->fold_count++;

    Penalty penalty = penalty_select_coefficients(validation->penalty, split->source_indexes,
                                                  split->training->coefficient_count);
    RegularizationPath *path = path_create(split->training, &penalty);
    path_prepare(path, validation->lambdas);
    const LowRankFactor *factor =
        status == FIT_OK ? factor_held_out_products(split->held_out) : nullptr;
    for (int i = 0; i < validation->lambdas.count; i++) {
        host_check_interrupts();
        Model *model = path_fit(path, validation->lambdas.values[i]);
        bool has_error_estimate = status == FIT_OK && model_has_estimates(model);
        double error = has_error_estimate
                           ? compute_held_out_rss(split->held_out, factor, model->coef) / weight
                           : NAN;
        host_free(model);
        /* West's (1979) update, on square roots so that it cannot overflow. */
        double difference = error - validation->mean[i];
        validation->mean[i] = old_fraction * validation->mean[i] + new_fraction * error;
        validation->deviation[i] =
            sqrt(old_fraction) * hypot(validation->deviation[i], sqrt(new_fraction) * difference);
    }
}

HeldOutError cross_validation_get_error(const CrossValidation *validation, int lambda_index) {
    int fold_count = validation->fold_count;
    if (fold_count == 0 || !isfinite(validation->mean[lambda_index]))
        return (HeldOutError){NAN, NAN};
    return (HeldOutError){
        validation->mean[lambda_index],
        fold_count > 1 ? validation->deviation[lambda_index] / sqrt(fold_count - 1) : NAN};
}

LambdaChoice cross_validation_choose(const CrossValidation *validation) {
    int best = NOT_FOUND;
    HeldOutError min_error = {INFINITY, NAN};
    for (int i = 0; i < validation->lambdas.count; i++) {
        HeldOutError error = cross_validation_get_error(validation, i);
        if (error.mse < min_error.mse) {
            best = i;
            min_error = error;
        }
    }
    for (int i = 0; i < best; i++)
        if (cross_validation_get_error(validation, i).mse <= min_error.mse + min_error.mse_se)
            return (LambdaChoice){best, i};
    return (LambdaChoice){best, best};
}
