#include "core/linalg/cholesky.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"

Cholesky cholesky_create(int max_size) {
    int capacity = (int)get_padded_width(max_size);
    dd *pivots = NEW(dd, 2 * capacity);
    return (Cholesky){.capacity = capacity,
                      .rows = dd_array_create(get_padded_row_offset(capacity)),
                      .columns = dd_array_create(get_padded_row_offset(capacity)),
                      .pivot = pivots,
                      .inverse_pivot = pivots + capacity,
                      .work = dd_array_create(2 * (size_t)capacity)};
}

static DdArray get_row(const Cholesky *factor, int i) {
    return dd_array_slice(factor->rows, get_padded_row_offset(i));
}

/*
 * Column `j` is stored from this row, with zeros down to the diagonal. Each step of a substitution
 * then loads the same vectors that the previous step stored, which allows store forwarding.
 */
static int get_first_stored_row(int j) {
    return j / MAX_LANES * MAX_LANES;
}

static DdArray get_column_slice(const Cholesky *factor, int j, int row) {
    size_t start = get_padded_row_offset(factor->capacity - 1 - j);
    return dd_array_slice(factor->columns, start + (size_t)(row - get_first_stored_row(j)));
}

static void load_work(const Cholesky *factor, const dd *x) {
    host_check_interrupts();
    for (int i = 0; i < factor->size; i++)
        dd_array_set(factor->work, (size_t)i, x[i]);
}

/* Replaces `x` by D⁻¹·L⁻¹·x, and leaves L⁻¹·x in factor->work. */
static void substitute_forward(const Cholesky *factor, dd *x) {
    load_work(factor, x);
    for (int j = 0; j < factor->size; j++) {
        dd entry = dd_array_get(factor->work, (size_t)j);
        x[j] = dd_mul(entry, factor->inverse_pivot[j]);
        int first = get_first_stored_row(j);
        if (entry.hi != 0)
            kernels->add_multiple(dd_array_slice(factor->work, (size_t)first), dd_neg(entry),
                                  get_column_slice(factor, j, first), factor->size - first);
    }
}

void cholesky_back_substitute(const Cholesky *factor, const dd *row, dd *combination) {
    load_work(factor, row);
    for (int i = factor->size - 1; i >= 0; i--) {
        combination[i] = dd_array_get(factor->work, (size_t)i);
        if (combination[i].hi != 0)
            kernels->add_multiple(factor->work, dd_neg(combination[i]), get_row(factor, i), i);
    }
}

void cholesky_solve(const Cholesky *factor, dd *x) {
    substitute_forward(factor, x);
    cholesky_back_substitute(factor, x, x);
}

dd cholesky_compute_next_row(const Cholesky *factor, dd *row, dd diagonal) {
    substitute_forward(factor, row);
    return dd_sub(diagonal, dd_array_dot(factor->work, row, factor->size));
}

static void set_pivot(const Cholesky *factor, int i, dd pivot) {
    factor->pivot[i] = pivot;
    factor->inverse_pivot[i] = dd_div(dd_from_double(1), pivot);
}

void cholesky_append(Cholesky *factor, const dd *row, dd pivot) {
    assert(factor->size < factor->capacity);
    int i = factor->size++;
    for (int j = 0; j < i; j++) {
        dd_array_set(get_row(factor, i), (size_t)j, row[j]);
        dd_array_set(get_column_slice(factor, j, i), 0, row[j]);
    }
    set_pivot(factor, i, pivot);
}

/*
 * Sets update_vector -= entry·column, then column += beta·update_vector. If the pivot grows by a
 * large factor, the second sum cancels, so it is computed as pivot_ratio·column +
 * beta·update_vector from the old update_vector (Fletcher and Powell, 1974).
 */
static void update_column(const Cholesky *factor, DdArray column, DdArray update_vector, int count,
                          dd entry, dd beta, dd pivot_ratio) {
    if (pivot_ratio.hi > 0.25) {
        kernels->add_multiple(update_vector, dd_neg(entry), column, count);
        kernels->add_multiple(column, beta, update_vector, count);
        return;
    }
    DdArray old_column = dd_array_slice(factor->work, (size_t)factor->capacity);
    dd_array_copy(old_column, column, (size_t)count);
    for (size_t i = 0; i < (size_t)count; i++)
        dd_array_set(column, i, dd_mul(pivot_ratio, dd_array_get(old_column, i)));
    kernels->add_multiple(column, beta, update_vector, count);
    kernels->add_multiple(update_vector, dd_neg(entry), old_column, count);
}

/*
 * The trailing rows get the rank-one update d·w·wᵀ, for the removed pivot d and column w, by method
 * C1 of Gill, Golub, Murray and Saunders (1974).
 */
void cholesky_remove(Cholesky *factor, int position) {
    assert(position >= 0 && position < factor->size);
    host_check_interrupts();
    int size = --factor->size;
    dd alpha = factor->pivot[position];
    for (int i = get_first_stored_row(position); i < size; i++)
        dd_array_set(factor->work, (size_t)i,
                     i < position ? dd_from_double(0)
                                  : dd_array_get(get_column_slice(factor, position, i + 1), 0));
    for (int j = position; j < size; j++) {
        dd entry = dd_array_get(factor->work, (size_t)j);
        dd weighted = dd_mul(alpha, entry);
        dd old_pivot = factor->pivot[j + 1];
        set_pivot(factor, j, dd_add(old_pivot, dd_mul(weighted, entry)));
        dd pivot_ratio = dd_mul(old_pivot, factor->inverse_pivot[j]);
        alpha = dd_mul(alpha, pivot_ratio);

        int first = get_first_stored_row(j);
        dd_array_copy(get_column_slice(factor, j, j + 1), get_column_slice(factor, j + 1, j + 2),
                      (size_t)(size - 1 - j));
        dd_array_set(factor->work, (size_t)j, dd_from_double(0));
        update_column(factor, get_column_slice(factor, j, first),
                      dd_array_slice(factor->work, (size_t)first), size - first, entry,
                      dd_mul(weighted, factor->inverse_pivot[j]), pivot_ratio);
    }

    for (int j = 0; j < position; j++)
        dd_array_copy(get_column_slice(factor, j, position),
                      get_column_slice(factor, j, position + 1), (size_t)(size - position));
    for (int i = position; i < size; i++) {
        DdArray row = get_row(factor, i);
        dd_array_copy(row, get_row(factor, i + 1), (size_t)position);
        for (int j = position; j < i; j++)
            dd_array_set(row, (size_t)j, dd_array_get(get_column_slice(factor, j, i), 0));
    }
}
