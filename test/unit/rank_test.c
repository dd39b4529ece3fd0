#include "core/linalg/rank_test.h"

#include "unit/matrices.h"

UNIT_TEST(rank_test_adds_the_squares_of_both_errors) {
    ErrorBound bound = {.norm = 100, .rounding = 3, .merging = 4};
    CHECK_EQUAL(is_independent(25, bound), false);
    CHECK_EQUAL(is_independent(nextafter(25, INFINITY), bound), true);
    CHECK_EQUAL(is_independent(NAN, bound), false);
    CHECK_EQUAL(is_independent(0, (ErrorBound){}), false);
    CHECK_EQUAL(error_bound_get_threshold(bound), 5);
}

UNIT_TEST(error_bounds_do_not_cancel) {
    ErrorBound bound = {1, 2, 3};
    error_bound_add(&bound, -2, &(ErrorBound){10, 20, 30});
    CHECK_EQUAL(bound.norm, 21);
    CHECK_EQUAL(bound.rounding, 42);
    CHECK_EQUAL(bound.merging, 63);
}

UNIT_TEST(centering_adds_the_error_of_a_float8_mean) {
    ErrorBound bound = error_bound_center((ErrorBound){1, FLOAT4_TOLERANCE, 3});
    CHECK_EQUAL(bound.rounding, FLOAT4_TOLERANCE + COLLINEAR_TOLERANCE);
    CHECK_EQUAL(bound.merging, 6);
}

UNIT_TEST(residuals_are_classified_by_their_significant_digits) {
    ErrorBound bound = {.norm = 1};
    CHECK_EQUAL(classify_residual(0x1p-100, 1, bound), RESIDUAL_ZERO);
    CHECK_EQUAL(classify_residual(0x1p-99, 1, bound), RESIDUAL_RESOLVED);
    /* A small total sum of squares means that the response is nearly constant. */
    CHECK_EQUAL(classify_residual(0x1p-100, 0x1p-81, bound), RESIDUAL_UNRESOLVED);
    CHECK_EQUAL(classify_residual(0x1p-90, 0x1p-40, bound), RESIDUAL_UNRESOLVED);
    CHECK_EQUAL(classify_residual(0x1p-89, 0x1p-40, bound), RESIDUAL_RESOLVED);
}
