#include "core/linalg/gauss_jordan.h"

#include <assert.h>

#include "core/base/host.h"

void gauss_jordan_invert(PaddedMatrix matrix) {
    assert(matrix.row_count == matrix.column_count);
    int order = matrix.row_count;
    for (int pivot = 0; pivot < order; pivot++) {
        host_check_interrupts();
        DdArray pivot_row = padded_matrix_get_row(matrix, pivot);
        dd diagonal = dd_array_get(pivot_row, (size_t)pivot);
        dd_array_set(pivot_row, (size_t)pivot, dd_from_double(1));
        for (size_t j = 0; j < (size_t)order && (diagonal.hi != 1 || diagonal.lo != 0); j++)
            dd_array_set(pivot_row, j, dd_div(dd_array_get(pivot_row, j), diagonal));
        for (int i = 0; i < order; i++)
            if (i != pivot)
                gauss_jordan_eliminate_entry(padded_matrix_get_row(matrix, i), pivot_row, pivot,
                                             order);
    }
}

void gauss_jordan_update_inverse(PaddedMatrix inverse, int pivot, const dd *multipliers,
                                 double tolerance, DdArray work) {
    assert(pivot >= 0 && pivot < inverse.row_count);
    host_check_interrupts();
    DdArray pivot_row = padded_matrix_get_row(inverse, pivot);
    kernels->add_multiple(work, dd_div(dd_from_double(1), multipliers[pivot]), pivot_row,
                          inverse.column_count);
    for (size_t j = 0; j < (size_t)inverse.column_count; j++)
        dd_array_set(pivot_row, j, dd_array_get(work, j));

    for (int i = 0; i < inverse.row_count; i++) {
        dd multiplier = multipliers[i];
        if (i == pivot || multiplier.hi == 0)
            continue;
        DdArray row = padded_matrix_get_row(inverse, i);
        kernels->add_multiple(row, dd_neg(multiplier), pivot_row, inverse.column_count);
        for (size_t j = 0; j < (size_t)inverse.column_count; j++)
            if (fabs(row.hi[j]) < tolerance * fabs(multiplier.hi * pivot_row.hi[j]))
                dd_array_set(row, j, dd_from_double(0));
    }
}
