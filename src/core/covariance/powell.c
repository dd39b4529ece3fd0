/*
 * Powell's (1991) kernel sandwich, with the choices of R's summary.rq(se = "ker"). Each row is
 * first multiplied by its weight. Then, with residuals u, the covariance is tau·(1 - tau)·H⁻¹·J·H⁻¹
 * for J = Σ xxᵀ and H = Σ φ(u / h) / h · xxᵀ, where φ is the normal density and h the bandwidth.
 */
#include "core/covariance/powell.h"

#include <assert.h>

#include "core/kernel/simd.h"
#include "core/model/distributions.h"

constexpr double NORMAL_DENSITY_AT_ZERO = M_2_SQRTPI * M_SQRT1_2 / 2;

double powell_compute_bandwidth(double tau, int64_t row_count, double standard_deviation,
                                double interquartile_range) {
    constexpr double NORMAL_IQR = 1.34;
    constexpr double CONFIDENCE_QUANTILE = 0.975;
    double x = compute_normal_quantile(tau);
    double scaled_density =
        compute_normal_quantile(CONFIDENCE_QUANTILE) * (exp(-x * x / 2) * NORMAL_DENSITY_AT_ZERO);
    double h = cbrt(1.5 * scaled_density * scaled_density / (2 * x * x + 1) / (double)row_count);
    while (tau - h < 0 || tau + h > 1)
        h /= 2;
    return (compute_normal_quantile(tau + h) - compute_normal_quantile(tau - h)) *
           fmin(standard_deviation, interquartile_range / NORMAL_IQR);
}

PowellAccumulator powell_create(Model *model, double bandwidth, double mean_weight) {
    assert(bandwidth > 0);
    int rank = model_get_rank(model);
    bool is_weighted = design_has_flag(model->design, STATS_WEIGHTED);
    return (PowellAccumulator){.model = model,
                               .bandwidth = bandwidth,
                               .mean_weight = mean_weight,
                               .bread = score_accumulator_create(rank),
                               .meat = is_weighted ? score_accumulator_create(rank) : nullptr};
}

/* Adds the outer product of factor·z to `scores`. `z` is padded, and may be its buffer. */
static inline void add_scaled_score(ScoreAccumulator *scores, const double *z, double factor) {
    double *score = score_accumulator_get_buffer(scores);
    int rank = scores->rank;
    for (int k = 0; k < rank; k += LANES)
        vector_store(score + k, factor * vector_load(z + k));
    score_accumulator_add(scores, 1);
}

/*
 * The scores include the square roots of their weights, because unweighted sums are faster. The
 * constant φ(0) / h of H is applied by powell_finish.
 */
void powell_add_row(const PowellAccumulator *powell, const Row *row, double weighted_residual) {
    double *z = score_accumulator_get_buffer(powell->bread);
    model_whiten(powell->model, row, z);
    double sqrt_weight = 1;
    if (powell->meat != nullptr) {
        sqrt_weight = sqrt(row->weight * (row->weight / powell->mean_weight));
        add_scaled_score(powell->meat, z, sqrt_weight);
    }
    add_scaled_score(powell->bread, z,
                     sqrt_weight * exp(-squared(weighted_residual / powell->bandwidth) / 4));
}

void powell_finish(const PowellAccumulator *powell) {
    Model *model = powell->model;
    model->covariance = sandwich_compute((Sandwich){
        .meat = powell->meat,
        .bread = powell->bread,
        .factor = 1 / squared(NORMAL_DENSITY_AT_ZERO),
        .unit = powell->bandwidth * sqrt(model->tau * (1 - model->tau) * powell->mean_weight)});
}
