#include "core/model/estimability.h"

#include "core/base/host.h"
#include "core/linalg/blas.h"
#include "core/model/whitening.h"

typedef struct NullSpace {
    const LdlFactorization *factor;
    int count;
    NullVector vectors[];
} NullSpace;

static const LdlFactorization *factorize_estimated_columns(Model *model) {
    if (method_has_standard_errors(model->method))
        return model_get_ldl(model);
    return ldl_create(model_get_factored_design(model), model_mark_estimated(model),
                      DROP_DEPENDENT);
}

static bool is_aliased(const Model *model, int coefficient_index) {
    return model->coefficient_status[coefficient_index] == COEFFICIENT_UNDEFINED &&
           model->design->columns[coefficient_index] != NO_COLUMN;
}

static NullSpace *create_null_space(Model *model) {
    const Design *design = model->design;
    size_t count = 0;
    for (int j = 0; j < design->coefficient_count; j++)
        count += is_aliased(model, j);
    NullSpace *space =
        host_alloc_in_context_of(model, sizeof(NullSpace) + count * sizeof(NullVector));
    if (count > 0)
        space->factor = factorize_estimated_columns(model);
    for (int j = 0; j < design->coefficient_count; j++) {
        if (!is_aliased(model, j))
            continue;
        LinearDependency dependency = ldl_find_dependency(
            space->factor, model_get_factored_design(model), design->columns[j]);
        dd *coefficients = NEW_IN_CONTEXT_OF(model, dd, design->gram.column_count);
        coefficients[design->columns[j]] = dd_from_double(-1);
        for (int i = 0; i < space->factor->predictor_count; i++)
            if (space->factor->rows[i].is_independent)
                coefficients[space->factor->rows[i].column] =
                    dd_array_get(dependency.coefficients, (size_t)i);
        host_free(dependency.coefficients.hi);
        space->vectors[space->count++] =
            (NullVector){coefficients, error_bound_get_threshold(dependency.error)};
    }
    return space;
}

static const NullSpace *get_null_space(Model *model) {
    if (model->null_space == nullptr)
        model->null_space = create_null_space(model);
    return model->null_space;
}

int model_get_null_vectors(Model *model, const NullVector **vectors) {
    const NullSpace *space = get_null_space(model);
    *vectors = space->vectors;
    return space->count;
}

const bool *model_find_required_terms(const Model *model) {
    const Design *design = model->design;
    bool *is_required = NEW(bool, design->term_count);
    for (int t = 0; t < design->term_count; t++) {
        ModelTerm term = design_get_term(design, t);
        /* A category with one level has no coefficient, but any other level is still unseen. */
        is_required[t] = term.coefficient_count == 0 && !method_selects_terms(model->method);
        for (int j = term.first_coefficient; j < term.first_coefficient + term.coefficient_count;
             j++)
            is_required[t] |= model->coefficient_status[j] != COEFFICIENT_EXCLUDED;
    }
    return is_required;
}

/* Returns √(xᵀ(XᵀWX)⁻¹x) for x = `row`, the factor on the error of a null vector at that row. */
static double compute_sqrt_leverage(const Model *model, const LdlFactorization *factor,
                                    const Row *row) {
    dd *dense_row = NEW(dd, model->design->gram.column_count + factor->predictor_count);
    dd *vector = dense_row + model->design->gram.column_count;
    for (int i = 0; i < row->entry_count; i++)
        dense_row[row_get_column(row, i)] = row_get_entry(row, i);
    for (int i = 0; i < factor->predictor_count; i++)
        if (factor->rows[i].is_independent)
            vector[i] = dd_scale(dense_row[factor->rows[i].column], factor->rows[i].scale);
    double leverage = ldl_solve_lower(factor, vector).hi;
    host_free(dense_row);
    return sqrt(leverage);
}

bool model_is_estimable(Model *model, const Row *row) {
    if (model->status == FIT_OK || !model_has_estimates(model))
        return model->status == FIT_OK;
    const NullSpace *space = get_null_space(model);
    if (space->count == 0)
        return true;
    /* Starts with the leverage of the mean row, and computes that of `row` only if needed. */
    double sqrt_leverage = 1 / sqrt(design_get_weight_sum(model->design).hi);
    bool is_leverage_computed = false;
    for (const NullVector *vector = space->vectors; vector < space->vectors + space->count;
         vector++) {
        double violation = kernels->compute_dot_product(row, vector->coefficients).hi;
        if (!is_leverage_computed &&
            !satisfies_dependency(violation, vector->error, sqrt_leverage)) {
            sqrt_leverage = fmax(sqrt_leverage, compute_sqrt_leverage(model, space->factor, row));
            is_leverage_computed = true;
        }
        if (!satisfies_dependency(violation, vector->error, sqrt_leverage))
            return false;
    }
    return true;
}

/* An exact zero in `expansion` has no error, so its factor does not widen the tolerance. */
bool model_satisfies_expansion(Model *model, ColumnExpansion expansion, DdArray factors,
                               dd aliased_factor) {
    int rank = model_get_ldl(model)->rank;
    DdArray whitened = dd_array_create(get_padded_width(rank));
    dd violation = aliased_factor;
    for (int j = 0; j < model->design->coefficient_count; j++) {
        dd factor = dd_array_get(factors, (size_t)j);
        if (factor.hi == 0 || expansion.factors[j].hi == 0)
            continue;
        violation = dd_sub(violation, dd_mul(factor, expansion.factors[j]));
        kernels->add_multiple(whitened, factor, model_get_whitened_column(model, j), rank);
    }
    double whitened_norm = blas_norm(rank, whitened.hi);
    host_free(whitened.hi);
    return satisfies_dependency(violation.hi, expansion.error, whitened_norm);
}
