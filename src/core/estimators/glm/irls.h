/* Binomial and Poisson regression by iteratively reweighted least squares. */
#pragma once

#include "core/estimators/glm/responses.h"

constexpr int MAX_GLM_ITERATIONS = 100; /* the default */

typedef struct GlmFit {
    /* With classical errors. Its statistics have the working weights at the estimates. */
    Model *model;
    int iteration_count;
    /* If the rows are separated, `model` has no estimates, and these are the other rows. */
    bool is_separated;
    RowTable remaining;
    const Stats *first_stats; /* of the first iteration, whose weights are all moderate */
    /* If `model` has estimates: */
    Predictor predictor;
    Projection *projection;   /* nullptr without fixed effects */
    StoredRows residual_rows; /* with the working weights, and working residuals as responses */
} GlmFit;

/* Fits `rows`, whose responses have `summary`, by `method` in at most `max_iterations` steps. */
GlmFit glm_fit(const GlmRows *rows, const ResponseSummary *summary, Method method,
               int max_iterations);
