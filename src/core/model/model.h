/* A fitted model: the contents of a linreg_detail. Every field of linreg_model derives from it. */
#pragma once

#include "core/model/constraints.h"
#include "core/model/covariance_type.h"
#include "core/model/fixed_effects.h"
#include "core/model/ldl.h"
#include "core/model/supplement.h"

/* The values are stored. */
typedef enum CoefficientStatus : uint8_t {
    COEFFICIENT_EXCLUDED,  /* not in the model; the others are "listed" */
    COEFFICIENT_UNDEFINED, /* listed, with no estimate */
    COEFFICIENT_ESTIMATED,
} CoefficientStatus;

/* Two-sided critical values of the t distribution at one confidence level. */
typedef struct CriticalValues {
    double level;    /* 0 until they are computed */
    double test;     /* on model_get_test_df degrees of freedom */
    double residual; /* on model_get_residual_df degrees of freedom */
} CriticalValues;

/* The weights w of an exponentially weighted fit. The latest row has the weight 1. */
typedef struct Decay {
    double half_life;           /* in the units of time; seconds for an interval */
    double effective_row_count; /* (Σw)² / Σw² */
    double residual_weight;     /* Σw·(1 - leverage), so that σ² = RSS / residual_weight */
} Decay;

typedef struct Model {
    const Design *design;
    Method method;
    CovarianceType covariance_type;
    FitStatus status;
    /* Indexed by coefficient of the design: */
    CoefficientStatus *coefficient_status;
    dd *coef; /* about the design's origins; zero unless estimated */

    /* MethodInfo and CovarianceInfo say which of these apply. The others are zero. */
    double lambda;
    double l1_ratio;
    double tau;
    double loss; /* the minimum of the objective function */
    int64_t lag_count;
    int64_t cluster_count;
    Decay decay;
    Constraints constraints;
    Supplement *supplement; /* optional, but set if the method is instrumented or has a link */
    FixedEffects *effects;  /* optional; linreg_within absorbs effects without keeping them */

    /*
     * Optional rank × rank matrices in the coordinates of whitening.h, where they are well
     * conditioned. `unit_leverage_gram` is Σ zzᵀ over the rows of leverage 1. Their residuals are
     * zero whatever their variance, so an estimate that depends on them has no standard error.
     */
    double *covariance;
    double *unit_leverage_gram;

    /* Computed on demand, in the memory context of the model. */
    const Design *constrained_design;
    LdlFactorization *ldl;
    int response_index; /* of this model among the responses of `ldl` */
    dd *column_coef;    /* `coef`, indexed by column of the statistics */
    struct Whitener *whitener;
    DdArray coefficient_functions; /* see coefficients.h */
    struct NullSpace *null_space;
    CriticalValues critical_values;
} Model;

/* Returns `design`, or its equivalent about zero if `method` depends on the origin. */
const Design *get_design_for_method(const Design *design, Method method);

/* Creates a model of `design` with `method` and `status`. Its coefficients are all undefined. */
Model *model_create(const Design *design, Method method, FitStatus status);
/* Removes the estimates of `model`, and sets its status to `status` if that is more severe. */
void model_discard_estimates(Model *model, FitStatus status);
/* Sets the covariance type of `model` to `type`, and clears its matrices and counts. */
void model_reset_covariance(Model *model, CovarianceType type);

/* Returns whether the status of `model` is one with estimates. */
static inline bool model_has_estimates(const Model *model) {
    return status_has_estimates(model->status);
}

/* Returns the supplement of `model`, which is created if it has none. */
Supplement *model_get_supplement(Model *model);

/* Returns whether separation makes the estimate of `coefficient_index` in `model` infinite. */
static inline bool model_is_unbounded(const Model *model, int coefficient_index) {
    return model->supplement != nullptr && model->supplement->is_unbounded != nullptr &&
           model->supplement->is_unbounded[coefficient_index];
}

/* Returns whether `model` is of a formula with fixed effects. With estimates, it has `effects`. */
bool model_keeps_effects(const Model *model);

/* Returns the column that linreg_fit read the weights of `model` from, or nullptr. */
static inline const char *model_get_weight_column(const Model *model) {
    return model->supplement != nullptr ? model->supplement->weight_column : nullptr;
}

/* Returns STATS_WEIGHTED and STATS_FREQUENCY, if they apply to the rows of `model`. */
unsigned model_get_weight_flags(const Model *model);

/* Returns the sum of the weights of the rows of `model`. With a link, these are the user's. */
double model_get_weight_sum(const Model *model);
/* Allocates an array that says, for each coefficient of `model`, whether it is estimated. */
bool *model_mark_estimated(const Model *model);
/* Returns the number of estimated coefficients of `model`. */
int model_get_rank(const Model *model);
/* Returns the design that `model` is factorized with: its own, with any constraints added. */
const Design *model_get_factored_design(Model *model);
/* Returns the factorization over the estimated coefficients of `model`, which is not penalized. */
const LdlFactorization *model_get_ldl(Model *model);

/* Raises an error that names `function_name` unless `model` is least squares without decay. */
void model_require_least_squares(const Model *model, const char *function_name);
/* Raises an error that names `function_name` if `model` has absorbed fixed effects. */
void model_require_no_fixed_effects(const Model *model, const char *function_name);

/* Sets `column_coef` to the coefficients of `model`, indexed by column of the statistics. */
void model_scatter_coefficients(const Model *model, dd *column_coef);
/* Allocates the factors, by column of the statistics, of the residual y - x·coef of `model`. */
dd *model_create_residual_combination(const Model *model);

/*
 * Returns the linear predictor of `model` for `row`, which has the columns of the statistics. The
 * response in `row` is ignored, but must be finite.
 */
dd model_predict(Model *model, const Row *row);

/* Appends the portable format of `model`, without its statistics, to `out`. */
void model_write(const Model *model, Bytes *out);
/* Returns whether the model that model_write serialized to `fit` has an intercept. */
bool model_peek_intercept(ByteReader fit);
/* Deserializes `fit` as a model of `design`. Raises an error if it is invalid. */
Model *model_read(ByteReader fit, const Design *design);
