/*
 * F = dᵀ(R·V·Rᵀ)⁻¹d / q, where d = R·coef - r, V is the covariance and q is the rank of R.
 *
 * R·V·Rᵀ can be singular in doubles for a valid test, as for an intercept and a timestamp's
 * slope. But F does not change when the restrictions are recombined. So they are whitened and
 * reduced in double-double, to well-conditioned rows U, and U·M·Uᵀ is then as well
 * conditioned as the whitened covariance M.
 */
#include "core/diagnostics/wald.h"

#include "core/base/host.h"
#include "core/linalg/blas.h"
#include "core/linalg/dense_cholesky.h"
#include "core/linalg/echelon.h"
#include "core/model/coefficients.h"
#include "core/model/distributions.h"
#include "core/model/estimability.h"
#include "core/model/standard_errors.h"

/* Returns U·X for the sparse `u` and an `x` of `count` columns. X and the result are row-major. */
static double *multiply_by_restrictions(const Echelon *u, const double *x, size_t count) {
    double *product = NEW(double, (size_t)u->row_count *count);
    for (int a = 0; a < u->row_count; a++) {
        host_check_interrupts();
        const Equation *row = &u->rows[a];
        for (int j = row->start; j < row->end; j++)
            if (row->coefficients.hi[j] != 0)
                blas_add_multiple((int)count, row->coefficients.hi[j], x + (size_t)j * count,
                                  product + (size_t)a * count);
    }
    return product;
}

/* Returns U·M·Uᵀ / unit. If `m` is nullptr, M is `unit` times the identity. */
static double *compute_restricted_covariance(const Echelon *u, const double *m, double unit) {
    size_t q = (size_t)u->row_count;
    size_t rank = (size_t)u->column_count;
    double *left_product = m != nullptr ? multiply_by_restrictions(u, m, rank) : nullptr;
    double *transposed = NEW(double, rank *q);
    for (size_t a = 0; a < q; a++)
        for (size_t j = 0; j < rank; j++)
            transposed[j * q + a] = left_product != nullptr ? left_product[a * rank + j] / unit
                                                            : u->rows[a].coefficients.hi[j];
    if (left_product != nullptr)
        host_free(left_product);
    double *covariance = multiply_by_restrictions(u, transposed, q);
    host_free(transposed);
    return covariance;
}

/* Returns dᵀ(U·M·Uᵀ)⁻¹d, where d is the right-hand side of `u`. M is `m`, or else scale²·I. */
static double compute_distance(const Echelon *u, const double *m, double scale) {
    double *covariance = compute_restricted_covariance(u, m, scale * scale);
    size_t q = (size_t)u->row_count;
    double *distance = NEW(double, 2 * q);
    double *norms = distance + q;
    for (size_t a = 0; a < q; a++) {
        norms[a] = blas_norm(u->column_count, u->rows[a].coefficients.hi);
        distance[a] = u->rows[a].rhs.hi / scale / norms[a];
        for (size_t b = 0; b <= a; b++)
            covariance[b * q + a] /= norms[a] * norms[b];
    }
    double statistic = dense_cholesky_compute_quadratic_form(covariance, distance, u->row_count,
                                                             NEGLIGIBLE_VARIANCE);
    host_free(covariance);
    host_free(distance);
    return statistic;
}

/* The whitened restrictions, whose right-hand sides are R·coef - r. */
typedef struct Hypothesis {
    Model *model;
    Echelon whitened;
    bool is_violated; /* by more than rounding error */
    bool has_unbounded_estimate;
    bool is_shifted; /* the restrictions are on the model's `coef`, not on the reported coefficients
                      */
} Hypothesis;

static double compute_wald_statistic(const Hypothesis *hypothesis) {
    Model *model = hypothesis->model;
    const Echelon *u = &hypothesis->whitened;
    if (method_has_sigma(model->method) && model_get_sigma(model) == 0)
        return hypothesis->is_violated ? INFINITY : NAN;
    for (int a = 0; a < u->row_count && model->unit_leverage_gram != nullptr; a++) {
        host_check_interrupts();
        if (isnan(model_compute_standard_error(model, u->rows[a].coefficients.hi)))
            return NAN;
    }

    return compute_distance(u, model->covariance,
                            model->covariance != nullptr ? sqrt(model_get_variance_scale(model))
                                                         : model_get_sigma(model));
}

static Hypothesis hypothesis_create(Model *model) {
    return (Hypothesis){.model = model,
                        .whitened = echelon_create(model_get_ldl(model)->rank, 0, nullptr)};
}

/* Adds Σ left[i]·coef[first + i] = right, which must be independent of the earlier equations. */
static void hypothesis_add(Hypothesis *hypothesis, int first, DdArray left, int count, dd right) {
    Model *model = hypothesis->model;
    Equation *row = echelon_begin_equation(&hypothesis->whitened);
    row->rhs = dd_neg(right);
    double abs_sum = fabs(right.hi);
    for (int i = 0; i < count; i++) {
        dd factor = dd_array_get(left, (size_t)i);
        if (factor.hi == 0)
            continue;
        int coefficient_index = first + i;
        hypothesis->has_unbounded_estimate |= model_is_unbounded(model, coefficient_index);
        if (hypothesis->is_shifted)
            kernels->add_multiple(row->coefficients, factor,
                                  model_get_whitened_column(model, coefficient_index),
                                  hypothesis->whitened.column_count);
        else
            model_add_whitened_coefficient(model, coefficient_index, factor, row->coefficients);
        dd product = dd_mul(factor, hypothesis->is_shifted
                                        ? model->coef[coefficient_index]
                                        : model_get_coefficient(model, coefficient_index));
        row->rhs = dd_add(row->rhs, product);
        abs_sum += fabs(product.hi);
    }
    hypothesis->is_violated |= fabs(row->rhs.hi) > COLLINEAR_TOLERANCE * abs_sum;
    echelon_add(&hypothesis->whitened);
}

/* The statistic is NaN unless all `df` restrictions were added. Frees `hypothesis`. */
static WaldTest hypothesis_finish(Hypothesis *hypothesis, int df) {
    Model *model = hypothesis->model;
    bool is_testable = df > 0 && df == hypothesis->whitened.row_count &&
                       model_has_standard_errors(model) && !hypothesis->has_unbounded_estimate;
    WaldTest test = {.f_stat = is_testable ? compute_wald_statistic(hypothesis) / df : NAN,
                     .df = df,
                     .df_resid = model_get_test_df(model)};
    test.p_value = compute_f_p_value(test.f_stat, test.df, test.df_resid);
    if (df == 0)
        test.sum_of_squares = 0;
    else if (df != hypothesis->whitened.row_count || !model_has_classical_tests(model))
        test.sum_of_squares = NAN;
    else if (isfinite(test.f_stat))
        test.sum_of_squares = test.f_stat * df * squared(model_get_sigma(model));
    else
        test.sum_of_squares = compute_distance(&hypothesis->whitened, nullptr, 1);
    echelon_free(&hypothesis->whitened);
    return test;
}

double model_compute_t_statistic(const Model *model, double estimate, double std_err) {
    return std_err == 0 && model->constraints.count > 0 && model->loss > 0 ? NAN
                                                                           : estimate / std_err;
}

bool model_has_classical_tests(const Model *model) {
    return method_is_least_squares(model->method) && model->covariance_type == COVARIANCE_CLASSICAL;
}

void model_require_selected(const Model *model, int coefficient_index, const char *name) {
    if (model->coefficient_status[coefficient_index] == COEFFICIENT_EXCLUDED)
        RAISE_ERROR(ERROR_UNKNOWN_NAME,
                    .message = format_string("the term \"%s\" was not selected", name),
                    .hint = "Test it in the full model, linreg_ols(model).");
}

void model_require_testable(const Model *model) {
    if (!method_has_standard_errors(model->method))
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message =
                        format_string("a test needs standard errors, and a %s model has none",
                                      get_method_info(model->method)->name),
                    .hint = "Fit the model with linreg, linreg_ols or linreg_quantile.");
}

/* Raises an error if the method has no standard errors. Returns whether `model` has estimates. */
static bool check_testable(const Model *model) {
    model_require_testable(model);
    return model_has_estimates(model);
}

/* Returns whether the hypothesis is the same for coefficients about the origins and about zero. */
static bool is_shift_invariant(Model *model, const bool *is_tested) {
    const Design *design = model->design;
    for (int coefficient_index = 0;
         coefficient_index < design->coefficient_count && design->unshift != nullptr;
         coefficient_index++) {
        if (!is_tested[coefficient_index] ||
            model->coefficient_status[coefficient_index] != COEFFICIENT_ESTIMATED)
            continue;
        DdArray function = model_get_coefficient_function(model, coefficient_index);
        for (int other_index = 0; other_index < design->coefficient_count; other_index++)
            if (!is_tested[other_index] && function.hi[other_index] != 0)
                return false;
    }
    return true;
}

/* Returns an empty system of equations on the coefficients of `design`. */
static Echelon create_coefficient_echelon(const Design *design) {
    double *units = NEW(double, design->coefficient_count);
    for (int coefficient_index = 0; coefficient_index < design->coefficient_count;
         coefficient_index++)
        units[coefficient_index] = 1 / design_get_raw_norm(design, coefficient_index);
    return echelon_create(design->coefficient_count, COLLINEAR_TOLERANCE, units);
}

/*
 * Tests that the coefficients with `is_tested` are zero or, if `span` is not nullptr, a combination
 * of its rows. Each tested coefficient that is not a pivot of `span` gives one restriction.
 *
 * Iterates in reverse: whitening is triangular, so trailing coefficients need no elimination.
 */
static WaldTest test_coefficients(Model *model, const bool *is_tested, const Echelon *span) {
    int count = model->design->coefficient_count;
    int span_rank = span != nullptr ? span->row_count : 0;
    bool *is_pivot = NEW(bool, count);
    for (int i = 0; i < span_rank; i++)
        is_pivot[span->rows[i].pivot] = true;
    DdArray left = dd_array_create((size_t)count);
    Hypothesis hypothesis = hypothesis_create(model);
    hypothesis.is_shifted = is_shift_invariant(model, is_tested);
    int df = 0;
    for (int coefficient_index = model->design->coefficient_count - 1; coefficient_index >= 0;
         coefficient_index--) {
        if (!is_tested[coefficient_index] || is_pivot[coefficient_index] ||
            model->coefficient_status[coefficient_index] != COEFFICIENT_ESTIMATED)
            continue;
        for (int i = 0; i < span_rank; i++)
            dd_array_set(
                left, (size_t)span->rows[i].pivot,
                dd_neg(dd_array_get(span->rows[i].coefficients, (size_t)coefficient_index)));
        left.hi[coefficient_index] = 1;
        hypothesis_add(&hypothesis, 0, left, count, dd_from_double(0));
        left.hi[coefficient_index] = 0;
        df++;
    }
    host_free(left.hi);
    host_free(is_pivot);
    return hypothesis_finish(&hypothesis, df);
}

WaldTest wald_test_slopes(Model *model) {
    if (!check_testable(model))
        return UNDEFINED_WALD_TEST;
    bool *is_tested = NEW(bool, model->design->coefficient_count);
    for (int coefficient_index = 1; coefficient_index < model->design->coefficient_count;
         coefficient_index++)
        is_tested[coefficient_index] = true;
    return test_coefficients(model, is_tested, nullptr);
}

WaldTest wald_test_names(Model *model, const char *const *names, int name_count) {
    if (name_count == 0)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT, .message = "terms is empty",
                    .hint = "Name at least one term.");
    if (!check_testable(model))
        return UNDEFINED_WALD_TEST;
    CoefficientResolver *resolver = coefficient_resolver_create(model->design, false);
    bool *is_tested = NEW(bool, model->design->coefficient_count);
    for (int i = 0; i < name_count; i++) {
        CoefficientRange range = coefficient_resolver_find(resolver, names[i]);
        for (int coefficient_index = range.first_coefficient;
             coefficient_index < range.first_coefficient + range.coefficient_count;
             coefficient_index++) {
            model_require_selected(model, coefficient_index, names[i]);
            is_tested[coefficient_index] = true;
        }
    }
    return test_coefficients(model, is_tested, nullptr);
}

/* Returns whether the aliased column of the null `vector` remains without `is_dropped`. */
static bool keeps_aliased_column(const Model *model, const NullVector *vector,
                                 const bool *is_dropped) {
    const Design *design = model->design;
    for (int j = 0; j < design->coefficient_count; j++)
        if (model->coefficient_status[j] == COEFFICIENT_UNDEFINED &&
            design->columns[j] != NO_COLUMN && vector->coefficients[design->columns[j]].hi != 0)
            return !is_dropped[j];
    return false;
}

WaldTest wald_test_submodel(Model *model, const bool *is_dropped) {
    const Design *design = model->design;
    const NullVector *vectors;
    int vector_count = model_get_null_vectors(model, &vectors);
    if (vector_count == 0)
        return test_coefficients(model, is_dropped, nullptr);
    double *whitened_norms = NEW(double, design->coefficient_count);
    for (int j = 0; j < design->coefficient_count; j++)
        if (is_dropped[j] && model->coefficient_status[j] == COEFFICIENT_ESTIMATED)
            whitened_norms[j] =
                blas_norm(model_get_ldl(model)->rank, model_get_whitened_column(model, j).hi);
    Echelon span = create_coefficient_echelon(design);
    for (const NullVector *vector = vectors; vector < vectors + vector_count; vector++) {
        if (!keeps_aliased_column(model, vector, is_dropped))
            continue;
        Equation *row = echelon_begin_equation(&span);
        for (int j = 0; j < design->coefficient_count; j++) {
            if (!is_dropped[j] || model->coefficient_status[j] != COEFFICIENT_ESTIMATED)
                continue;
            dd factor = vector->coefficients[design->columns[j]];
            if (!satisfies_dependency(factor.hi, vector->error, whitened_norms[j]))
                dd_array_set(row->coefficients, (size_t)j, factor);
        }
        echelon_add(&span);
    }
    /* A NaN spreads to the columns without estimates, which must not become pivots. */
    WaldTest test = echelon_is_finite(&span) ? test_coefficients(model, is_dropped, &span)
                                             : UNDEFINED_WALD_TEST;
    echelon_free(&span);
    host_free(whitened_norms);
    return test;
}

WaldTest wald_test_effects(Model *model, const double *effects, int first, int count) {
    Hypothesis hypothesis = hypothesis_create(model);
    for (int k = first; k < first + count; k++) {
        Equation *row = echelon_begin_equation(&hypothesis.whitened);
        row->coefficients.hi[k] = 1;
        row->rhs = dd_from_double(effects[k]);
        hypothesis.is_violated |= effects[k] != 0;
        echelon_add(&hypothesis.whitened);
    }
    return hypothesis_finish(&hypothesis, count);
}

static void check_columns(const Model *model, Restrictions restrictions) {
    int listed_count = 0;
    for (int coefficient_index = 0; coefficient_index < model->design->coefficient_count;
         coefficient_index++)
        listed_count += model->coefficient_status[coefficient_index] != COEFFICIENT_EXCLUDED;
    if (restrictions.column_count != listed_count)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("matrix has %d columns, but the model has %d terms",
                                             restrictions.column_count, listed_count),
                    .hint = "Give a column for each of the model's terms, the intercept included.");
}

/* Returns independent equations on the design's coefficients, equivalent to `restrictions`. */
static Echelon find_independent_restrictions(Model *model, Restrictions restrictions) {
    const Design *design = design_unshift(model->design);
    Echelon echelon = create_coefficient_echelon(design);
    const double *next_entry = restrictions.matrix;
    for (int i = 0; i < restrictions.count; i++) {
        Equation *row = echelon_begin_equation(&echelon);
        for (int coefficient_index = 0; coefficient_index < design->coefficient_count;
             coefficient_index++)
            row->coefficients.hi[coefficient_index] =
                model->coefficient_status[coefficient_index] != COEFFICIENT_EXCLUDED ? *next_entry++
                                                                                     : 0;
        row->rhs = dd_from_double(restrictions.rhs[i]);
        if (echelon_add(&echelon) == EQUATION_CONTRADICTORY)
            RAISE_ERROR(
                ERROR_INVALID_ARGUMENT,
                .message =
                    format_string("restriction %d contradicts itself or those before it", i + 1),
                .detail = "Its row of matrix is a combination of earlier rows, or zero, and its "
                          "rhs is not the same combination.",
                .hint = "Check rhs, or leave the row out.");
    }
    return echelon;
}

/* The test is of the model as reported, in which an aliased coefficient has no value. */
static bool has_only_estimated_coefficients(const Model *model, const Equation *row) {
    for (int coefficient_index = row->start; coefficient_index < row->end; coefficient_index++)
        if (row->coefficients.hi[coefficient_index] != 0 &&
            model->coefficient_status[coefficient_index] != COEFFICIENT_ESTIMATED)
            return false;
    return true;
}

WaldTest wald_test(Model *model, Restrictions restrictions) {
    if (!check_testable(model))
        return UNDEFINED_WALD_TEST;
    check_columns(model, restrictions);
    Echelon independent = find_independent_restrictions(model, restrictions);
    Hypothesis hypothesis = hypothesis_create(model);
    for (int i = independent.row_count - 1; i >= 0; i--) {
        const Equation *row = &independent.rows[i];
        if (!has_only_estimated_coefficients(model, row))
            break;
        hypothesis_add(&hypothesis, row->start,
                       dd_array_slice(row->coefficients, (size_t)row->start), row->end - row->start,
                       row->rhs);
    }
    echelon_free(&independent);
    return hypothesis_finish(&hypothesis, independent.row_count);
}
