#include "unit/matrices.h"

int draw_small_integer(void) {
    return draw_index(7) - 3;
}

TestMatrix draw_integer_matrix(int row_count, int column_count) {
    int entry_count = row_count * column_count;
    TestMatrix matrix = {row_count, column_count, NEW(double, entry_count)};
    for (int i = 0; i < entry_count; i++)
        matrix.entries[i] = draw_small_integer();
    return matrix;
}

void set_column_difference(TestMatrix matrix, int target, int a, int b) {
    for (int i = 0; i < matrix.row_count; i++)
        get_column(matrix, target)[i] = get_column(matrix, a)[i] - get_column(matrix, b)[i];
}

dd compute_inner_product(TestMatrix matrix, int i, int j) {
    dd sum = {};
    for (int k = 0; k < matrix.row_count; k++)
        sum = dd_add(sum, two_product(get_column(matrix, i)[k], get_column(matrix, j)[k]));
    return sum;
}

ErrorBound compute_column_bound(TestMatrix matrix, int j) {
    double norm = sqrt(compute_inner_product(matrix, j, j).hi);
    return (ErrorBound){.norm = norm, .rounding = COLLINEAR_TOLERANCE * norm};
}

static dd convert_to_dd(__int128 value) {
    double hi = (double)value;
    return (dd){hi, (double)(value - (__int128)hi)};
}

ExactFit compute_exact_fit(TestMatrix matrix, unsigned predictor_mask, int response) {
    constexpr int MAX_ORDER = 8;
    int order = matrix.column_count;
    CHECK(order <= MAX_ORDER, "expected at most %d columns, found %d", MAX_ORDER, order);
    __int128 minors[MAX_ORDER][MAX_ORDER] = {};
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            minors[i][j] = (__int128)compute_inner_product(matrix, i, j).hi;
    __int128 determinant = 1;
    int rank = 0;
    for (int pivot = 0; pivot < order; pivot++) {
        if ((predictor_mask >> pivot & 1) == 0 || minors[pivot][pivot] == 0)
            continue;
        for (int i = 0; i < order; i++)
            for (int j = 0; j < order; j++)
                if (i != pivot && j != pivot)
                    minors[i][j] = (minors[i][j] * minors[pivot][pivot] -
                                    minors[i][pivot] * minors[pivot][j]) /
                                   determinant;
        determinant = minors[pivot][pivot];
        rank++;
    }
    return (ExactFit){
        rank, dd_div(convert_to_dd(minors[response][response]), convert_to_dd(determinant))};
}

void check_close(dd actual, dd expected, double tolerance, const char *file, int line,
                 const char *expression) {
    double error = fabs(dd_sub(actual, expected).hi);
    if (!(error <= tolerance))
        fail_test(file, line,
                  format_string("%s: expected %.17g within %g, found %.17g (error %g)", expression,
                                expected.hi, tolerance, actual.hi, error));
}
