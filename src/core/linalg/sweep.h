/*
 * A least-squares fit that columns enter and leave: the sweep operator of Goodnight (1979), "A
 * tutorial on the SWEEP operator", in double-double.
 *
 * The tableau starts as the inner products of the predictors and one response. The row of an
 * unswept column, such as the response, holds its negated coefficients on the swept columns and its
 * residual products with the unswept ones. The block of the swept columns is the inverse of their
 * inner products. Each column is scaled to a norm below 2, and all results are in those units.
 */
#pragma once

#include "core/kernel/kernel.h"
#include "core/linalg/rank_test.h"

/* The matrix of a sweep. It is loaded again whenever the tableau is rebuilt. */
typedef struct SweepInput {
    int predictor_count; /* also the index of the response, which is the last column */
    /* Stores the scaled inner products of column `i` with all columns in `row`. */
    void (*load_row)(const struct SweepInput *input, int i, DdArray row);
    const void *source;      /* for load_row */
    const double *scale;     /* the power of two that each column is multiplied by */
    const ErrorBound *error; /* of each scaled column */
    bool is_first_constant;  /* if so, column 0 is in the fit from the start */
    int64_t max_rank;        /* the dimension of the space that the columns lie in */
} SweepInput;

typedef enum SweepStatus : uint8_t {
    SWEEP_EXCLUDED, /* not in the fit */
    SWEEP_SWEPT,
    SWEEP_ALIASED, /* in the fit, but a linear combination of the swept columns */
} SweepStatus;

typedef struct Sweep {
    SweepInput input;
    int rank;
    int aliased_count;
    SweepStatus *status; /* of each column */
    double initial_rss;  /* of the fit that the sweep starts with */

    /* The tableau. A trial stores only the rows of some columns. */
    DdArray *rows; /* by column; valid for those in `stored_columns` */
    int *stored_columns;
    int stored_count;
    int row_capacity;
    double *storage;

    /* Bound on the error norm that the swept columns add to any residual. */
    double propagated_error;
    double max_propagated_error; /* since the tableau was last rebuilt */
    struct Sweep *trial;         /* nullptr in a trial */
} Sweep;

typedef struct SweepFit {
    int rank;
    double rss; /* scaled; exactly 0 for a perfect fit */
} SweepFit;

/* Returns a sweep of `input` with no column in the fit, except a constant first column. */
Sweep *sweep_create(SweepInput input);
/*
 * Adds the `count` columns from index `first` to the fit of `sweep` if they are excluded, and
 * otherwise removes them. They must be all excluded or all in the fit.
 */
void sweep_toggle_columns(Sweep *sweep, int first, int count);
/* Returns the fit that sweep_toggle_columns(sweep, first, count) would give. */
SweepFit sweep_preview_toggle(Sweep *sweep, int first, int count);
/* Returns the current fit of `sweep`, which may be a trial. */
SweepFit sweep_get_fit(const Sweep *sweep);
/* Returns whether `column`, which is not swept in `sweep`, passes the rank test. */
bool sweep_is_independent(const Sweep *sweep, int column);

/*
 * Returns a trial: a partial copy of `sweep` that only the `column_count` excluded `columns` can
 * enter. It is valid until the next trial or preview of `sweep`.
 */
Sweep *sweep_begin_trial(Sweep *sweep, const int *columns, int column_count);
/* Adds `column` to the fit of the trial `sweep`. Other sweeps need sweep_toggle_columns. */
void sweep_add_column(Sweep *sweep, int column);

/* Returns the entry of the tableau of `sweep` in row `i`, which must be stored, and column `j`. */
static inline dd sweep_get_entry(const Sweep *sweep, int i, int j) {
    return dd_array_get(sweep->rows[i], (size_t)j);
}

/* Returns the unscaled norm of the residual of `fit`, which must come from `sweep`. */
static inline double sweep_get_residual_norm(const Sweep *sweep, SweepFit fit) {
    return sqrt(fit.rss) / sweep->input.scale[sweep->input.predictor_count];
}
