#include "core/linalg/low_rank.h"

/* Relative to `scales`. Elimination amplifies rounding errors, so the remainder has a margin. */
constexpr double MIN_PIVOT = 0x1p-98;
constexpr double MAX_REMAINDER = 0x1p-88;
constexpr int NO_PIVOT = -1;

/* Returns the index of the largest element of `diagonal` relative to `scales`, or NO_PIVOT. */
static int find_pivot(const dd *diagonal, const double *scales, int order) {
    int pivot = NO_PIVOT;
    double max_ratio = MIN_PIVOT;
    for (int i = 0; i < order; i++)
        if (diagonal[i].hi > max_ratio * scales[i]) {
            max_ratio = diagonal[i].hi / scales[i];
            pivot = i;
        }
    return pivot;
}

/* Appends the column of `pivot` to `factor`, and subtracts its squares from `diagonal`. */
static void append_column(LowRankFactor *factor, ImplicitMatrix matrix, int pivot, dd *diagonal) {
    DdArray column = low_rank_get_column(factor, factor->rank);
    for (int i = 0; i < matrix.order; i++)
        dd_array_set(column, (size_t)i, matrix.get_entry(matrix.context, i, pivot));
    for (int k = 0; k < factor->rank; k++) {
        DdArray earlier = low_rank_get_column(factor, k);
        kernels->add_multiple(column, dd_neg(dd_array_get(earlier, (size_t)pivot)), earlier,
                              matrix.order);
    }
    for (int k = 0; k < factor->rank; k++)
        dd_array_set(column, (size_t)factor->pivots[k], dd_from_double(0));

    dd inverse_root = dd_div(dd_from_double(1), dd_sqrt(diagonal[pivot]));
    for (int i = 0; i < matrix.order; i++) {
        dd entry = dd_mul(dd_array_get(column, (size_t)i), inverse_root);
        dd_array_set(column, (size_t)i, entry);
        diagonal[i] = dd_sub(diagonal[i], dd_mul(entry, entry));
    }
    diagonal[pivot] = dd_from_double(0);
    factor->pivots[factor->rank++] = pivot;
}

LowRankFactor *low_rank_factor_create(ImplicitMatrix matrix, const double *scales, int max_rank) {
    LowRankFactor *factor = NEW(LowRankFactor, 1);
    *factor = (LowRankFactor){
        .order = matrix.order,
        .pivots = NEW(int, max_rank),
        .columns = dd_array_create((size_t)max_rank * get_padded_width(matrix.order))};
    dd *diagonal = NEW(dd, matrix.order);
    for (int i = 0; i < matrix.order; i++)
        diagonal[i] = matrix.get_entry(matrix.context, i, i);
    while (factor->rank < max_rank) {
        host_check_interrupts();
        int pivot = find_pivot(diagonal, scales, matrix.order);
        if (pivot == NO_PIVOT)
            break;
        append_column(factor, matrix, pivot, diagonal);
    }
    for (int i = 0; i < matrix.order; i++)
        if (!(fabs(diagonal[i].hi) <= MAX_REMAINDER * scales[i]))
            return nullptr;
    return factor;
}

dd low_rank_compute_quadratic_form(const LowRankFactor *factor, const dd *x) {
    dd sum = {};
    for (int k = 0; k < factor->rank; k++) {
        dd projection = dd_array_dot(low_rank_get_column(factor, k), x, factor->order);
        sum = dd_add(sum, dd_mul(projection, projection));
    }
    return sum;
}
