/* The log-likelihood of a fit, and its information criteria. */
#pragma once

#include "core/model/design.h"

typedef struct Likelihood {
    double log_lik;
    double aic;
    double bic;
} Likelihood;

/* Returns `log_lik` with its criteria for `parameter_count` and `observation_count`. */
Likelihood likelihood_create(double log_lik, double parameter_count, double observation_count);
/* Returns the Gaussian likelihood of `design` for `rank` estimates and RSS = `residual_norm`². */
Likelihood compute_likelihood(const Design *design, int rank, double residual_norm);
