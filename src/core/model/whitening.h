/*
 * Whitened coordinates: z = D^(-1/2)·L⁻¹·x over the estimated coefficients, in which Σ w·zzᵀ over
 * the fitted rows is the identity. The transformation needs double-double arithmetic. After it,
 * doubles suffice, however ill-conditioned x is.
 *
 * Each `model` must have estimates and not be penalized. Each `z` is an output buffer, from
 * model_allocate_whitened or of MAX_WHITENED_LENGTH elements.
 */
#pragma once

#include "core/model/model.h"

constexpr int MAX_WHITENED_LENGTH = MAX_COLUMNS + MAX_LANES;

/* Allocates a zeroed, padded buffer for a whitened vector of `model`. */
double *model_allocate_whitened(const Model *model);
/* Sets `z` to `row` whitened for `model`. `row` is as for model_predict. */
void model_whiten(Model *model, const Row *row, double *z);
/* Allocates Σ w·zzᵀ, of order rank, from Σ w·xxᵀ in `gram`, which has the columns of `model`. */
double *model_whiten_gram(Model *model, const GramView *gram);
/* Returns the product of `direction` and the unit vector of `column`, whitened for `model`. */
dd model_project_column(Model *model, int column, const dd *direction);
/* Sets `z` to the unit vector of `coefficient_index`, whitened for `model`. */
void model_whiten_column(Model *model, int coefficient_index, double *z);
/* As model_whiten_column, in padded double-double. `coefficient_index` must be estimated. */
DdArray model_get_whitened_column(Model *model, int coefficient_index);
/* Sets `z` to the whitened linear function of the reported `coefficient_index` of `model`. */
void model_whiten_coefficient(Model *model, int coefficient_index, double *z);
/*
 * Adds `factor` times the vector of model_whiten_coefficient to the padded `sum`, in double-double.
 * `coefficient_index` must be estimated in `model`.
 */
void model_add_whitened_coefficient(Model *model, int coefficient_index, dd factor, DdArray sum);

/*
 * Returns the leverage w·xᵀ(XᵀWX)⁻¹x of `row` under `model`, where w is its precision weight or 1.
 * The cost for a sparse row depends only on its entries. Within its error bound of 1, it is 1.
 */
double model_compute_leverage(Model *model, const Row *row);

/* Returns 1 if `leverage` is within rounding error and `error` of 1, and otherwise `leverage`. */
static inline double round_unit_leverage(double leverage, double error) {
    /* Below this, 1 - leverage has fewer than five correct digits. */
    constexpr double TOLERANCE = 1e-10;
    return fabs(1 - leverage) <= TOLERANCE + error ? 1 : leverage;
}

/* Returns the bound on the error of a leverage that the conditioning of `model` causes. */
double model_get_leverage_error(Model *model);

/* Returns whether `model` has estimates for so few of its columns that rows should omit the rest.
 */
static inline bool model_uses_few_columns(const Model *model) {
    return model->design->gram.column_count > 2 * model_get_rank(model) + MAX_LANES;
}

/* Returns whether columns with this LdlRow.scale can be multiplied and inverted without scaling. */
static inline bool is_moderate_scale(double scale) {
    return scale > 0x1p-200 && scale < 0x1p200;
}

/* Returns the relative error bound of the whitened, independent row `row_index` of `ldl`. */
double compute_whitening_error(const LdlFactorization *ldl, int row_index);
