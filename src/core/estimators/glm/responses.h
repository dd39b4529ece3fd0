/* What the responses of a generalized linear model determine without the predictors. */
#pragma once

#include "core/estimators/glm/predictor.h"

typedef struct ResponseSummary {
    bool is_valid; /* every response is in the range of the family */
    double mean;
    double mean_offset;
    double saturated_likelihood;
    /*
     * By level of the fixed effects: whether its responses are all 0, or all 1 in a binomial
     * model, so that its effect is infinite. nullptr if there is no such level.
     */
    bool *is_level_separated;
} ResponseSummary;

/* Returns the summary of the responses of `rows`. */
ResponseSummary summarize_responses(const GlmRows *rows);

typedef struct NullModel {
    double intercept;
    double deviance;
} NullModel;

/* Fits the offsets of `rows`, whose responses have `summary`, and an intercept if `has_constant`.
 */
NullModel fit_null_model(const GlmRows *rows, const ResponseSummary *summary, bool has_constant);
