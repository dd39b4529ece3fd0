#include "core/model/standard_errors.h"

#include <float.h>

#include "core/base/host.h"

bool model_has_standard_errors(const Model *model) {
    const CovarianceInfo *info = get_covariance_info(model->covariance_type);
    return model_has_estimates(model) && info->has_standard_errors &&
           (!info->has_matrix || model->covariance != nullptr) &&
           (model_get_residual_df(model) > 0 || method_has_link(model->method)) &&
           model_get_test_df(model) > 0;
}

/* Several partial sums hide the latency of an addition. */
static double compute_scaled_dot(const double *a, const double *b, int count, double scale) {
    constexpr int PART_COUNT = 8;
    double sum = 0;
    int i = 0;
    if (count >= 2 * PART_COUNT) {
        double parts[PART_COUNT] = {};
        for (; i + PART_COUNT <= count; i += PART_COUNT)
#pragma GCC unroll 8
            for (int k = 0; k < PART_COUNT; k++)
                parts[k] += a[i + k] * (b[i + k] * scale);
        for (int k = 0; k < PART_COUNT; k++)
            sum += parts[k];
    }
    for (; i < count; i++)
        sum += a[i] * (b[i] * scale);
    return sum;
}

static int count_leading_zeros(const double *z, int count) {
    int zero_count = 0;
    while (zero_count < count && z[zero_count] == 0)
        zero_count++;
    return zero_count;
}

/* Returns uᵀ·matrix·u for u = z·scale and a symmetric `matrix`. Skips the zeros of `z`. */
static double compute_quadratic_form(const double *matrix, const double *z, int count,
                                     double scale) {
    int first_nonzero = count_leading_zeros(z, count);
    double sum = 0;
    for (int i = first_nonzero; i < count; i++) {
        if (z[i] == 0)
            continue;
        const double *row = matrix + (size_t)i * (size_t)count;
        double u = z[i] * scale;
        sum += u * (row[i] * u + 2 * compute_scaled_dot(row + first_nonzero, z + first_nonzero,
                                                        i - first_nonzero, scale));
    }
    return sum;
}

static double estimate_error_variance(Model *model) {
    if (!method_has_link(model->method))
        return method_has_sigma(model->method) ? squared(model_get_sigma(model)) : 0;
    double rounding_error = DBL_EPSILON * design_get_weight_sum(model->design).hi;
    return (model->supplement->deviance + rounding_error) / model_get_observation_count(model);
}

double model_get_variance_scale(Model *model) {
    size_t rank = (size_t)model_get_ldl(model)->rank;
    double maximum = estimate_error_variance(model);
    for (size_t k = 0; k < rank; k++)
        maximum = fmax(maximum, model->covariance[k * rank + k]);
    return maximum;
}

double model_compute_standard_error(Model *model, const double *z) {
    constexpr double NEGLIGIBLE_FRACTION = 1e-12;
    int rank = model_get_ldl(model)->rank;
    /* Dividing z by its largest magnitude keeps the squares in range. */
    double maximum = 0;
    for (int k = 0; k < rank; k++)
        maximum = fabs(z[k]) > maximum ? fabs(z[k]) : maximum;
    if (maximum == 0)
        return 0;
    double scale = 1 / maximum;
    double squared_norm = 0;
    for (int k = 0; k < rank; k++)
        squared_norm += (z[k] * scale) * (z[k] * scale);

    if (model->covariance == nullptr)
        return model_get_sigma(model) * sqrt(squared_norm) * maximum;
    if (model->unit_leverage_gram != nullptr &&
        compute_quadratic_form(model->unit_leverage_gram, z, rank, scale) >
            NEGLIGIBLE_FRACTION * squared_norm)
        return NAN;
    double variance = compute_quadratic_form(model->covariance, z, rank, scale);
    /* The variance is not identified in a direction in which every cluster's score is zero. */
    if (get_covariance_info(model->covariance_type)->has_clusters &&
        variance < NEGLIGIBLE_VARIANCE * model_get_variance_scale(model) * squared_norm)
        return NAN;
    /* The constraints determine x·coef. */
    if (model->constraints.count > 0 &&
        variance < NEGLIGIBLE_VARIANCE * model_get_variance_scale(model) * squared_norm)
        return 0;
    return sqrt(variance < 0 ? 0 : variance) * maximum;
}

double *model_compute_vcov(Model *model, int *order) {
    int rank = model_get_ldl(model)->rank;
    int count = 0;
    double **whitened = NEW(double *, model->design->coefficient_count);
    for (int i = 0; i < model->design->coefficient_count; i++) {
        if (model->coefficient_status[i] == COEFFICIENT_EXCLUDED)
            continue;
        host_check_interrupts();
        double *z = model_allocate_whitened(model);
        model_whiten_coefficient(model, i, z);
        bool is_defined = model->coefficient_status[i] == COEFFICIENT_ESTIMATED &&
                          !model_is_unbounded(model, i) &&
                          !isnan(model_compute_standard_error(model, z));
        whitened[count++] = is_defined ? z : nullptr;
    }

    double *vcov = NEW(double, (size_t)count *(size_t)count);
    double *weighted = model_allocate_whitened(model);
    double sigma = model_get_sigma(model);
    for (int a = 0; a < count; a++) {
        host_check_interrupts();
        /* The whitened coefficients are triangular, unless the design has origins. */
        int first = whitened[a] != nullptr ? count_leading_zeros(whitened[a], rank) : rank;
        for (int k = 0; k < rank && whitened[a] != nullptr; k++)
            weighted[k] =
                model->covariance == nullptr
                    ? whitened[a][k] * sigma * sigma
                    : compute_scaled_dot(model->covariance + (size_t)k * (size_t)rank + first,
                                         whitened[a] + first, rank - first, 1);
        first = count_leading_zeros(weighted, rank);
        for (int b = 0; b <= a; b++) {
            bool is_defined = whitened[a] != nullptr && whitened[b] != nullptr;
            vcov[a * count + b] =
                is_defined
                    ? compute_scaled_dot(weighted + first, whitened[b] + first, rank - first, 1)
                    : NAN;
            vcov[b * count + a] = vcov[a * count + b];
        }
    }
    *order = count;
    return vcov;
}
