#include "core/model/coefficients.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"
#include "core/linalg/gauss_jordan.h"

/* Expresses columns about zero in the estimated columns about the origins. */
typedef struct ColumnExpander {
    Model *model;
    int *index_by_column;           /* the index of an estimated coefficient plus 1, or 0 */
    LinearDependency *dependencies; /* by column; computed on demand */
    /* The latest expansion: */
    dd *factors; /* by coefficient */
    ErrorBound error;
    bool is_complete; /* the estimated columns span every column that it needs */
} ColumnExpander;

static ColumnExpander column_expander_create(Model *model) {
    const Design *design = model->design;
    ColumnExpander expander = {.model = model,
                               .index_by_column = NEW(int, design->gram.column_count),
                               .dependencies = NEW(LinearDependency, design->gram.column_count),
                               .factors = NEW(dd, design->coefficient_count)};
    for (int j = 0; j < design->coefficient_count; j++)
        if (model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            expander.index_by_column[design->columns[j]] = j + 1;
    return expander;
}

/* A column without an estimate, such as a reference level, is replaced by its linear dependency. */
static void add_entry(ColumnExpander *expander, BasisEntry entry) {
    const Design *design = model_get_factored_design(expander->model);
    int index = expander->index_by_column[entry.column] - 1;
    if (index >= 0) {
        expander->factors[index] = dd_add(expander->factors[index], entry.factor);
        return;
    }
    if (entry.column == CONSTANT_COLUMN && design_has_flag(design, STATS_WITHIN))
        return;
    const LdlFactorization *ldl = model_get_ldl(expander->model);
    LinearDependency *dependency = &expander->dependencies[entry.column];
    if (dependency->coefficients.hi == nullptr)
        *dependency = ldl_find_dependency(ldl, design, entry.column);
    expander->is_complete &= dependency->is_dependent;
    error_bound_add(&expander->error, entry.factor.hi, &dependency->error);
    for (size_t i = 0; i < (size_t)ldl->predictor_count && dependency->is_dependent; i++) {
        dd *factor = &expander->factors[ldl->rows[i].coefficient_index];
        if (dependency->coefficients.hi[i] != 0)
            *factor =
                dd_add(*factor, dd_mul(entry.factor, dd_array_get(dependency->coefficients, i)));
    }
}

static void expand_column(ColumnExpander *expander, int column) {
    const Design *design = expander->model->design;
    const BasisChange *change = design->unshift;
    memset(expander->factors, 0, (size_t)design->coefficient_count * sizeof(dd));
    expander->error = (ErrorBound){};
    expander->is_complete = true;
    if (change == nullptr)
        add_entry(expander, (BasisEntry){column, dd_from_double(1)});
    else
        for (int k = change->start[column]; k < change->start[column + 1]; k++)
            add_entry(expander, change->entries[k]);
}

/* Sets column j of the zero `matrix` to the expansion of coefficient j, or to a unit vector. */
static void build_expansion_matrix(Model *model, PaddedMatrix matrix) {
    ColumnExpander expander = column_expander_create(model);
    for (int j = 0; j < matrix.column_count; j++) {
        if (model->coefficient_status[j] != COEFFICIENT_ESTIMATED) {
            padded_matrix_get_row(matrix, j).hi[j] = 1;
            continue;
        }
        expand_column(&expander, model->design->columns[j]);
        if (!expander.is_complete)
            expander.factors[j] = dd_from_double(NAN);
        for (int i = 0; i < matrix.row_count; i++)
            if (expander.factors[i].hi != 0)
                dd_array_set(padded_matrix_get_row(matrix, i), (size_t)j, expander.factors[i]);
    }
}

[[gnu::noinline]] DdArray model_get_coefficient_function(Model *model, int coefficient_index) {
    assert(model->design->unshift != nullptr);
    int order = model->design->coefficient_count;
    PaddedMatrix matrix = {model->coefficient_functions, order, order};
    if (matrix.entries.hi == nullptr) {
        size_t entry_count = (size_t)order * get_padded_width(order);
        double *words = NEW_IN_CONTEXT_OF(model, double, 2 * entry_count);
        matrix.entries = (DdArray){words, words + entry_count};
        build_expansion_matrix(model, matrix);
        gauss_jordan_invert(matrix);
        model->coefficient_functions = matrix.entries;
    }
    return padded_matrix_get_row(matrix, coefficient_index);
}

dd model_get_coefficient(Model *model, int coefficient_index) {
    const Design *design = model->design;
    if (model_is_unbounded(model, coefficient_index))
        return dd_from_double(NAN);
    if (design->unshift == nullptr)
        return model->coef[coefficient_index];
    DdArray function = model_get_coefficient_function(model, coefficient_index);
    dd coefficient = dd_array_dot(function, model->coef, design->coefficient_count);

    /*
     * In a perfect fit the standard errors are 0, so a coefficient within rounding error of 0 is
     * returned as 0; it would otherwise appear significant.
     */
    double abs_sum = 0;
    for (int j = 0; j < design->coefficient_count; j++)
        abs_sum += fabs(function.hi[j] * model->coef[j].hi);
    const LdlFactorization *factor = model_get_ldl(model);
    bool is_perfect_fit =
        !factor->rows[factor->predictor_count + model->response_index].is_independent;
    double tolerance = is_perfect_fit ? COLLINEAR_TOLERANCE / 16 : 0;
    return fabs(coefficient.hi) <= tolerance * abs_sum && isfinite(abs_sum) ? dd_from_double(0)
                                                                            : coefficient;
}

ColumnExpansion model_expand_aliased_column(Model *model, int coefficient_index) {
    const Design *design = model->design;
    ColumnExpander expander = column_expander_create(model);
    expand_column(&expander, design->columns[coefficient_index]);

    for (int column = 0; column < design->gram.column_count; column++)
        if (expander.dependencies[column].coefficients.hi != nullptr)
            host_free(expander.dependencies[column].coefficients.hi);

    host_free(expander.dependencies);
    host_free(expander.index_by_column);
    return (ColumnExpansion){expander.factors, error_bound_get_threshold(expander.error)};
}
