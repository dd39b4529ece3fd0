#include "core/linalg/echelon.h"

#include <string.h>

#include "core/base/host.h"

Echelon echelon_create(int column_count, double tolerance, const double *units) {
    return (Echelon){.column_count = column_count,
                     .rows = NEW(Equation, column_count + 1),
                     .tolerance = tolerance,
                     .units = units,
                     .abs_sum = NEW(double, column_count)};
}

Equation *echelon_begin_equation(Echelon *echelon) {
    host_check_interrupts();
    Equation *row = &echelon->rows[echelon->row_count];
    size_t stride = get_padded_width(echelon->column_count);
    double *words = row->coefficients.hi == nullptr
                        ? NEW(double, 2 * stride)
                        : memset(row->coefficients.hi, 0, 2 * stride * sizeof(double));
    *row = (Equation){.coefficients = {words, words + stride}, .end = echelon->column_count};
    return row;
}

/* Subtracts from `target` the multiple of `source` that zeroes its entry at source->pivot. */
static void eliminate_pivot(Equation *target, const Equation *source) {
    dd factor = dd_neg(dd_array_get(target->coefficients, (size_t)source->pivot));
    size_t start = (size_t)source->start / MAX_LANES * MAX_LANES;
    kernels->add_multiple(dd_array_slice(target->coefficients, start), factor,
                          dd_array_slice(source->coefficients, start), source->end - (int)start);
    dd_array_set(target->coefficients, (size_t)source->pivot, dd_from_double(0));
    target->rhs = dd_add(target->rhs, dd_mul(factor, source->rhs));
    target->start = source->start < target->start ? source->start : target->start;
    target->end = source->end > target->end ? source->end : target->end;
}

/* Eliminates the pivots of the earlier rows from `row`, and zeroes entries that canceled. */
static void reduce_equation(Echelon *echelon, Equation *row) {
    double *abs_sum = echelon->abs_sum;
    double right_abs_sum = fabs(row->rhs.hi);
    for (int j = 0; j < echelon->column_count; j++)
        abs_sum[j] = fabs(row->coefficients.hi[j]);
    for (const Equation *earlier = echelon->rows; earlier < row; earlier++) {
        double factor = row->coefficients.hi[earlier->pivot];
        if (factor == 0)
            continue;
        for (int j = earlier->start; j < earlier->end && echelon->tolerance > 0; j++)
            abs_sum[j] += fabs(factor * earlier->coefficients.hi[j]);
        right_abs_sum += fabs(factor * earlier->rhs.hi);
        eliminate_pivot(row, earlier);
    }
    for (int j = 0; j < echelon->column_count; j++)
        if (fabs(row->coefficients.hi[j]) < echelon->tolerance * abs_sum[j])
            dd_array_set(row->coefficients, (size_t)j, dd_from_double(0));
    if (fabs(row->rhs.hi) < echelon->tolerance * right_abs_sum)
        row->rhs = dd_from_double(0);
}

/*
 * Sets the nonzero range of `row`, and its largest entry as the pivot. Returns false if all are 0.
 */
static bool choose_pivot(const Echelon *echelon, Equation *row) {
    double max_magnitude = 0;
    row->end = 0;
    for (int j = 0; j < echelon->column_count; j++) {
        if (row->coefficients.hi[j] == 0)
            continue;
        double magnitude =
            fabs(row->coefficients.hi[j]) * (echelon->units != nullptr ? echelon->units[j] : 1);
        if (row->end == 0)
            row->start = j;
        if (row->end == 0 || magnitude > max_magnitude) {
            max_magnitude = magnitude;
            row->pivot = j;
        }
        row->end = j + 1;
    }
    return row->end > 0;
}

EquationStatus echelon_add(Echelon *echelon) {
    Equation *row = &echelon->rows[echelon->row_count];
    reduce_equation(echelon, row);
    if (echelon->row_count == echelon->column_count || !choose_pivot(echelon, row))
        return row->rhs.hi == 0 ? EQUATION_REDUNDANT : EQUATION_CONTRADICTORY;

    dd pivot = dd_array_get(row->coefficients, (size_t)row->pivot);
    for (size_t j = (size_t)row->start; j < (size_t)row->end; j++)
        dd_array_set(row->coefficients, j, dd_div(dd_array_get(row->coefficients, j), pivot));
    row->rhs = dd_div(row->rhs, pivot);
    for (Equation *earlier = echelon->rows; earlier < row; earlier++)
        if (earlier->coefficients.hi[row->pivot] != 0)
            eliminate_pivot(earlier, row);
    echelon->row_count++;
    return EQUATION_NEW;
}

bool echelon_is_finite(const Echelon *echelon) {
    for (int i = 0; i < echelon->row_count; i++)
        for (int j = 0; j < echelon->column_count; j++)
            if (!isfinite(echelon->rows[i].coefficients.hi[j]))
                return false;
    return true;
}

void echelon_free(const Echelon *echelon) {
    for (int i = 0; i <= echelon->row_count; i++)
        if (echelon->rows[i].coefficients.hi != nullptr)
            host_free(echelon->rows[i].coefficients.hi);
    host_free(echelon->rows);
    host_free(echelon->abs_sum);
}
