#include "core/model/status.h"

const FitStatusInfo FIT_STATUS_TABLE[FIT_STATUS_COUNT] = {
    [FIT_OK] = {.name = "ok", .severity = 0, .has_estimates = true, .allows_covariance = true},
    [FIT_COLLINEAR] = {.name = "collinear",
                       .explanation = "a term shown as NULL is a combination of earlier ones",
                       .severity = 10,
                       .has_estimates = true,
                       .allows_covariance = true},
    [FIT_CONSTANT_RESPONSE] = {.name = "constant response",
                               .explanation = "there is no variation to explain",
                               .severity = 20,
                               .has_estimates = true,
                               .allows_covariance = true},
    [FIT_NO_RESIDUAL_DF] = {.name = "no residual degrees of freedom",
                            .explanation = "too few rows to estimate the errors",
                            .severity = 30,
                            .has_estimates = true},
    [FIT_NOT_CONVERGED] = {.name = "not converged",
                           .explanation = "the solver did not reach the optimum",
                           .severity = 40},
    [FIT_PRECISION_LOST] = {.name = "precision lost",
                            .explanation = "cancellation left too few digits; subtract an offset "
                                           "from large values, or scan the rows again",
                            .severity = 50},
    [FIT_OUT_OF_RANGE] = {.name = "out of range",
                          .explanation =
                              "squares of the data do not fit a float8; change the units",
                          .severity = 60},
    [FIT_NO_ROWS] = {.name = "no usable rows",
                     .explanation = "every row had a NULL or a zero weight",
                     .severity = 70},
    [FIT_NON_FINITE] = {.name = "non-finite input",
                        .explanation =
                            "a row has NaN or Infinity, or is outside the domain of a transform",
                        .severity = 80},
    [FIT_SEPARATION] =
        {.name = "separation",
         .explanation =
             "perfectly predicted rows were removed; a term shown as NULL has no finite estimate",
         .severity = 25,
         .has_estimates = true,
         .allows_covariance = true},
    [FIT_COMPLETE_SEPARATION] = {.name = "separation",
                                 .explanation =
                                     "every row is predicted perfectly, so no estimate is finite",
                                 .severity = 45},
    [FIT_NOT_IDENTIFIED] = {.name = "not identified",
                            .explanation = "the instruments do not determine every endogenous term",
                            .severity = 46},
    [FIT_INVALID_RESPONSE] =
        {.name = "invalid response",
         .explanation =
             "a binomial response must be from 0 to 1, and a Poisson response must not be negative",
         .severity = 75},
    [FIT_ONLY_SINGLETONS] = {.name = "no usable rows",
                             .explanation = "the fixed effects fit every row perfectly",
                             .severity = 71},
};
