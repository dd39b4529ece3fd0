/*
 * The R factor of a QR factorization of [X y] in float8, updated by Givens rotations.
 *
 * The columns come from a sweep, which has centered them and projected out its swept columns in
 * double-double. Every operation here is backward stable: for any condition number, a result is
 * exact for columns that differ from those by a few rounding errors.
 */
#pragma once

#include "core/linalg/sweep.h"

/* Initialized to {}. Row-major; entries below the diagonal are never read. */
typedef struct QrFactor {
    int column_count; /* also the row count, and the index of the response's column */
    size_t stride;    /* between rows */
    double *entries;  /* owned */
    size_t capacity;
    double rss; /* of the fit on all the columns */
} QrFactor;

/* Returns row `i` of `qr`. */
static inline double *qr_get_row(const QrFactor *qr, int i) {
    return qr->entries + (size_t)i * qr->stride;
}

/*
 * Adds the `column_count` `columns` to `trial` in order, and returns their R factor. `trial` must
 * come from sweep_begin_trial for those columns.
 */
QrFactor qr_create_from_sweep(Sweep *trial, const int *columns, int column_count);

/*
 * Sets `target` to the R factor of `column_count` ascending `columns` of `source`, after its first
 * `fixed_count` columns are projected out of them and the response. `target` may be `source`.
 */
void qr_select_columns(QrFactor *target, const QrFactor *source, int fixed_count,
                       const int *columns, int column_count);
/* Exchanges the columns of index `column` and `column` + 1 in `qr`. */
void qr_swap_columns(QrFactor *qr, int column);
/*
 * Returns the increase of the rss if `column` is removed from `qr`. `reciprocals` are those of the
 * diagonal. From index `column` on, `direction` is set to the unit vector along the change of the
 * fitted values; it needs qr->column_count + 1 elements.
 */
double qr_compute_removal_cost(const QrFactor *qr, int column, const double *reciprocals,
                               double *direction);
