/*
 * LAPACK has no routine that updates a QR factorization. In best subsets of about 30 predictors,
 * refactorizing each node with dgelqf takes 1.7 to 2 times the instructions of these updates.
 * Calling dlartg, drot and dtrsv for the short loops here takes 1.12 to 1.15 times.
 */
#include "core/linalg/qr.h"

#include <assert.h>

#include "core/base/host.h"

static void reserve_entries(QrFactor *qr, int row_count, int column_count) {
    qr->stride = (size_t)column_count + 1;
    size_t size = (size_t)row_count * qr->stride;
    if (size <= qr->capacity)
        return;
    if (qr->entries != nullptr)
        host_free(qr->entries);
    qr->entries = NEW(double, size);
    qr->capacity = size;
}

/* A linearly dependent column gets a diagonal of the size of rounding error, and zeros after it. */
QrFactor qr_create_from_sweep(Sweep *trial, const int *columns, int column_count) {
    QrFactor qr = {.column_count = column_count};
    reserve_entries(&qr, column_count, column_count);
    bool *has_residual = NEW(bool, column_count);
    for (int i = 0; i < column_count; i++) {
        has_residual[i] = sweep_is_independent(trial, columns[i]);
        double square = has_residual[i] ? sweep_get_entry(trial, columns[i], columns[i]).hi : 1;
        qr_get_row(&qr, i)[i] = COLLINEAR_TOLERANCE * sqrt(square);
    }
    for (int i = 0; i < column_count; i++) {
        const double *products = trial->rows[columns[i]].hi;
        if (has_residual[i] && sweep_is_independent(trial, columns[i])) {
            double *row = qr_get_row(&qr, i);
            double norm = sqrt(products[columns[i]]);
            for (int j = i; j < column_count; j++)
                row[j] = has_residual[j] ? products[columns[j]] / norm : 0;
            row[column_count] = products[trial->input.predictor_count] / norm;
        }
        sweep_add_column(trial, columns[i]);
    }
    qr.rss = sweep_get_fit(trial).rss;
    return qr;
}

/* Rotates entries `first` to `last` of two rows to eliminate lower[first], which is left unset. */
static inline void apply_givens_rotation(double *restrict upper, double *restrict lower, int first,
                                         int last) {
    double length = sqrt(upper[first] * upper[first] + lower[first] * lower[first]);
    if (length == 0)
        return;
    double cosine = upper[first] / length;
    double sine = lower[first] / length;
    upper[first] = length;
    for (int j = first + 1; j <= last; j++) {
        double upper_entry = upper[j];
        upper[j] = cosine * upper_entry + sine * lower[j];
        lower[j] = cosine * lower[j] - sine * upper_entry;
    }
}

void qr_select_columns(QrFactor *target, const QrFactor *source, int fixed_count,
                       const int *columns, int column_count) {
    QrFactor original = *source;
    int row_count = original.column_count - fixed_count;
    assert(column_count <= row_count);
    /* If `target` is `source`, no entry is overwritten before it is read. */
    reserve_entries(target, row_count, column_count);
    for (int i = 0, first = 0; i < row_count; i++) {
        const double *row = qr_get_row(&original, fixed_count + i);
        double *target_row = qr_get_row(target, i);
        while (first < column_count && columns[first] < fixed_count + i)
            first++;
        for (int j = first; j < column_count; j++)
            target_row[j] = row[columns[j]];
        target_row[column_count] = row[original.column_count];
    }

    for (int j = 0; j < column_count; j++) {
        if (columns[j] - fixed_count > j + 1)
            host_check_interrupts();
        for (int i = columns[j] - fixed_count; i > j; i--)
            apply_givens_rotation(qr_get_row(target, i - 1), qr_get_row(target, i), j,
                                  column_count);
    }
    target->column_count = column_count;
    target->rss = original.rss;
    for (int i = column_count; i < row_count; i++)
        target->rss += qr_get_row(target, i)[column_count] * qr_get_row(target, i)[column_count];
}

void qr_swap_columns(QrFactor *qr, int column) {
    assert(column >= 0 && column + 1 < qr->column_count);
    qr_get_row(qr, column + 1)[column] = 0;
    for (int i = 0; i <= column + 1; i++) {
        double *pair = qr_get_row(qr, i) + column;
        double left = pair[0];
        pair[0] = pair[1];
        pair[1] = left;
    }
    apply_givens_rotation(qr_get_row(qr, column), qr_get_row(qr, column + 1), column,
                          qr->column_count);
}

/* With u the column's row of R⁻¹ and z the response's column, the cost is (u·z)² / u·u. */
double qr_compute_removal_cost(const QrFactor *qr, int column, const double *reciprocals,
                               double *restrict direction) {
    int column_count = qr->column_count;
    const double *column_row = qr_get_row(qr, column);
    for (int j = column + 1; j <= column_count; j++)
        direction[j] = column_row[j];
    direction[column] = -1;
    double square = 1;
    for (int i = column + 1; i < column_count; i++) {
        const double *row = qr_get_row(qr, i);
        double u = direction[i] *= reciprocals[i];
        square += u * u;
        for (int j = i + 1; j <= column_count; j++)
            direction[j] -= u * row[j];
    }
    /* The last entry is now u·z, and the others -u. If u overflowed, 0 is a lower bound. */
    double cost = direction[column_count] * direction[column_count] / square;
    bool is_finite = isfinite(cost + square);
    double scale = -copysign(1 / sqrt(square), direction[column_count]);
    for (int j = column; j < column_count; j++)
        direction[j] = is_finite ? direction[j] * scale : 0;
    return is_finite ? cost : 0;
}
