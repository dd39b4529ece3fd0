#include "core/model/likelihood.h"

Likelihood likelihood_create(double log_lik, double parameter_count, double observation_count) {
    return (Likelihood){.log_lik = log_lik,
                        .aic = 2 * parameter_count - 2 * log_lik,
                        .bic = log(observation_count) * parameter_count - 2 * log_lik};
}

/* As R's logLik.lm. Frequency weights represent repeated rows, each of weight 1. */
Likelihood compute_likelihood(const Design *design, int rank, double residual_norm) {
    double n = design_get_observation_count(design);
    double log_weights =
        design_has_flag(design, STATS_FREQUENCY) ? 0 : design->stats->counts.log_weights.hi;
    double parameter_count = (double)(rank + design_get_absorbed_count(design) + 1); /* with σ */
    double log_lik = (log_weights - n * (log(2 * M_PI) + 1 - log(n) + 2 * log(residual_norm))) / 2;
    return likelihood_create(log_lik, parameter_count, n);
}
