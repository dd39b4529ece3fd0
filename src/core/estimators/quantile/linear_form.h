/*
 * A linear function of a row, evaluated with a reliable sign: first in doubles, then in
 * double-double if cancellation occurred, as in Shewchuk's (1997) adaptive geometric predicates.
 */
#pragma once

#include "core/estimators/quantile/padded_vector.h"
#include "core/estimators/quantile/records.h"
#include "core/kernel/kernel.h"

/* Bound on the rounding error of a double-double sum, relative to the sum of its absolute terms. */
constexpr double DD_RELATIVE_ERROR = 0x1p-88;

/* Each array has `width` elements, one per column. */
typedef struct LinearForm {
    int width;
    DdArray words; /* the coefficients, padded; call linear_form_sync after a change */
    dd *coef;      /* the same coefficients, interleaved */
    /*
     * The error of the coefficients changes the value by at most `error_bound` at the rows that
     * they were solved from. At another row, that bound is multiplied by 1 + |extrapolation(row)|.
     * `coef_error` bounds the error of each coefficient.
     */
    double error_bound;
    const struct LinearForm *extrapolation; /* optional */
    double *coef_error;                     /* optional */
} LinearForm;

typedef struct DotEstimate {
    double value;
    double magnitude; /* the sum of the terms' absolute values */
} DotEstimate;

/* Allocates a form with `width` zero coefficients. */
LinearForm linear_form_create(int width);
/* Frees the arrays that linear_form_create allocated for `form`. */
void linear_form_free(const LinearForm *form);
/* Zeroes form->words. */
void linear_form_clear(const LinearForm *form);
/* Copies form->words to form->coef. */
void linear_form_sync(const LinearForm *form);

/* Adds `factor` times the entries of `record` to form->words. */
void linear_form_add_row(const LinearForm *form, dd factor, const Record *record);

/* Returns the dot product of `count` elements of `a` and `b`, in doubles. It suits long arrays. */
DotEstimate compute_dense_dot_estimate(const double *a, const double *b, int count);

/* Returns the dot product of `record` and `coef`, which is indexed by column, in doubles. */
static inline DotEstimate compute_dot_estimate(const double *coef, const Record *record) {
    constexpr int MIN_LONG_COUNT = 24;
    Row row = record_get_row(record);
    DotEstimate estimate;
    int i = 0;
    if (__builtin_expect(row.dense_count >= MIN_LONG_COUNT, false)) {
        i = row.dense_count;
        estimate = compute_dense_dot_estimate(row.values, coef, i);
    } else {
        Vector sums = {};
        Vector magnitudes = {};
        for (; i + LANES <= row.dense_count; i += LANES) {
            Vector terms = vector_load(row.values + i) * vector_load(coef + i);
            sums += terms;
            magnitudes += (Vector)((VectorMask)terms & INT64_MAX);
        }
        estimate = (DotEstimate){vector_sum_lanes(sums), vector_sum_lanes(magnitudes)};
    }
    for (; i < row.entry_count; i++) {
        double summand = row.values[i] * coef[row_get_column(&row, i)];
        estimate.value += summand;
        estimate.magnitude += fabs(summand);
    }
    return estimate;
}

/* Returns the value of `form` at `record` in double-double. */
static inline dd linear_form_evaluate_dd(const LinearForm *form, const Record *record) {
    Row row = record_get_row(record);
    return kernels->compute_dot_product(&row, form->coef);
}

/*
 * Returns a bound on the error of linear_form_evaluate_dd(form, record). `magnitude` is the sum of
 * the absolute terms, from compute_dot_estimate.
 */
double linear_form_bound_error(const LinearForm *form, const Record *record, double magnitude);
/*
 * Returns the value of `form` at `record` to double precision, or exactly 0 if it is within the
 * error bound. `magnitude` is as for linear_form_bound_error.
 */
double linear_form_evaluate_snapped(const LinearForm *form, const Record *record, double magnitude);

/* Returns whether `estimate` of a value of `form` has about nine correct digits. */
static inline bool is_estimate_accurate(const LinearForm *form, DotEstimate estimate) {
    return fabs(estimate.value) > 0x1p-22 * estimate.magnitude + form->error_bound;
}

/* Returns linear_form_evaluate_snapped of `form` at `record`, to about nine digits. */
static inline double linear_form_evaluate_adaptive(const LinearForm *form, const Record *record) {
    DotEstimate estimate = compute_dot_estimate(form->words.hi, record);
    if (is_estimate_accurate(form, estimate))
        return estimate.value;
    return estimate.magnitude == 0 ? 0
                                   : linear_form_evaluate_snapped(form, record, estimate.magnitude);
}
