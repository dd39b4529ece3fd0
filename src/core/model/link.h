/* The links of generalized linear models: from a linear predictor η to the mean of the response. */
#pragma once

#include <math.h>

typedef enum Link { LINK_IDENTITY, LINK_LOGIT, LINK_PROBIT, LINK_LOG } Link;

/* Returns the mean for the linear predictor `eta` under `link`. */
static inline double apply_inverse_link(Link link, double eta) {
    switch (link) {
    case LINK_LOGIT:
        return 1 / (1 + exp(-eta));
    case LINK_PROBIT:
        return erfc(-eta * M_SQRT1_2) / 2;
    case LINK_LOG:
        return exp(eta);
    default:
        return eta;
    }
}

/* Returns the derivative of apply_inverse_link(link, eta) with respect to `eta`. */
static inline double compute_mean_derivative(Link link, double eta) {
    switch (link) {
    case LINK_LOGIT:
        return 1 / (2 + 2 * cosh(eta));
    case LINK_PROBIT:
        return exp(-eta * eta / 2) * (M_2_SQRTPI * M_SQRT1_2 / 2);
    case LINK_LOG:
        return exp(eta);
    default:
        return 1;
    }
}
