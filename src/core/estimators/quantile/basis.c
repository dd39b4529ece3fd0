#include "core/estimators/quantile/basis.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"
#include "core/linalg/gauss_jordan.h"

/* Relative error of a basic row's equation at which iterative refinement stops. */
constexpr double REFINEMENT_TOLERANCE = 0x1p-102;
/* Relative error of a solution above which the inverse is recomputed. */
constexpr double REINVERSION_TOLERANCE = 0x1p-90;
constexpr double EDGE_RELATIVE_ERROR = 8 * REINVERSION_TOLERANCE;

static double get_row_perturbation(const Record *record) {
    return record->id == 0 ? 0 : 2 * record_hash_to_uniform(record, 0) - 1;
}

static void reset_inverse(const Basis *basis) {
    size_t count = (size_t)basis->coefficient_count * get_padded_width(basis->column_count);
    memset(basis->inverse.hi, 0, 2 * count * sizeof(double));
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        basis_get_edge(basis, slot).hi[basis->column[slot]] = 1 / basis->column_scale[slot];
}

/* With nearly collinear columns, an artificial row's edge can be much shorter than the others. */
double basis_bound_edge_error(const Basis *basis, int slot) {
    constexpr double MIN_RELATIVE_SLOPE = COLLINEAR_TOLERANCE * 0x1p-20;
    if (!basis_is_artificial(basis, slot))
        return basis->edge_error;
    double magnitude = 0;
    for (int k = 0; k < basis->coefficient_count; k++)
        magnitude +=
            fabs(basis_get_edge(basis, slot).hi[basis->column[k]]) * basis->column_scale[k];
    return fmin(MIN_RELATIVE_SLOPE * magnitude, basis->edge_error);
}

dd basis_compute_edge_slope(const Basis *basis, int slot, const LinearForm *gradient,
                            double *magnitude) {
    DdArray edge = basis_get_edge(basis, slot);
    double sum =
        compute_dense_dot_estimate(edge.hi, gradient->words.hi, basis->column_count).magnitude;
    *magnitude = sum;
    return sum == 0 ? dd_from_double(0) : dd_array_dot(edge, gradient->coef, basis->column_count);
}

/* Sets basis->multipliers to the coefficients of `record` as a linear combination of basic rows. */
static void compute_multipliers(const Basis *basis, const Record *record) {
    Row row = record_get_row(record);
    for (int slot = 0; slot < basis->coefficient_count; slot++) {
        DdArray edge = basis_get_edge(basis, slot);
        for (int i = 0; i < row.entry_count; i++)
            basis->work.coef[row_get_column(&row, i)] =
                dd_array_get(edge, (size_t)row_get_column(&row, i));
        dd multiplier = linear_form_evaluate_dd(&basis->work, record);
        double error_bound = DD_RELATIVE_ERROR * compute_dot_estimate(edge.hi, record).magnitude;
        basis->multipliers[slot] =
            fabs(multiplier.hi) <= error_bound ? dd_from_double(0) : multiplier;
    }
}

/*
 * A Gauss-Jordan step on `slot`. Entries that cancel are set to exactly 0, so that a large outlier
 * cannot amplify their rounding error.
 */
static void pivot_inverse(const Basis *basis, int slot) {
    linear_form_clear(&basis->work);
    gauss_jordan_update_inverse(
        (PaddedMatrix){basis->inverse, basis->coefficient_count, basis->column_count}, slot,
        basis->multipliers, DD_RELATIVE_ERROR, basis->work.words);
}

/* Uses partial pivoting. Data rows may change slots; artificial rows do not. */
static void recompute_inverse(const Basis *basis) {
    Record **rows = NEW(Record *, basis->coefficient_count);
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        if (!basis_is_artificial(basis, slot)) {
            rows[slot] = basis->rows[slot];
            basis->rows[slot] = nullptr;
        }
    reset_inverse(basis);
    for (int i = 0; i < basis->coefficient_count; i++) {
        if (rows[i] == nullptr)
            continue;
        compute_multipliers(basis, rows[i]);
        int best_slot = -1;
        for (int slot = 0; slot < basis->coefficient_count; slot++)
            if (basis->rows[slot] == nullptr &&
                (best_slot < 0 ||
                 fabs(basis->multipliers[slot].hi) > fabs(basis->multipliers[best_slot].hi)))
                best_slot = slot;
        assert(best_slot >= 0);
        pivot_inverse(basis, best_slot);
        basis->rows[best_slot] = rows[i];
        basis->ids[best_slot] = rows[i]->id;
    }
    host_free((void *)rows);
}

/* One refinement step on `form`. Returns the largest relative error before the step. */
static double refine_solution(const Basis *basis, const LinearForm *form) {
    bool is_perturbation = form == &basis->perturbation;
    double max_relative_error = 0;
    for (int slot = 0; slot < basis->coefficient_count; slot++) {
        const Record *record = basis->rows[slot];
        dd error = dd_sub(dd_from_double(is_perturbation ? get_row_perturbation(record) : 0),
                          linear_form_evaluate_dd(form, record));
        double magnitude = compute_dot_estimate(form->words.hi, record).magnitude + is_perturbation;
        bool has_converged = fabs(error.hi) <= REFINEMENT_TOLERANCE * magnitude;
        basis->multipliers[slot] = has_converged ? dd_from_double(0) : error;
        if (!has_converged && !(fabs(error.hi) <= max_relative_error * magnitude))
            max_relative_error = fabs(error.hi) / magnitude;
    }
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        if (basis->multipliers[slot].hi != 0)
            kernels->add_multiple(form->words, basis->multipliers[slot],
                                  basis_get_edge(basis, slot), basis->column_count);
    linear_form_sync(form);
    return max_relative_error;
}

/* Solves for `form` and refines it once. Returns the relative error before the refinement. */
static double solve_basis_system(const Basis *basis, const LinearForm *form, double response_coef) {
    linear_form_clear(form);
    form->words.hi[RESPONSE_COLUMN] = response_coef;
    linear_form_sync(form);
    refine_solution(basis, form);
    return refine_solution(basis, form);
}

/* Sets the error bounds of basis->fit, and zeroes each coefficient that is within its bound. */
static void bound_fit_errors(Basis *basis) {
    LinearForm *fit = &basis->fit;
    fit->error_bound = 0;
    memset(fit->coef_error, 0, (size_t)basis->column_count * sizeof(double));
    for (int slot = 0; slot < basis->coefficient_count; slot++) {
        double error =
            DD_RELATIVE_ERROR * compute_dot_estimate(fit->words.hi, basis->rows[slot]).magnitude;
        const double *edge = basis_get_edge(basis, slot).hi;
        fit->error_bound = error > fit->error_bound ? error : fit->error_bound;
        for (int j = 0; j < basis->column_count; j++)
            fit->coef_error[j] += fabs(edge[j]) * error;
    }
    for (int k = 0; k < basis->coefficient_count; k++) {
        int column = basis->column[k];
        double scaled_coef =
            fabs(fit->words.hi[column]) * (DD_RELATIVE_ERROR / REFINEMENT_TOLERANCE / 16);
        if (scaled_coef <= fit->coef_error[column] &&
            scaled_coef * basis->column_scale[k] <= fit->error_bound)
            dd_array_set(fit->words, (size_t)column, dd_from_double(0));
    }
    linear_form_sync(fit);
}

/*
 * Returns false if `basis` is numerically singular. The perturbations are a random right-hand side,
 * so the error of their solution estimates the accuracy of the inverse.
 */
static bool recompute_vertex(Basis *basis) {
    constexpr double SINGULARITY_TOLERANCE = 0x1p-50;
    constexpr double MAX_EDGE_ERROR = 1e-3;
    constexpr int MAX_REFINEMENTS = 4;
    if (!(solve_basis_system(basis, &basis->perturbation, 0) <= REINVERSION_TOLERANCE)) {
        recompute_inverse(basis);
        if (!(solve_basis_system(basis, &basis->perturbation, 0) <= SINGULARITY_TOLERANCE))
            return false;
    }
    double condition_estimate = 1;
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        condition_estimate =
            fmax(condition_estimate,
                 compute_dot_estimate(basis->perturbation.words.hi, basis->rows[slot]).magnitude);
    basis->edge_error = EDGE_RELATIVE_ERROR * condition_estimate;

    double error = solve_basis_system(basis, &basis->fit, -1);
    bound_fit_errors(basis);
    for (int i = 0; i < MAX_REFINEMENTS && error * basis->edge_error > REFINEMENT_TOLERANCE; i++) {
        error = refine_solution(basis, &basis->fit);
        bound_fit_errors(basis);
    }
    return isfinite(basis->fit.error_bound) && basis->edge_error < MAX_EDGE_ERROR;
}

void basis_reset(Basis *basis, const dd *coef) {
    for (int slot = 0; slot < basis->coefficient_count; slot++) {
        int column = basis->column[slot];
        dd y = dd_scale(coef[column], basis->column_scale[slot]);
        if (basis->rows[slot] != nullptr)
            host_free(basis->rows[slot]);
        basis->rows[slot] =
            record_create(&(Row){.entry_count = 2,
                                 .values = (double[]){y.hi, basis->column_scale[slot]},
                                 .low = (double[]){y.lo, 0},
                                 .columns = (int[]){RESPONSE_COLUMN, column}});
        basis->ids[slot] = 0;
    }
    basis->pivot_count = 0;
    reset_inverse(basis);
    recompute_vertex(basis);
}

static void add_coefficient(Basis *basis, int column, double typical_magnitude, dd initial_value) {
    basis->column[basis->coefficient_count] = column;
    basis->column_scale[basis->coefficient_count++] = scalbn(1, ilogb(typical_magnitude));
    basis->fit.coef[column] = initial_value;
}

Basis *basis_create(const Model *initial_model, int extra_count) {
    const Design *design = initial_model->design;
    int coefficient_count = model_get_rank(initial_model) + extra_count;
    int column_count = design->gram.column_count + extra_count;
    Basis *basis = NEW(Basis, 1);
    *basis = (Basis){
        .column_count = column_count,
        .column = NEW(int, coefficient_count),
        .column_scale = NEW(double, coefficient_count),
        .rows = NEW(Record *, coefficient_count),
        .ids = NEW(uint64_t, coefficient_count),
        .inverse = dd_array_create((size_t)coefficient_count * get_padded_width(column_count)),
        .fit = linear_form_create(column_count),
        .perturbation = linear_form_create(column_count),
        .work = linear_form_create(column_count),
        .multipliers = NEW(dd, coefficient_count)};
    basis->fit.extrapolation = &basis->perturbation;
    basis->fit.coef_error = NEW(double, column_count);
    double sqrt_weight = sqrt(design_get_weight_sum(design).hi);
    for (int j = 0; j < design->coefficient_count; j++)
        if (initial_model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            add_coefficient(basis, design->columns[j], design_get_raw_norm(design, j) / sqrt_weight,
                            initial_model->coef[j]);
    for (int column = design->gram.column_count; column < column_count; column++)
        add_coefficient(basis, column, 1, dd_from_double(0));
    assert(basis->coefficient_count == coefficient_count);
    basis_reset(basis, basis->fit.coef);
    return basis;
}

static bool detect_cycle(Basis *basis) {
    uint64_t basis_hash = 0;
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        basis_hash += (uint64_t)(record_hash_to_uniform(basis->rows[slot], 0) * 0x1p53);
    bool is_cycle = basis->pivot_count > 0 && basis_hash == basis->cycle_checkpoint_hash;
    basis->pivot_count++;
    if ((basis->pivot_count & (basis->pivot_count - 1)) == 0)
        basis->cycle_checkpoint_hash = basis_hash;
    return is_cycle;
}

bool basis_replace_row(Basis *basis, int slot, const Record *record) {
    constexpr double PERTURBATION_GROWTH = 16;
    assert(slot >= 0 && slot < basis->coefficient_count);
    assert(record->id != 0);
    compute_multipliers(basis, record);
    pivot_inverse(basis, slot);
    host_free(basis->rows[slot]);
    basis->rows[slot] = record_copy(record);
    basis->ids[slot] = record->id;
    if (!recompute_vertex(basis))
        return false;
    if (detect_cycle(basis)) {
        basis->perturbation_scale =
            PERTURBATION_GROWTH * fmax(basis->perturbation_scale, basis->fit.error_bound);
        basis->pivot_count = 0;
    }
    return true;
}

PerturbedResidual basis_resolve_small_residual(const Basis *basis, const Record *record) {
    for (int slot = 0; slot < basis->coefficient_count; slot++)
        if (basis->ids[slot] == record->id)
            return (PerturbedResidual){};
    double value = linear_form_evaluate_adaptive(&basis->fit, record);
    if (is_residual_significant(basis, value) || (value != 0 && basis->perturbation_scale == 0))
        return (PerturbedResidual){value, false};
    double perturbation_part = dd_sub(linear_form_evaluate_dd(&basis->perturbation, record),
                                      dd_from_double(get_row_perturbation(record)))
                                   .hi;
    if (basis->perturbation_scale == 0)
        return (PerturbedResidual){perturbation_part, true};
    return (PerturbedResidual){linear_form_evaluate_dd(&basis->fit, record).hi +
                                   basis->perturbation_scale * perturbation_part,
                               false};
}

bool basis_is_perturbation_negligible(const Basis *basis, double loss) {
    constexpr double RELATIVE_TOLERANCE = 1e-9;
    return loss == 0 || basis->perturbation_scale <= RELATIVE_TOLERANCE * loss;
}

void basis_store_coefficients(const Basis *basis, Model *model) {
    const Design *design = model->design;
    for (int j = 0; j < design->coefficient_count; j++)
        if (model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            model->coef[j] = basis->fit.coef[design->columns[j]];
}
