/*
 * A vertex of the simplex method: one row per coefficient, and the fit that interpolates those
 * rows. All arithmetic is in double-double on the untransformed columns, so offsets and outliers
 * lose no accuracy, and rows with dummy variables stay sparse.
 *
 * Degeneracy is resolved by perturbing each row's y by an infinitesimal times a pseudorandom number
 * (Charnes, 1952). Then no nonbasic row has a zero residual and the method cannot cycle, unless a
 * residual is so close to its error bound that it counts as zero at one vertex and not at the next.
 * If a cycle is detected, the infinitesimal is replaced by a finite `perturbation_scale`, slightly
 * above that error bound.
 */
#pragma once

#include "core/estimators/quantile/linear_form.h"
#include "core/model/model.h"

typedef struct Basis {
    int coefficient_count;
    int column_count;
    int *column;          /* of each coefficient */
    double *column_scale; /* of each coefficient: a power of two near the column's RMS */
    /*
     * The row in each slot. Initially it is an artificial row, of weight 0 and id 0, that fixes one
     * coefficient at a given value.
     */
    Record **rows;
    uint64_t *ids;
    DdArray inverse;         /* see basis_get_edge */
    double edge_error;       /* error bound of the least accurate edge */
    LinearForm fit;          /* x·coef - y */
    LinearForm perturbation; /* the infinitesimal part of x·coef */
    double perturbation_scale;
    /* State of Brent's (1980) cycle detection. */
    uint64_t cycle_checkpoint_hash;
    int64_t pivot_count;
    LinearForm work;
    dd *multipliers;
} Basis;

/*
 * Allocates a basis of artificial rows at the estimates of `initial_model`. `extra_count` further
 * coefficients, initially 0, follow its last column.
 */
Basis *basis_create(const Model *initial_model, int extra_count);
/*
 * Replaces all rows of `basis` by artificial rows that fix the coefficient of column j at coef[j].
 */
void basis_reset(Basis *basis, const dd *coef);
/*
 * Replaces the row in `slot` of `basis` by a copy of `record`, and recomputes the fit. Returns
 * false if the basis has become numerically singular.
 */
[[nodiscard]] bool basis_replace_row(Basis *basis, int slot, const Record *record);
/* Copies the coefficients of `basis` to the estimated coefficients of `model`. */
void basis_store_coefficients(const Basis *basis, Model *model);
/* Returns whether the perturbation of `basis` is negligible relative to `loss` per unit weight. */
bool basis_is_perturbation_negligible(const Basis *basis, double loss);

/* Returns whether `slot` of `basis` holds an artificial row. */
static inline bool basis_is_artificial(const Basis *basis, int slot) {
    return basis->ids[slot] == 0;
}

/*
 * Returns the edge direction for `slot` of `basis`: the change of coefficients that changes the
 * fitted value by 1 at that slot's row, and by 0 at the other basic rows.
 */
static inline DdArray basis_get_edge(const Basis *basis, int slot) {
    return dd_array_slice(basis->inverse, (size_t)slot * get_padded_width(basis->column_count));
}

/* Returns a bound on the error of the edge for `slot` of `basis`, evaluated at a basic row. */
double basis_bound_edge_error(const Basis *basis, int slot);
/*
 * Returns the dot product of `gradient` and the edge for `slot` of `basis`, and sets *magnitude to
 * the sum of its absolute summands.
 */
dd basis_compute_edge_slope(const Basis *basis, int slot, const LinearForm *gradient,
                            double *magnitude);

/* The perturbed x·coef - y of a row. It is 0 only for basic rows. */
typedef struct PerturbedResidual {
    double value;
    bool is_infinitesimal;
} PerturbedResidual;

/* Returns whether no error or perturbation of `basis` can change the sign of `residual`. */
static inline bool is_residual_significant(const Basis *basis, double residual) {
    return fabs(residual) > basis->fit.error_bound + 0x1p40 * basis->perturbation_scale;
}

/* Slow path of basis_compute_residual(basis, record), when x·coef - y is near 0. */
PerturbedResidual basis_resolve_small_residual(const Basis *basis, const Record *record);

/* Returns the perturbed residual of `record` at the fit of `basis`. */
static inline PerturbedResidual basis_compute_residual(const Basis *basis, const Record *record) {
    DotEstimate estimate = compute_dot_estimate(basis->fit.words.hi, record);
    return is_estimate_accurate(&basis->fit, estimate) &&
                   is_residual_significant(basis, estimate.value)
               ? (PerturbedResidual){estimate.value, false}
               : basis_resolve_small_residual(basis, record);
}

/*
 * Returns a key with the ordering of |residual / scale|. Infinitesimal residuals get negative keys.
 */
static inline double compute_residual_sort_key(PerturbedResidual residual, double scale) {
    return residual.is_infinitesimal ? -fabs(scale / residual.value) : fabs(residual.value / scale);
}
