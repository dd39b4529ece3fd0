/* The updating Cholesky factorization, the dense one, and the test for positive definiteness. */
#include "core/linalg/cholesky.h"

#include <string.h>

#include "core/linalg/dense_cholesky.h"
#include "core/linalg/positive_definite.h"
#include "unit/matrices.h"

/* Appends column columns[factor->size] of `matrix` to `factor`, which holds the earlier ones. */
static void append_column(Cholesky *factor, TestMatrix matrix, const int *columns) {
    dd *row = NEW(dd, factor->size);
    int column = columns[factor->size];
    for (int i = 0; i < factor->size; i++)
        row[i] = compute_inner_product(matrix, columns[i], column);
    cholesky_append(
        factor, row,
        cholesky_compute_next_row(factor, row, compute_inner_product(matrix, column, column)));
    host_free(row);
}

UNIT_TEST(cholesky_pivots_equal_exact_arithmetic) {
    TestMatrix matrix = draw_integer_matrix(12, 7);
    Cholesky factor = cholesky_create(7);
    for (int j = 0; j < 7; j++) {
        append_column(&factor, matrix, (int[]){0, 1, 2, 3, 4, 5, 6});
        CHECK_CLOSE(factor.pivot[j], compute_exact_fit(matrix, (1U << j) - 1, j).rss, DD_TOLERANCE);
    }
}

static void check_integer_solution(const Cholesky *factor, TestMatrix matrix, const int *columns) {
    double *expected = NEW(double, factor->size);
    dd *solution = NEW(dd, factor->size);
    for (int j = 0; j < factor->size; j++) {
        expected[j] = draw_small_integer();
        for (int i = 0; i < factor->size; i++)
            solution[i].hi +=
                compute_inner_product(matrix, columns[i], columns[j]).hi * expected[j];
    }
    cholesky_solve(factor, solution);
    for (int j = 0; j < factor->size; j++)
        CHECK_CLOSE(solution[j], dd_from_double(expected[j]), DD_TOLERANCE);
}

/* Each step removes a few columns and appends them again, which permutes `columns`. */
UNIT_TEST(cholesky_updates_equal_refactorization) {
    constexpr int ORDER = 2 * MAX_LANES + 3;
    TestMatrix matrix = draw_integer_matrix(ORDER + 4, ORDER);
    int columns[ORDER];
    for (int j = 0; j < ORDER; j++)
        columns[j] = j;
    Cholesky factor = cholesky_create(ORDER);
    for (int step = 0; step < 30; step++) {
        while (factor.size < ORDER)
            append_column(&factor, matrix, columns);
        for (int removal_count = 1 + draw_index(ORDER); removal_count > 0; removal_count--) {
            int position = draw_index(factor.size);
            int column = columns[position];
            cholesky_remove(&factor, position);
            memmove(columns + position, columns + position + 1,
                    (size_t)(factor.size - position) * sizeof(int));
            columns[factor.size] = column;
        }
        Cholesky expected = cholesky_create(ORDER);
        for (int j = 0; j < factor.size; j++) {
            append_column(&expected, matrix, columns);
            CHECK_CLOSE(factor.pivot[j], expected.pivot[j], DD_TOLERANCE);
        }
        check_integer_solution(&factor, matrix, columns);
    }
}

/* Removing column 0 multiplies the pivot of the nearly parallel column 1 by about 2^40. */
UNIT_TEST(cholesky_removal_is_accurate_when_a_pivot_grows) {
    TestMatrix matrix = draw_integer_matrix(12, 4);
    for (int i = 0; i < matrix.row_count; i++)
        get_column(matrix, 0)[i] = get_column(matrix, 1)[i] + 0x1p-20 * get_column(matrix, 0)[i];
    const int columns[] = {0, 1, 2, 3};
    Cholesky factor = cholesky_create(4);
    while (factor.size < 4)
        append_column(&factor, matrix, columns);
    cholesky_remove(&factor, 0);
    check_integer_solution(&factor, matrix, columns + 1);
}

/* Returns the inner products of the first `order` columns of `matrix`, in rows of `stride`. */
static double *compute_gram(TestMatrix matrix, int order, int stride) {
    double *gram = NEW(double, (size_t)order *(size_t)stride);
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            gram[i * stride + j] = compute_inner_product(matrix, i, j).hi;
    return gram;
}

UNIT_TEST(dense_quadratic_form_is_the_explained_sum_of_squares) {
    for (int order = 1; order <= 6; order++) {
        TestMatrix matrix = draw_integer_matrix(12, order + 1);
        const double *products =
            compute_gram(matrix, order + 1, order + 1) + (size_t)(order * (order + 1));
        CHECK_DOUBLE_CLOSE(
            dense_cholesky_compute_quadratic_form(compute_gram(matrix, order, order), products,
                                                  order, 1e-9),
            products[order] - compute_exact_fit(matrix, (1U << order) - 1, order).rss.hi, 1e-12);
    }
}

static double compute_diagonal_form(double first, double second, double min_pivot) {
    return dense_cholesky_compute_quadratic_form((double[]){first, 0, 0, second}, (double[]){1, 1},
                                                 2, min_pivot);
}

UNIT_TEST(dense_quadratic_form_rejects_small_pivots) {
    CHECK_EQUAL(compute_diagonal_form(0.25, 4, 0.24), 4.25);
    CHECK(isnan(compute_diagonal_form(0.25, 4, 0.25)), "expected NaN for a pivot of min_pivot");
    CHECK(isnan(compute_diagonal_form(1, INFINITY, 0)), "expected NaN for an infinite entry");
    CHECK(isnan(dense_cholesky_compute_quadratic_form((double[]){0.25}, (double[]){1}, 1, 0.25)),
          "expected NaN for a first pivot of min_pivot");
}

UNIT_TEST(dense_solve_inverts_a_product_on_both_sides) {
    constexpr int ORDER = 5;
    constexpr int STRIDE = 8;
    double *outer = compute_gram(draw_integer_matrix(12, ORDER), ORDER, STRIDE);
    const double *expected = compute_gram(draw_integer_matrix(12, ORDER), ORDER, STRIDE);
    double inner[ORDER * STRIDE] = {};
    for (int j = 0; j < ORDER; j++)
        for (int i = 0; i <= j; i++)
            for (int a = 0; a < ORDER; a++)
                for (int b = 0; b < ORDER; b++)
                    inner[j * STRIDE + i] +=
                        outer[i * STRIDE + a] * expected[a * STRIDE + b] * outer[b * STRIDE + j];
    CHECK_EQUAL(dense_cholesky_solve_both_sides(outer, inner, ORDER, STRIDE), true);
    for (int i = 0; i < ORDER * STRIDE; i++)
        CHECK_DOUBLE_CLOSE(inner[i], expected[i], 1e-11);
    CHECK_EQUAL(dense_cholesky_solve_both_sides((double[]){1, 2, 2, 1}, inner, 2, 2), false);
}

/* The eigenvalues of a tridiagonal matrix of d and -1 are d - 2·cos(kπ / (order + 1)). */
UNIT_TEST(positive_definiteness_changes_at_the_smallest_eigenvalue) {
    constexpr int STRIDE = 12;
    for (int order = 1; order <= STRIDE; order++)
        for (int side = -1; side <= 1; side += 2) {
            double matrix[STRIDE * STRIDE] = {};
            for (int j = 0; j < order; j++) {
                matrix[j * STRIDE + j] = 2 * cos(M_PI / (order + 1)) + side * 1e-12;
                if (j + 1 < order)
                    matrix[j * STRIDE + j + 1] = -1;
            }
            CHECK_EQUAL(is_positive_definite(matrix, order, STRIDE), side > 0);
        }
}
