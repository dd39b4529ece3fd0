/*
 * Whether the data determine a prediction or another linear function of the coefficients. An
 * aliased column equals a linear combination of the others in every fitted row. At a row where it
 * does not, the prediction would depend on which column was dropped.
 */
#pragma once

#include "core/model/coefficients.h"

/* A combination of columns that is zero in every fitted row. */
typedef struct NullVector {
    dd *coefficients; /* by column */
    double error;     /* bounds the combination's norm over the fitted rows */
} NullVector;

/*
 * The test of estimability. Returns whether a vector x satisfies a dependency, given its
 * `violation` of it, the dependency's `error` as in a NullVector, and `whitened_norm` =
 * √(xᵀ(XᵀWX)⁻¹x).
 */
static inline bool satisfies_dependency(double violation, double error, double whitened_norm) {
    constexpr double MARGIN = 8;
    return fabs(violation) / MARGIN <= error * whitened_norm;
}

/*
 * Sets `*vectors` to a null vector for each aliased coefficient of `model`, which must have
 * estimates, and returns their count.
 */
int model_get_null_vectors(Model *model, const NullVector **vectors);

/* Allocates an array that says, for each term of `model`, whether a prediction must read it. */
const bool *model_find_required_terms(const Model *model);

/*
 * Returns whether `row`, indexed by the columns of the statistics, satisfies every linear
 * dependency of `model`. Returns false if `model` has no estimates.
 */
bool model_is_estimable(Model *model, const Row *row);

/*
 * Returns whether a linear function satisfies the dependency `expansion` of an aliased column of
 * `model`. It has `aliased_factor` for that column's coefficient, and `factors` for model->coef.
 */
bool model_satisfies_expansion(Model *model, ColumnExpansion expansion, DdArray factors,
                               dd aliased_factor);
