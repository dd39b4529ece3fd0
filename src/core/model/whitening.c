#include "core/model/whitening.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"
#include "core/model/coefficients.h"

typedef struct Whitener {
    int rank;
    bool has_moderate_scales; /* of every estimated column */
    bool has_frequency_weights;
    double leverage_error;
    DdArray matrix;       /* the whitening matrix: a padded row for each column of the statistics */
    DdArray inverse_gram; /* computed on demand; see create_inverse_gram */
    int first_nonzero[];  /* index of the first nonzero element of each row of `matrix` */
} Whitener;

double *model_allocate_whitened(const Model *model) {
    return NEW(double, get_padded_width(model->design->coefficient_count));
}

/* Returns entry (i, j) of L⁻¹. */
static dd get_inverse_entry(const LdlFactorization *ldl, int i, int j) {
    return i == j ? dd_from_double(1) : ldl_get_entry(ldl, i, j);
}

static Whitener *whitener_create(Model *model) {
    const LdlFactorization *ldl = model_get_ldl(model);
    const Design *design = model->design;
    size_t stride = get_padded_width(ldl->rank);
    size_t element_count = (size_t)design->gram.column_count * stride;
    size_t index_size = (size_t)design->gram.column_count * sizeof(int);
    Whitener *whitener = host_alloc_in_context_of(
        model, sizeof(Whitener) + index_size + VECTOR_SIZE + 2 * element_count * sizeof(double));
    double *words = align_to_vector((char *)whitener->first_nonzero + index_size);
    whitener->rank = ldl->rank;
    whitener->has_moderate_scales = true;
    whitener->has_frequency_weights = design_has_flag(design, STATS_FREQUENCY);
    whitener->matrix = (DdArray){words, words + element_count};
    for (int column = 0; column < design->gram.column_count; column++)
        whitener->first_nonzero[column] = (int)stride;

    size_t k = 0;
    for (int i = 0; i < ldl->predictor_count; i++) {
        if (!ldl->rows[i].is_independent)
            continue;
        host_check_interrupts();
        whitener->leverage_error += squared(compute_whitening_error(ldl, i));
        whitener->has_moderate_scales &= is_moderate_scale(ldl->rows[i].scale);
        whitener->first_nonzero[design->columns[ldl->rows[i].coefficient_index]] = (int)k;
        for (int j = 0; j <= i; j++) {
            const LdlRow *source = &ldl->rows[j];
            if (source->is_independent)
                dd_array_set(whitener->matrix,
                             (size_t)design->columns[source->coefficient_index] * stride + k,
                             dd_mul_double(get_inverse_entry(ldl, i, j),
                                           ldl->rows[i].inverse_sqrt_pivot * source->scale));
        }
        k++;
    }
    return whitener;
}

static Whitener *model_get_whitener(Model *model) {
    if (model->whitener == nullptr)
        model->whitener = whitener_create(model);
    return model->whitener;
}

void model_whiten(Model *model, const Row *row, double *z) {
    const Whitener *whitener = model_get_whitener(model);
    kernels->transform_row(row, whitener->matrix, whitener->first_nonzero, whitener->rank, z);
}

/* Returns the row of the matrix of `whitener` for `column`. */
static DdArray get_matrix_row(const Whitener *whitener, int column) {
    return dd_array_slice(whitener->matrix, (size_t)column * get_padded_width(whitener->rank));
}

dd model_project_column(Model *model, int column, const dd *direction) {
    const Whitener *whitener = model_get_whitener(model);
    return dd_array_dot(get_matrix_row(whitener, column), direction, whitener->rank);
}

/* Returns the transpose of gram·W, for the matrix W of `whitener`, without padding. */
static DdArray whiten_gram_rows(const Whitener *whitener, const GramView *gram) {
    size_t stride = get_padded_width(whitener->rank);
    size_t column_count = (size_t)gram->column_count;
    DdArray transposed = dd_array_create((size_t)whitener->rank * column_count);
    DdArray sum = dd_array_create(stride);
    for (int i = 0; i < gram->column_count; i++) {
        if (whitener->first_nonzero[i] >= whitener->rank)
            continue;
        host_check_interrupts();
        memset(sum.hi, 0, 2 * stride * sizeof(double));
        for (int j = 0; j < gram->column_count; j++) {
            dd entry = gram_get(gram, i, j);
            int start = whitener->first_nonzero[j] / MAX_LANES * MAX_LANES;
            if (entry.hi != 0 && start < whitener->rank)
                kernels->add_multiple(dd_array_slice(sum, (size_t)start), entry,
                                      dd_array_slice(get_matrix_row(whitener, j), (size_t)start),
                                      whitener->rank - start);
        }
        for (size_t k = 0; k < (size_t)whitener->rank; k++)
            dd_array_set(transposed, k * column_count + (size_t)i, dd_array_get(sum, k));
    }
    host_free(sum.hi);
    return transposed;
}

double *model_whiten_gram(Model *model, const GramView *gram) {
    assert(gram->column_count == model->design->gram.column_count);
    const Whitener *whitener = model_get_whitener(model);
    int rank = whitener->rank;
    DdArray transposed = whiten_gram_rows(whitener, gram);
    double *matrix = NEW(double, rank *rank);
    double *z = model_allocate_whitened(model);
    for (int i = 0; i < rank; i++) {
        host_check_interrupts();
        DdArray entries = dd_array_slice(transposed, (size_t)i * (size_t)gram->column_count);
        Row row = view_as_dense_row(entries, gram->column_count);
        model_whiten(model, &row, z);
        for (int j = 0; j <= i; j++)
            matrix[i * rank + j] = matrix[j * rank + i] = z[j];
    }
    host_free(z);
    host_free(transposed.hi);
    return matrix;
}

/*
 * Returns W·Wᵀ = (XᵀWX)⁻¹ for the matrix W of `whitener`, as a padded lower triangle over the
 * `column_count` columns of the statistics. The entries below the diagonal are doubled.
 */
[[gnu::noinline]] static DdArray create_inverse_gram(const Whitener *whitener, int column_count) {
    size_t stride = get_padded_width(column_count);
    DdArray transposed = dd_array_create((size_t)whitener->rank * stride);
    for (int i = 0; i < column_count; i++)
        for (int k = whitener->first_nonzero[i]; k < whitener->rank; k++)
            dd_array_set(transposed, (size_t)k * stride + (size_t)i,
                         dd_array_get(get_matrix_row(whitener, i), (size_t)k));

    size_t entry_count = get_padded_row_offset(column_count);
    double *words =
        align_to_vector(NEW_IN_CONTEXT_OF(whitener, double, 2 * entry_count + MAX_LANES));
    DdArray triangle = {words, words + entry_count};
    for (int i = 0; i < column_count; i++) {
        host_check_interrupts();
        DdArray row = dd_array_slice(triangle, get_padded_row_offset(i));
        for (int k = whitener->first_nonzero[i]; k < whitener->rank; k++)
            kernels->add_multiple(row,
                                  dd_scale(dd_array_get(get_matrix_row(whitener, i), (size_t)k), 2),
                                  dd_array_slice(transposed, (size_t)k * stride), i + 1);
        dd_array_set(row, (size_t)i, dd_scale(dd_array_get(row, (size_t)i), 0.5));
        for (size_t j = (size_t)i + 1; j < get_padded_width(i + 1); j++)
            dd_array_set(row, j, dd_from_double(0));
    }
    host_free(transposed.hi);
    return triangle;
}

/* Returns precision·zᵀz for the whitened `row`. */
static double compute_leverage(Model *model, Whitener *whitener, const Row *row, double precision) {
    /* The quadratic form costs entry_count² / 2 products, and whitening entry_count·rank / 2. */
    if (2 * row->entry_count < whitener->rank && whitener->has_moderate_scales) {
        if (whitener->inverse_gram.hi == nullptr)
            whitener->inverse_gram =
                create_inverse_gram(whitener, model->design->gram.column_count);
        double form = kernels->compute_quadratic_form(row, whitener->inverse_gram);
        /* Only whitening ignores a NaN in the response or in a column without an estimate. */
        if (form >= 0)
            return precision * form;
    }
    double z[MAX_WHITENED_LENGTH];
    model_whiten(model, row, z);
    double sqrt_precision = sqrt(precision);
    double leverage = 0;
    for (int k = 0; k < whitener->rank; k++)
        leverage += squared(sqrt_precision * z[k]);
    return leverage;
}

double model_compute_leverage(Model *model, const Row *row) {
    Whitener *whitener = model_get_whitener(model);
    double leverage =
        compute_leverage(model, whitener, row, whitener->has_frequency_weights ? 1 : row->weight);
    return round_unit_leverage(leverage, whitener->leverage_error);
}

double model_get_leverage_error(Model *model) {
    return model_get_whitener(model)->leverage_error;
}

void model_whiten_column(Model *model, int coefficient_index, double *z) {
    const LdlFactorization *ldl = model_get_ldl(model);
    int j = -1;
    for (int i = 0; i < ldl->predictor_count; i++) {
        const LdlRow *row = &ldl->rows[i];
        if (!row->is_independent)
            continue;
        j = row->coefficient_index == coefficient_index ? i : j;
        *z++ = j < 0
                   ? 0
                   : get_inverse_entry(ldl, i, j).hi * row->inverse_sqrt_pivot * ldl->rows[j].scale;
    }
}

DdArray model_get_whitened_column(Model *model, int coefficient_index) {
    assert(model->coefficient_status[coefficient_index] == COEFFICIENT_ESTIMATED);
    return get_matrix_row(model_get_whitener(model), model->design->columns[coefficient_index]);
}

void model_add_whitened_coefficient(Model *model, int coefficient_index, dd factor, DdArray sum) {
    int rank = model_get_ldl(model)->rank;
    if (model->design->unshift == nullptr) {
        kernels->add_multiple(sum, factor, model_get_whitened_column(model, coefficient_index),
                              rank);
        return;
    }
    DdArray function = model_get_coefficient_function(model, coefficient_index);
    for (int j = 0; j < model->design->coefficient_count; j++)
        if (function.hi[j] != 0 && model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            kernels->add_multiple(sum, dd_mul(factor, dd_array_get(function, (size_t)j)),
                                  model_get_whitened_column(model, j), rank);
}

void model_whiten_coefficient(Model *model, int coefficient_index, double *z) {
    if (model->design->unshift == nullptr ||
        model->coefficient_status[coefficient_index] != COEFFICIENT_ESTIMATED) {
        model_whiten_column(model, coefficient_index, z);
        return;
    }
    int rank = model_get_ldl(model)->rank;
    DdArray sum = dd_array_create(get_padded_width(rank));
    model_add_whitened_coefficient(model, coefficient_index, dd_from_double(1), sum);
    memcpy(z, sum.hi, (size_t)rank * sizeof(double));
    host_free(sum.hi);
}

/* The relative error of the sums is at most (COLLINEAR_TOLERANCE / 8)². */
double compute_whitening_error(const LdlFactorization *ldl, int row_index) {
    ErrorBound error = ldl_get_error_bound(ldl, row_index, row_index);
    return (COLLINEAR_TOLERANCE / 8 * error.norm + error.merging) *
           ldl->rows[row_index].inverse_sqrt_pivot;
}
