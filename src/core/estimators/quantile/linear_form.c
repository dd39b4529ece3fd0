#include "core/estimators/quantile/linear_form.h"

#include <string.h>

#include "core/base/host.h"

LinearForm linear_form_create(int width) {
    return (LinearForm){width, dd_array_create(get_padded_width(width)), .coef = NEW(dd, width)};
}

void linear_form_free(const LinearForm *form) {
    host_free(form->words.hi);
    host_free(form->coef);
}

void linear_form_clear(const LinearForm *form) {
    memset(form->words.hi, 0, 2 * get_padded_width(form->width) * sizeof(double));
}

void linear_form_sync(const LinearForm *form) {
    for (size_t j = 0; j < (size_t)form->width; j++)
        form->coef[j] = dd_array_get(form->words, j);
}

void linear_form_add_row(const LinearForm *form, dd factor, const Record *record) {
    static double zeros[MAX_COLUMNS];
    Row row = record_get_row(record);
    DdArray entries = {(double *)row.values, row.low != nullptr ? (double *)row.low : zeros};
    /* The kernel reads whole vectors, and a record is not padded. */
    int i = row.dense_count / MAX_LANES * MAX_LANES;
    if (i > 0)
        kernels->add_multiple(form->words, factor, entries, i);
    bool is_unit_factor = factor.hi == 1 && factor.lo == 0;
    for (; i < row.entry_count; i++) {
        size_t column = (size_t)row_get_column(&row, i);
        dd summand = dd_array_get(entries, (size_t)i);
        summand = is_unit_factor ? summand : dd_mul(factor, summand);
        dd sum = two_sum(form->words.hi[column], summand.hi);
        dd_array_set(form->words, column,
                     fast_two_sum(sum.hi, sum.lo + (form->words.lo[column] + summand.lo)));
    }
}

/* Several partial sums hide the latency of an addition. */
DotEstimate compute_dense_dot_estimate(const double *a, const double *b, int count) {
    constexpr int PART_COUNT = 4;
    Vector sums[PART_COUNT] = {};
    Vector magnitudes[PART_COUNT] = {};
    int i = 0;
    while (i + PART_COUNT * LANES <= count) {
#pragma GCC unroll 4
        for (int k = 0; k < PART_COUNT; k++, i += LANES) {
            Vector terms = vector_load(a + i) * vector_load(b + i);
            sums[k] += terms;
            magnitudes[k] += (Vector)((VectorMask)terms & INT64_MAX);
        }
    }
    DotEstimate estimate = {
        vector_sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])),
        vector_sum_lanes((magnitudes[0] + magnitudes[1]) + (magnitudes[2] + magnitudes[3]))};
    for (; i < count; i++) {
        estimate.value += a[i] * b[i];
        estimate.magnitude += fabs(a[i] * b[i]);
    }
    return estimate;
}

double linear_form_bound_error(const LinearForm *form, const Record *record, double magnitude) {
    double error_bound = form->error_bound;
    if (form->extrapolation != nullptr)
        error_bound *= 1 + fabs(compute_dot_estimate(form->extrapolation->words.hi, record).value);
    if (form->coef_error != nullptr)
        error_bound = fmin(error_bound, compute_dot_estimate(form->coef_error, record).magnitude);
    return DD_RELATIVE_ERROR * magnitude + error_bound;
}

double linear_form_evaluate_snapped(const LinearForm *form, const Record *record,
                                    double magnitude) {
    constexpr double MAX_EXTRAPOLATION = 0x1p30;
    double value = linear_form_evaluate_dd(form, record).hi;
    if (value == 0 ||
        fabs(value) > DD_RELATIVE_ERROR * magnitude + MAX_EXTRAPOLATION * form->error_bound)
        return value;
    return fabs(value) <= linear_form_bound_error(form, record, magnitude) ? 0 : value;
}
