#include "core/linalg/ldl.h"

#include "unit/matrices.h"

/* Loads the unscaled inner products of `matrix`, whose last column is the response. */
static LdlFactorization *load_matrix(TestMatrix matrix) {
    LdlFactorization *factor = ldl_allocate(NEW(char, 1), matrix.column_count - 1, 1);
    for (int i = 0; i < matrix.column_count; i++) {
        factor->rows[i] = (LdlRow){.scale = 1, .error = compute_column_bound(matrix, i)};
        for (int j = 0; j <= i; j++)
            dd_array_set(ldl_get_row(factor, i), (size_t)j, compute_inner_product(matrix, i, j));
    }
    return factor;
}

static LdlFactorization *factorize_matrix(TestMatrix matrix, Pivoting pivoting) {
    LdlFactorization *factor = load_matrix(matrix);
    ldl_factorize(factor, pivoting, false, matrix.row_count);
    return factor;
}

UNIT_TEST(ldl_pivots_and_rank_equal_exact_arithmetic) {
    for (int repetition = 0; repetition < 50; repetition++) {
        TestMatrix matrix = draw_integer_matrix(12, 7);
        int dependent = 2 + draw_index(4);
        set_column_difference(matrix, dependent, draw_index(dependent), draw_index(dependent));
        const LdlFactorization *factor = factorize_matrix(matrix, DROP_DEPENDENT);
        for (int j = 0; j < matrix.column_count; j++) {
            dd expected = compute_exact_fit(matrix, (1U << j) - 1, j).rss;
            CHECK_CLOSE(ldl_get_entry(factor, j, j), expected, DD_TOLERANCE);
            CHECK_EQUAL(factor->rows[j].is_independent, expected.hi != 0);
        }
        CHECK_EQUAL(factor->rank, compute_exact_fit(matrix, 0b111111, 6).rank);
        CHECK_EQUAL(factor->precision_lost, false);
    }
}

/* Checks L⁻¹·A = D·Lᵀ on and below the diagonal, for the factorization `factor` of `matrix`. */
static void check_diagonalization(TestMatrix matrix, const LdlFactorization *factor) {
    int order = matrix.column_count;
    for (int j = 0; j < order; j++) {
        dd *column = NEW(dd, order);
        for (int k = 0; k < order; k++)
            column[k] = compute_inner_product(matrix, k, j);
        for (int i = j; i < order; i++) {
            dd product = column[i];
            for (int k = 0; k < i; k++)
                product = dd_add(product, dd_mul(ldl_get_entry(factor, i, k), column[k]));
            CHECK_CLOSE(product, i == j ? ldl_get_entry(factor, i, i) : dd_from_double(0),
                        DD_TOLERANCE);
        }
    }
}

/* The orders span several vectors. */
UNIT_TEST(ldl_diagonalizes_its_matrix) {
    for (int order = 1; order <= 3 * MAX_LANES + 1; order++) {
        TestMatrix matrix = draw_integer_matrix(order + 8, order);
        check_diagonalization(matrix, factorize_matrix(matrix, DROP_DEPENDENT));
    }
}

/* One level has no row, and a leading column is the difference of two others. */
UNIT_TEST(ldl_diagonalizes_a_matrix_with_a_diagonal_block) {
    constexpr int LEVEL_COUNT = 5 * MAX_LANES + 1;
    for (int start = 0; start <= MAX_LANES + 1; start++) {
        int order = start + LEVEL_COUNT + 1 + draw_index(MAX_LANES + 2);
        TestMatrix matrix = draw_integer_matrix(3 * LEVEL_COUNT, order);
        int empty_level = draw_index(LEVEL_COUNT);
        for (int level = 0; level < LEVEL_COUNT; level++)
            for (int r = 0; r < matrix.row_count; r++)
                get_column(matrix, start + level)[r] = r / 3 == level && level != empty_level;
        if (start > 2)
            set_column_difference(matrix, 2, start + 3, start + 7);
        const LdlFactorization *factor = factorize_matrix(matrix, DROP_DEPENDENT);
        CHECK_EQUAL(factor->rank, order - 2 - (start > 2));
        check_diagonalization(matrix, factor);
    }
}

/* The residual of (2, offset) on (1, 0) has the coefficient 2, so its bound is 4 tolerances. */
UNIT_TEST(ldl_detects_rank_at_the_tolerance) {
    for (int side = -1; side <= 1; side += 2) {
        double offset = 4 * COLLINEAR_TOLERANCE * (1 + side * 0x1p-10);
        TestMatrix matrix = {3, 3, (double[]){1, 0, 0, 2, offset, 0, 1, 1, 1}};
        CHECK_EQUAL(factorize_matrix(matrix, DROP_DEPENDENT)->rank, side > 0 ? 2 : 1);
        CHECK_EQUAL(factorize_matrix(matrix, KEEP_ALL)->rank, 2);
    }
}

UNIT_TEST(ldl_gives_exact_zeros_for_a_perfect_fit) {
    for (int repetition = 0; repetition < 20; repetition++) {
        TestMatrix matrix = draw_integer_matrix(12, 6);
        set_column_difference(matrix, 5, 3, 4);
        const LdlFactorization *factor = factorize_matrix(matrix, DROP_DEPENDENT);
        const double expected[] = {0, 0, 0, -1, 1, 0};
        for (int j = 0; j < matrix.column_count; j++)
            CHECK_CLOSE(ldl_get_entry(factor, 5, j), dd_from_double(expected[j]),
                        fabs(expected[j]) * DD_TOLERANCE);
    }
}

UNIT_TEST(ldl_centers_the_total_if_the_first_column_is_constant) {
    TestMatrix matrix = {3, 3, (double[]){1, 1, 1, 0, 1, 3, 1, 2, 6}};
    LdlFactorization *factor = load_matrix(matrix);
    ldl_factorize(factor, DROP_DEPENDENT, true, 3);
    CHECK_CLOSE(factor->rows[2].total_sum_of_squares, dd_from_double(14), DD_TOLERANCE);
    CHECK_CLOSE(factorize_matrix(matrix, DROP_DEPENDENT)->rows[2].total_sum_of_squares,
                dd_from_double(41), 0);
}

UNIT_TEST(ldl_reports_lost_precision) {
    TestMatrix matrix = draw_integer_matrix(12, 4);
    set_column_difference(matrix, 3, 0, 1);
    LdlFactorization *excess_rank = load_matrix(matrix);
    ldl_factorize(excess_rank, DROP_DEPENDENT, false, 2);
    CHECK_EQUAL(excess_rank->precision_lost, true);

    matrix = draw_integer_matrix(12, 4);
    LdlFactorization *indefinite = load_matrix(matrix);
    ldl_get_row(indefinite, 1).hi[1] = -1;
    ldl_factorize(indefinite, DROP_DEPENDENT, false, 12);
    CHECK_EQUAL(indefinite->precision_lost, true);

    const double merging_errors[] = {1e-7, 1e-3};
    for (size_t i = 0; i < COUNT_OF(merging_errors); i++) {
        LdlFactorization *merged = load_matrix(matrix);
        merged->rows[1].error.merging = merging_errors[i];
        ldl_factorize(merged, DROP_DEPENDENT, false, 12);
        CHECK_EQUAL(merged->precision_lost, i == 1);
    }
}

static dd *compute_products(TestMatrix matrix, int column, double scale) {
    dd *products = NEW(dd, matrix.column_count);
    for (int j = 0; j < matrix.column_count; j++)
        products[j] = dd_scale(compute_inner_product(matrix, j, column), scale);
    return products;
}

UNIT_TEST(ldl_quadratic_form_is_the_explained_sum_of_squares) {
    TestMatrix matrix = draw_integer_matrix(12, 7);
    set_column_difference(matrix, 3, 0, 2);
    const LdlFactorization *factor = factorize_matrix(matrix, DROP_DEPENDENT);
    CHECK_CLOSE(
        ldl_solve_lower(factor, compute_products(matrix, 6, 1)),
        dd_sub(compute_inner_product(matrix, 6, 6), compute_exact_fit(matrix, 0b111111, 6).rss),
        DD_TOLERANCE);
}

static LinearDependency regress_last_column(TestMatrix matrix) {
    constexpr double SCALE = 0.125;
    int last = matrix.column_count - 1;
    LdlRow column = {.scale = SCALE,
                     .error = error_bound_scale(compute_column_bound(matrix, last), SCALE)};
    dd *products = compute_products(matrix, last, SCALE);
    return ldl_regress_column(factorize_matrix(matrix, DROP_DEPENDENT), &column, products,
                              dd_scale(products[last], SCALE), nullptr);
}

UNIT_TEST(ldl_recovers_a_linear_dependency) {
    TestMatrix matrix = draw_integer_matrix(20, 12);
    CHECK_EQUAL(regress_last_column(matrix).is_dependent, false);
    set_column_difference(matrix, 11, 9, 2);
    LinearDependency dependency = regress_last_column(matrix);
    CHECK_EQUAL(dependency.is_dependent, true);
    for (size_t j = 0; j < 11; j++) {
        double expected = (j == 9) - (j == 2);
        CHECK_CLOSE(dd_array_get(dependency.coefficients, j), dd_from_double(expected),
                    fabs(expected) * DD_TOLERANCE);
    }
}

UNIT_TEST(ldl_scale_normalizes_every_exponent) {
    CHECK_EQUAL(ldl_compute_scale(0), 1);
    for (int exponent = -1022; exponent <= 1023; exponent++) {
        double square = ldexp(draw_uniform(1, 2), exponent);
        double scale = ldl_compute_scale(square);
        double scaled = square * scale * scale;
        CHECK(scaled >= 0.5 && scaled < 4, "expected %a scaled into [0.5, 4), found %g", square,
              scaled);
        CHECK_EQUAL(scale, ldexp(1, ilogb(scale)));
    }
}
