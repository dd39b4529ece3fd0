/*
 * The log-likelihood l of one observation of unit weight, as a function of its linear predictor η.
 * No formula here subtracts from a mean near 1, and none overflows for a finite η.
 */
#pragma once

#include "core/base/row.h"
#include "core/model/link.h"

typedef struct LikelihoodTerms {
    double gradient;  /* dl/dη */
    double curvature; /* -d²l/dη², or its expectation */
    double deviance;
} LikelihoodTerms;

/*
 * Sets the `count` `terms` of `link` for the responses `y` at `eta`. If `is_expected`, the
 * curvature is Fisher's information; that differs only for LINK_PROBIT.
 */
void compute_likelihood_terms(Link link, bool is_expected, const double *y, const double *eta,
                              int count, LikelihoodTerms *terms);

/* Returns the linear predictor whose mean under `link` is `mean`. */
double apply_link(Link link, double mean);

/*
 * Returns the log-likelihood under `link` of the response `y` when its mean is `y`. A binomial `y`
 * is a proportion of `trial_count` trials, and a Poisson one counts `trial_count` times.
 */
double compute_saturated_likelihood(Link link, double y, double trial_count);

/* Returns the response of the encoded `row`, which has had its offset subtracted. */
static inline double get_raw_response(const Row *row) {
    return row->offset == 0
               ? row->values[RESPONSE_COLUMN]
               : dd_add(row_get_entry(row, RESPONSE_COLUMN), dd_from_double(row->offset)).hi;
}

/* Returns the direction of η in which the likelihood of `y` under `link` rises forever, or 0. */
static inline int get_separation_sign(Link link, double y) {
    return (y == 1 && link != LINK_LOG) - (y == 0);
}
