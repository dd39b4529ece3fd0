/* The covariance estimators, and the table of their properties. */
#pragma once

#include "core/model/method.h"

/* The values are stored, so append new types. */
typedef enum CovarianceType {
    COVARIANCE_NONE,
    COVARIANCE_CLASSICAL,
    COVARIANCE_HC0,
    COVARIANCE_HC1,
    COVARIANCE_HC2,
    COVARIANCE_HC3,
    COVARIANCE_NEWEY_WEST,
    COVARIANCE_DRISCOLL_KRAAY,
    COVARIANCE_CLUSTERED,
    COVARIANCE_POWELL,
    COVARIANCE_EXPONENTIAL,
    COVARIANCE_JACKKNIFE,
    COVARIANCE_CONSTRAINED,
    COVARIANCE_TYPE_COUNT,
} CovarianceType;

typedef struct CovarianceInfo {
    const char *name;          /* as in the `method` field of linreg_model */
    unsigned allowed_families; /* a mask of InferenceFamily */
    bool has_standard_errors;
    bool has_matrix;   /* Model.covariance applies; otherwise the whitened covariance is σ²·I */
    bool has_lags;     /* Model.lag_count applies */
    bool has_clusters; /* Model.cluster_count applies, and gives tests their degrees of freedom */
    /* For the heteroskedasticity-consistent types: */
    bool has_df_correction; /* the matrix is multiplied by n / (n - k) */
    int leverage_exponent;  /* 0 to 2: a squared residual is divided by this power of 1 - h */
} CovarianceInfo;

extern const CovarianceInfo COVARIANCE_TABLE[COVARIANCE_TYPE_COUNT];

/* Returns the properties of `type`. */
static inline const CovarianceInfo *get_covariance_info(CovarianceType type) {
    return &COVARIANCE_TABLE[type];
}

/* Returns whether a model fitted by `method` can have a covariance of `type`. */
static inline bool method_allows_covariance(Method method, CovarianceType type) {
    return (get_covariance_info(type)->allowed_families &
            get_method_info(method)->inference_family) != 0;
}
