#include "core/linalg/sweep.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"
#include "core/linalg/gauss_jordan.h"

static int get_column_count(const Sweep *sweep) {
    return sweep->input.predictor_count + 1;
}

static Sweep *allocate_sweep(SweepInput input) {
    int column_count = input.predictor_count + 1;
    Sweep *sweep = NEW(Sweep, 1);
    *sweep = (Sweep){.input = input,
                     .status = NEW(SweepStatus, column_count),
                     .rows = NEW(DdArray, column_count),
                     .stored_columns = NEW(int, column_count)};
    return sweep;
}

/* Slot 0 is scratch space. Slots are aligned, so that no vector spans two cache lines. */
static DdArray get_storage_slot(const Sweep *sweep, int slot) {
    size_t stride = get_padded_width(get_column_count(sweep));
    double *start = align_to_vector(sweep->storage) + 2 * stride * (size_t)slot;
    return (DdArray){start, start + stride};
}

/* In bytes. */
static size_t get_slot_size(const Sweep *sweep) {
    return 2 * get_padded_width(get_column_count(sweep)) * sizeof(double);
}

/* Discards all stored rows, and ensures capacity for `row_count` rows. */
static void reset_storage(Sweep *sweep, int row_count) {
    sweep->stored_count = 0;
    if (row_count <= sweep->row_capacity)
        return;
    if (sweep->storage != nullptr)
        host_free(sweep->storage);
    sweep->storage =
        host_alloc_in_context_of(sweep, get_slot_size(sweep) * ((size_t)row_count + 2));
    sweep->row_capacity = row_count;
}

static DdArray allocate_row(Sweep *sweep, int column) {
    assert(sweep->stored_count < sweep->row_capacity);
    sweep->stored_columns[sweep->stored_count++] = column;
    return sweep->rows[column] = get_storage_slot(sweep, sweep->stored_count);
}

static void discard_row(Sweep *sweep, int column) {
    for (int i = 0; i < sweep->stored_count; i++)
        if (sweep->stored_columns[i] == column)
            sweep->stored_columns[i] = sweep->stored_columns[--sweep->stored_count];
}

/*
 * The sweep operator is its own inverse, so this step both adds and removes `column`. A trial
 * pivots on each column at most once, so it discards the pivot row.
 */
static void pivot_on_column(Sweep *sweep, int column) {
    host_check_interrupts();
    int column_count = get_column_count(sweep);
    DdArray pivot_row = sweep->rows[column];
    DdArray scaled_row = get_storage_slot(sweep, 0);
    dd reciprocal = dd_div(dd_from_double(1), dd_array_get(pivot_row, (size_t)column));
    dd_array_set(pivot_row, (size_t)column, dd_from_double(1));
    memset(scaled_row.hi, 0, get_slot_size(sweep));
    kernels->add_multiple(scaled_row, reciprocal, pivot_row, column_count);
    if (sweep->trial != nullptr)
        memcpy(pivot_row.hi, scaled_row.hi, get_slot_size(sweep));
    else
        discard_row(sweep, column);

    const DdArray *rows = sweep->rows;
    const int *end = sweep->stored_columns + sweep->stored_count;
    for (const int *other = sweep->stored_columns; other < end; other++)
        if (*other != column)
            gauss_jordan_eliminate_entry(rows[*other], scaled_row, column, column_count);
}

/* Returns the error bound of the residual of `column` on the swept columns. */
static ErrorBound compute_error_bound(const Sweep *sweep, int column) {
    const double *combination = sweep->rows[column].hi;
    ErrorBound bound = sweep->input.error[column];
    for (int j = 0; j < sweep->input.predictor_count; j++)
        if (sweep->status[j] == SWEEP_SWEPT)
            error_bound_add(&bound, combination[j], &sweep->input.error[j]);
    return bound;
}

bool sweep_is_independent(const Sweep *sweep, int column) {
    assert(sweep->status[column] != SWEEP_SWEPT);
    return is_independent(sweep->rows[column].hi[column], compute_error_bound(sweep, column));
}

/* Returns an overestimate of the error norm of `column`, for cases far from any threshold. */
static double get_error_sum(const Sweep *sweep, int column) {
    return sweep->input.error[column].rounding + sweep->input.error[column].merging;
}

void sweep_add_column(Sweep *sweep, int column) {
    assert(sweep->status[column] == SWEEP_EXCLUDED);
    bool raises_rank = sweep_is_independent(sweep, column);
    if (raises_rank)
        pivot_on_column(sweep, column);
    sweep->status[column] = raises_rank ? SWEEP_SWEPT : SWEEP_ALIASED;
    sweep->rank += raises_rank;
    sweep->aliased_count += !raises_rank;
}

static void remove_column(Sweep *sweep, int column) {
    assert(sweep->status[column] != SWEEP_EXCLUDED);
    if (sweep->status[column] == SWEEP_SWEPT) {
        pivot_on_column(sweep, column);
        sweep->rank--;
    } else {
        sweep->aliased_count--;
    }
    sweep->status[column] = SWEEP_EXCLUDED;
}

SweepFit sweep_get_fit(const Sweep *sweep) {
    int response = sweep->input.predictor_count;
    double rss = sweep_get_entry(sweep, response, response).hi;
    ErrorBound bound = compute_error_bound(sweep, response);
    /* Errors accumulate over the pivots, so a perfect fit uses the rank test's wider tolerance. */
    bound.rounding = COLLINEAR_TOLERANCE * bound.norm;
    bool is_perfect = !is_independent(rss, bound) &&
                      (sweep->initial_rss == 0 || sweep->rank >= sweep->input.max_rank ||
                       classify_residual(rss, sweep->initial_rss, bound) != RESIDUAL_UNRESOLVED);
    return (SweepFit){sweep->rank, is_perfect || rss < 0 ? 0 : rss};
}

/* After a removal, aliased columns that have become independent are swept. */
static void apply_toggle(Sweep *sweep, int first, int count) {
    int original_rank = sweep->rank;
    for (int column = first; column < first + count; column++) {
        if (sweep->status[column] == SWEEP_EXCLUDED)
            sweep_add_column(sweep, column);
        else
            remove_column(sweep, column);
    }
    for (int column = 0; column < sweep->input.predictor_count && sweep->rank < original_rank;
         column++) {
        if (sweep->status[column] == SWEEP_ALIASED) {
            remove_column(sweep, column);
            sweep_add_column(sweep, column);
        }
    }
}

/*
 * The coefficient of any column on the swept column j is at most its norm, which is below 2, times
 * the square root of diagonal entry j of the inverse.
 */
static void update_propagated_error(Sweep *sweep) {
    sweep->propagated_error = 0;
    for (int j = 0; j < sweep->input.predictor_count; j++)
        if (sweep->status[j] == SWEEP_SWEPT)
            sweep->propagated_error +=
                2 * sqrt(fabs(sweep_get_entry(sweep, j, j).hi)) * get_error_sum(sweep, j);
    sweep->max_propagated_error = fmax(sweep->max_propagated_error, sweep->propagated_error);
}

/* Loads the tableau from the input, and adds the columns whose status is not SWEEP_EXCLUDED. */
static void rebuild_tableau(Sweep *sweep) {
    int column_count = get_column_count(sweep);
    reset_storage(sweep, column_count);
    for (int i = 0; i < column_count; i++) {
        host_check_interrupts();
        sweep->input.load_row(&sweep->input, i, allocate_row(sweep, i));
    }
    SweepStatus *previous_status = sweep->status;
    sweep->status = NEW_IN_CONTEXT_OF(sweep, SweepStatus, column_count);
    sweep->rank = sweep->aliased_count = 0;
    for (int column = 0; column < sweep->input.predictor_count; column++)
        if (previous_status[column] != SWEEP_EXCLUDED)
            sweep_add_column(sweep, column);
    host_free(previous_status);
    sweep->max_propagated_error = 0;
    update_propagated_error(sweep);
}

Sweep *sweep_create(SweepInput input) {
    Sweep *sweep = allocate_sweep(input);
    sweep->trial = allocate_sweep(input);
    sweep->status[0] = input.is_first_constant ? SWEEP_SWEPT : SWEEP_EXCLUDED;
    rebuild_tableau(sweep);
    int response = input.predictor_count;
    sweep->trial->initial_rss = sweep->initial_rss =
        sweep_is_independent(sweep, response) ? sweep_get_entry(sweep, response, response).hi : 0;
    return sweep;
}

/*
 * The tableau retains the rounding errors of the most ill-conditioned fit that it has held, so it
 * is rebuilt when they exceed the error bound of the current fit by MAX_ERROR_RATIO.
 */
void sweep_toggle_columns(Sweep *sweep, int first, int count) {
    constexpr double MAX_ERROR_RATIO = 32;
    assert(sweep->trial != nullptr);
    apply_toggle(sweep, first, count);
    update_propagated_error(sweep);
    if (sweep->propagated_error * MAX_ERROR_RATIO < sweep->max_propagated_error)
        rebuild_tableau(sweep);
}

static void copy_row(Sweep *trial, const Sweep *sweep, int column) {
    memcpy(allocate_row(trial, column).hi, sweep->rows[column].hi, get_slot_size(sweep));
}

/* Returns the trial of `sweep` with the response's row, and capacity for `row_count` more. */
static Sweep *reset_trial(Sweep *sweep, int row_count) {
    Sweep *trial = sweep->trial;
    reset_storage(trial, row_count + 1);
    memcpy(trial->status, sweep->status, sizeof(SweepStatus) * (size_t)get_column_count(sweep));
    trial->rank = sweep->rank;
    trial->aliased_count = sweep->aliased_count;
    copy_row(trial, sweep, sweep->input.predictor_count);
    return trial;
}

Sweep *sweep_begin_trial(Sweep *sweep, const int *columns, int column_count) {
    Sweep *trial = reset_trial(sweep, column_count);
    for (int i = 0; i < column_count; i++)
        copy_row(trial, sweep, columns[i]);
    return trial;
}

/*
 * Sets *fit to the result of toggling `column`, from four entries of the tableau. Returns false if
 * the column may be dependent or the fit may be perfect, which needs the full rank test.
 */
static bool try_scalar_preview(const Sweep *sweep, int column, SweepFit *fit) {
    int response = sweep->input.predictor_count;
    bool is_addition = sweep->status[column] == SWEEP_EXCLUDED;
    dd diagonal = sweep_get_entry(sweep, column, column);
    double column_error = get_error_sum(sweep, column) + sweep->propagated_error;
    if (is_addition ? !is_independent(diagonal.hi, (ErrorBound){.rounding = column_error})
                    : sweep->aliased_count > 0)
        return false;
    dd slope = dd_div(sweep_get_entry(sweep, column, response), diagonal);
    double rss = dd_sub(sweep_get_entry(sweep, response, response),
                        dd_mul(slope, sweep_get_entry(sweep, response, column)))
                     .hi;
    double residual_error = get_error_sum(sweep, response) + sweep->propagated_error +
                            (is_addition ? fabs(slope.hi) * column_error : 0);
    *fit = (SweepFit){sweep->rank + (is_addition ? 1 : -1), rss};
    return is_independent(rss, (ErrorBound){.rounding = residual_error});
}

SweepFit sweep_preview_toggle(Sweep *sweep, int first, int count) {
    host_check_interrupts();
    SweepFit fit;
    if (count == 1 && try_scalar_preview(sweep, first, &fit))
        return fit;
    bool is_removal = sweep->status[first] != SWEEP_EXCLUDED;
    Sweep *trial = reset_trial(sweep, count + (is_removal ? sweep->aliased_count : 0));
    for (int column = 0; column < sweep->input.predictor_count; column++)
        if ((column >= first && column < first + count) ||
            (is_removal && sweep->status[column] == SWEEP_ALIASED))
            copy_row(trial, sweep, column);
    apply_toggle(trial, first, count);
    return sweep_get_fit(trial);
}
