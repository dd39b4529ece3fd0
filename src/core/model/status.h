/* The statuses of a fit, and the table of their properties. */
#pragma once

/* The values are stored, so append new statuses. */
typedef enum FitStatus {
    FIT_OK,
    FIT_COLLINEAR,
    FIT_CONSTANT_RESPONSE,
    FIT_NO_RESIDUAL_DF,
    FIT_NOT_CONVERGED,
    FIT_PRECISION_LOST,
    FIT_OUT_OF_RANGE,
    FIT_NO_ROWS,
    FIT_NON_FINITE,
    FIT_SEPARATION,
    FIT_COMPLETE_SEPARATION,
    FIT_NOT_IDENTIFIED,
    FIT_INVALID_RESPONSE,
    FIT_ONLY_SINGLETONS,
    FIT_STATUS_COUNT,
} FitStatus;

typedef struct FitStatusInfo {
    const char *name;        /* as in the `status` field of linreg_model */
    const char *explanation; /* for the summary; nullptr if there is no problem to report */
    int severity;            /* of two statuses that apply, the more severe is reported */
    bool has_estimates;
    bool allows_covariance;
} FitStatusInfo;

extern const FitStatusInfo FIT_STATUS_TABLE[FIT_STATUS_COUNT];

/* Returns the properties of `status`. */
static inline const FitStatusInfo *get_status_info(FitStatus status) {
    return &FIT_STATUS_TABLE[status];
}

/* Returns whether a model with `status` has coefficient estimates. */
static inline bool status_has_estimates(FitStatus status) {
    return get_status_info(status)->has_estimates;
}

/* Returns the more severe of `a` and `b`. */
static inline FitStatus get_worse_status(FitStatus a, FitStatus b) {
    return get_status_info(a)->severity > get_status_info(b)->severity ? a : b;
}
