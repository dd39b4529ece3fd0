#include "core/linalg/lanczos.h"

#include "unit/matrices.h"

static PackedOperator create_operator(int order, bool is_symmetric) {
    return (PackedOperator){order, is_symmetric, NEW(double, get_triangle_size(order))};
}

static void check_largest_eigenvalue(PackedOperator matrix, double expected) {
    CHECK_DOUBLE_CLOSE(lanczos_compute_largest_eigenvalue(matrix), expected, 1e-11 * expected);
}

/* The eigenvalues are 2 + 2·cos(kπ / (order + 1)), so the largest ones are clustered. */
UNIT_TEST(lanczos_finds_the_eigenvalue_of_the_second_difference_matrix) {
    for (int order = 1; order <= 100; order += 11) {
        PackedOperator matrix = create_operator(order, true);
        for (int i = 0; i < order; i++) {
            matrix.triangle[get_triangle_index(i, i)] = 2;
            if (i > 0)
                matrix.triangle[get_triangle_index(i, i - 1)] = -1;
        }
        check_largest_eigenvalue(matrix, 2 + 2 * cos(M_PI / (order + 1)));
    }
}

/* For a triangle of ones, the largest singular value is 1 / (2·sin(π / (4·order + 2))). */
UNIT_TEST(lanczos_finds_the_eigenvalue_of_a_triangular_product) {
    for (int order = 1; order <= 100; order += 11) {
        PackedOperator matrix = create_operator(order, false);
        for (size_t i = 0; i < get_triangle_size(order); i++)
            matrix.triangle[i] = 1;
        check_largest_eigenvalue(matrix, 1 / squared(2 * sin(M_PI / (4 * order + 2))));
    }
}

/* I + v·vᵀ has two distinct eigenvalues, so the iteration reaches an invariant subspace. */
UNIT_TEST(lanczos_stops_at_an_invariant_subspace) {
    constexpr int ORDER = 30;
    TestMatrix vector = draw_integer_matrix(ORDER, 1);
    PackedOperator matrix = create_operator(ORDER, true);
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j <= i; j++)
            matrix.triangle[get_triangle_index(i, j)] =
                (i == j) + vector.entries[i] * vector.entries[j];
    check_largest_eigenvalue(matrix, 1 + compute_inner_product(vector, 0, 0).hi);
}

UNIT_TEST(lanczos_returns_nan_for_an_infinite_entry) {
    double actual =
        lanczos_compute_largest_eigenvalue((PackedOperator){2, true, (double[]){1, INFINITY, 1}});
    CHECK(isnan(actual), "expected NaN, found %g", actual);
}
