/* A call of linreg_fit on the stored rows of one group. */
#pragma once

#include "core/covariance/multiway.h"
#include "core/covariance/serial.h"
#include "core/estimators/fixed_effects/effect_structure.h"
#include "core/estimators/iv/two_stage.h"

typedef struct CovarianceOptions {
    CovarianceType type;
    int cluster_count;
    GroupKey clusters[MAX_CLUSTER_KEYS];
    SerialOptions serial;
} CovarianceOptions;

typedef struct FitProblem {
    StoredRows rows;
    Method method;                     /* METHOD_OLS, METHOD_TWO_STAGE or one with a link */
    const CoefficientRole *term_roles; /* for METHOD_TWO_STAGE */
    const EffectKeys *effects;         /* nullptr without fixed effects */
    const char *const *effect_names;
    bool keeps_singletons;
    int max_iterations; /* 0 for the default */
    CovarianceOptions covariance;
} FitProblem;
