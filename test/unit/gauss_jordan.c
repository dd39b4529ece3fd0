/* Gauss-Jordan elimination: explicit inverses, and the reduced echelon form. */
#include "core/linalg/gauss_jordan.h"

#include "core/linalg/echelon.h"
#include "unit/matrices.h"

static PaddedMatrix create_square_matrix(int order) {
    return (PaddedMatrix){dd_array_create((size_t)order * get_padded_width(order)), order, order};
}

static dd compute_dot_product(DdArray row, const double *vector, int count) {
    dd sum = {};
    for (size_t j = 0; j < (size_t)count; j++)
        sum = dd_add(sum, dd_mul_double(dd_array_get(row, j), vector[j]));
    return sum;
}

static void check_inverse(PaddedMatrix inverse, TestMatrix matrix) {
    for (int i = 0; i < matrix.row_count; i++)
        for (int j = 0; j < matrix.column_count; j++)
            CHECK_CLOSE(compute_dot_product(padded_matrix_get_row(inverse, i),
                                            get_column(matrix, j), matrix.row_count),
                        dd_from_double(i == j), DD_TOLERANCE);
}

/* Diagonal dominance makes every diagonal pivot nonzero. */
static TestMatrix draw_diagonally_dominant_matrix(int order) {
    TestMatrix matrix = draw_integer_matrix(order, order);
    for (int j = 0; j < order; j++)
        get_column(matrix, j)[j] = 3 * order;
    return matrix;
}

UNIT_TEST(gauss_jordan_inverse_times_matrix_is_the_identity) {
    for (int order = 1; order <= 2 * MAX_LANES + 1; order++) {
        TestMatrix matrix = draw_diagonally_dominant_matrix(order);
        PaddedMatrix inverse = create_square_matrix(order);
        for (int i = 0; i < order; i++)
            for (int j = 0; j < order; j++)
                padded_matrix_get_row(inverse, i).hi[j] = get_column(matrix, j)[i];
        gauss_jordan_invert(inverse);
        check_inverse(inverse, matrix);
    }
}

UNIT_TEST(gauss_jordan_update_inverts_the_changed_matrix) {
    constexpr int ORDER = MAX_LANES + 3;
    TestMatrix matrix = {ORDER, ORDER, (double[ORDER * ORDER]){}};
    PaddedMatrix inverse = create_square_matrix(ORDER);
    for (int j = 0; j < ORDER; j++)
        get_column(matrix, j)[j] = padded_matrix_get_row(inverse, j).hi[j] = 1;
    for (int step = 0; step < 50; step++) {
        int pivot = draw_index(ORDER);
        double *column = get_column(matrix, pivot);
        for (int i = 0; i < ORDER; i++)
            column[i] = i == pivot ? 3 * ORDER : draw_small_integer();
        dd multipliers[ORDER];
        for (int i = 0; i < ORDER; i++)
            multipliers[i] = compute_dot_product(padded_matrix_get_row(inverse, i), column, ORDER);
        gauss_jordan_update_inverse(inverse, pivot, multipliers, 0x1p-96,
                                    dd_array_create(get_padded_width(ORDER)));
        check_inverse(inverse, matrix);
    }
}

UNIT_TEST(gauss_jordan_update_zeroes_entries_that_cancel) {
    for (int side = -1; side <= 1; side += 2) {
        PaddedMatrix inverse = create_square_matrix(2);
        DdArray row = padded_matrix_get_row(inverse, 1);
        inverse.entries.hi[0] = row.hi[1] = 1;
        row.hi[0] = 1 + 0x1p-40;
        gauss_jordan_update_inverse(inverse, 0, (dd[]){{1, 0}, {1, 0}}, ldexp(1, -40 + side),
                                    dd_array_create(get_padded_width(2)));
        CHECK_EQUAL(row.hi[0], side > 0 ? 0 : 0x1p-40);
    }
}

static EquationStatus add_equation(Echelon *echelon, const double *left, double right) {
    Equation *equation = echelon_begin_equation(echelon);
    for (int j = 0; j < echelon->column_count; j++)
        equation->coefficients.hi[j] = left[j];
    equation->rhs = dd_from_double(right);
    return echelon_add(echelon);
}

UNIT_TEST(echelon_solves_an_integer_system) {
    for (int order = 1; order <= 2 * MAX_LANES + 1; order++) {
        TestMatrix matrix = draw_diagonally_dominant_matrix(order);
        const double *solution = draw_integer_matrix(order, 1).entries;
        Echelon echelon = echelon_create(order, COLLINEAR_TOLERANCE, nullptr);
        for (int i = order - 1; i >= 0; i--) {
            double right = 0;
            for (int j = 0; j < order; j++)
                right += get_column(matrix, i)[j] * solution[j];
            CHECK_EQUAL(add_equation(&echelon, get_column(matrix, i), right), EQUATION_NEW);
        }
        for (int i = 0; i < order; i++) {
            const Equation *row = &echelon.rows[i];
            CHECK_CLOSE(row->rhs, dd_from_double(solution[row->pivot]), DD_TOLERANCE);
            for (int j = 0; j < order; j++)
                CHECK_CLOSE(dd_array_get(row->coefficients, (size_t)j),
                            dd_from_double(j == row->pivot), 0);
        }
        echelon_free(&echelon);
    }
}

/* The second entry is the difference of two summands near 1, so its threshold is 2 tolerances. */
UNIT_TEST(echelon_classifies_equations_at_the_tolerance) {
    constexpr double TOLERANCE = 0x1p-30;
    Echelon echelon = echelon_create(2, TOLERANCE, nullptr);
    CHECK_EQUAL(add_equation(&echelon, (double[]){1, 1}, 5), EQUATION_NEW);
    CHECK_EQUAL(add_equation(&echelon, (double[]){1, 1 + 1.9 * TOLERANCE}, 5), EQUATION_REDUNDANT);
    CHECK_EQUAL(add_equation(&echelon, (double[]){2, 2}, 11), EQUATION_CONTRADICTORY);
    CHECK_EQUAL(add_equation(&echelon, (double[]){1, 1 + 2.1 * TOLERANCE}, 5), EQUATION_NEW);
    CHECK_EQUAL(echelon.row_count, 2);
}

UNIT_TEST(echelon_chooses_the_largest_pivot_in_the_given_units) {
    Echelon echelon = echelon_create(3, 0, (double[]){1, 100, 1});
    add_equation(&echelon, (double[]){5, 1, 7}, 0);
    CHECK_EQUAL(echelon.rows[0].pivot, 1);
}
