/* The estimation methods, and the table of their properties. */
#pragma once

#include "core/model/link.h"

/* The values are stored, so append new methods. */
typedef enum Method {
    METHOD_OLS,
    METHOD_STEPWISE,
    METHOD_BEST_SUBSET,
    METHOD_RIDGE,
    METHOD_LASSO,
    METHOD_ELASTIC_NET,
    METHOD_QUANTILE,
    METHOD_MINIMAX,
    METHOD_EXPONENTIAL,
    METHOD_TWO_STAGE,
    METHOD_LOGIT,
    METHOD_PROBIT,
    METHOD_POISSON,
    METHOD_CONSTRAINED,
    METHOD_BOUNDED,
    METHOD_COUNT,
} Method;

/* Methods of one family allow the same covariance types. The values are bits of a mask. */
typedef enum InferenceFamily {
    INFERENCE_NONE = 1 << 0, /* the method has no standard errors */
    INFERENCE_LEAST_SQUARES = 1 << 1,
    INFERENCE_QUANTILE = 1 << 2,
    INFERENCE_EXPONENTIAL = 1 << 3,
    INFERENCE_CONSTRAINED = 1 << 4,
} InferenceFamily;

/* When a method's predictions depend on the origin about which powers and products are taken. */
typedef enum OriginDependence {
    ORIGIN_INDEPENDENT,
    ORIGIN_DEPENDENT_WITHOUT_CONSTANT, /* only without an intercept or fixed effects */
    ORIGIN_DEPENDENT,
} OriginDependence;

typedef struct MethodInfo {
    const char *name; /* as in the `method` field of linreg_model */
    const char
        *loss_label; /* of Model.loss in the summary; nullptr if the method does not set it */
    InferenceFamily inference_family;
    OriginDependence origin_dependence;
    Link link;             /* a method with another link than the identity maximizes a likelihood */
    bool is_instrumented;  /* the instruments are the excluded coefficients */
    bool is_least_squares; /* the estimates minimize the residual sum of squares */
    bool is_penalized;     /* Model.lambda and Model.l1_ratio apply */
    bool is_constrained;   /* Model.constraints applies, and Model.loss is the RSS */
    bool selects_terms;    /* coefficients can be COEFFICIENT_EXCLUDED */
    bool has_tau;          /* Model.tau applies */
    bool has_decay;        /* Model.decay applies */
    bool needs_rows;       /* the statistics alone do not determine the estimates */
} MethodInfo;

extern const MethodInfo METHOD_TABLE[METHOD_COUNT];

/* Returns the properties of `method`. */
static inline const MethodInfo *get_method_info(Method method) {
    return &METHOD_TABLE[method];
}

/* Returns whether the estimates of `method` minimize the residual sum of squares. */
static inline bool method_is_least_squares(Method method) {
    return get_method_info(method)->is_least_squares;
}

/* Returns whether `method` fits a binomial or Poisson model. */
static inline bool method_has_link(Method method) {
    return get_method_info(method)->link != LINK_IDENTITY;
}

/* Returns whether `method` estimates σ, the standard deviation of the errors. */
static inline bool method_has_sigma(Method method) {
    return method_is_least_squares(method) || get_method_info(method)->is_instrumented ||
           get_method_info(method)->inference_family == INFERENCE_CONSTRAINED;
}

/* Returns whether `method` fits under equalities or bounds on the coefficients. */
static inline bool method_is_constrained(Method method) {
    return get_method_info(method)->is_constrained;
}

/* Returns whether `method` penalizes the coefficients. */
static inline bool method_is_penalized(Method method) {
    return get_method_info(method)->is_penalized;
}

/* Returns whether `method` can exclude terms of the design from the model. */
static inline bool method_selects_terms(Method method) {
    return get_method_info(method)->selects_terms;
}

/* Returns whether a model fitted by `method` can have standard errors. */
static inline bool method_has_standard_errors(Method method) {
    return get_method_info(method)->inference_family != INFERENCE_NONE;
}
