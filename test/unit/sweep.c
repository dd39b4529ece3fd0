/* The sweep operator, and the updating QR factorization that is created from a sweep. */
#include "core/linalg/sweep.h"

#include "core/linalg/qr.h"
#include "unit/matrices.h"

constexpr int PREDICTOR_COUNT = 6;
constexpr int RESPONSE = PREDICTOR_COUNT;
constexpr unsigned ALL_PREDICTORS = (1U << PREDICTOR_COUNT) - 1;
constexpr double FLOAT8_TOLERANCE = 1e-11;

static void load_row(const SweepInput *input, int i, DdArray row) {
    const TestMatrix *matrix = input->source;
    for (int j = 0; j < matrix->column_count; j++)
        dd_array_set(
            row, (size_t)j,
            dd_scale(compute_inner_product(*matrix, i, j), input->scale[i] * input->scale[j]));
}

/* The last column of `matrix` is the response. */
static Sweep *create_sweep(const TestMatrix *matrix) {
    double *scale = NEW(double, matrix->column_count);
    ErrorBound *error = NEW(ErrorBound, matrix->column_count);
    for (int j = 0; j < matrix->column_count; j++) {
        ErrorBound bound = compute_column_bound(*matrix, j);
        scale[j] = ldexp(1, -ilogb(bound.norm));
        error[j] = error_bound_scale(bound, scale[j]);
    }
    return sweep_create((SweepInput){.predictor_count = matrix->column_count - 1,
                                     .load_row = load_row,
                                     .source = matrix,
                                     .scale = scale,
                                     .error = error,
                                     .max_rank = matrix->row_count});
}

static void check_fit(const Sweep *sweep, SweepFit actual, ExactFit expected) {
    CHECK_EQUAL(actual.rank, expected.rank);
    CHECK_DOUBLE_CLOSE(squared(sweep_get_residual_norm(sweep, actual)), expected.rss.hi,
                       1e-14 * expected.rss.hi);
}

/* Column 4 depends on columns 0 and 2. Every other response is a perfect fit on columns 1 and 2. */
UNIT_TEST(sweep_updates_equal_exact_refits) {
    const struct {
        int first;
        int count;
    } ranges[] = {{0, 1}, {1, 1}, {2, 2}, {4, 1}, {5, 1}};
    for (int repetition = 0; repetition < 10; repetition++) {
        TestMatrix matrix = draw_integer_matrix(12, PREDICTOR_COUNT + 1);
        set_column_difference(matrix, 4, 0, 2);
        if (repetition % 2 == 1)
            set_column_difference(matrix, RESPONSE, 1, 2);
        Sweep *sweep = create_sweep(&matrix);
        unsigned mask = 0;
        for (int step = 0; step < 100; step++) {
            auto range = ranges[draw_index(COUNT_OF(ranges))];
            mask ^= ((1U << range.count) - 1) << range.first;
            ExactFit expected = compute_exact_fit(matrix, mask, RESPONSE);
            check_fit(sweep, sweep_preview_toggle(sweep, range.first, range.count), expected);
            sweep_toggle_columns(sweep, range.first, range.count);
            check_fit(sweep, sweep_get_fit(sweep), expected);
            CHECK_CLOSE(sweep_get_entry(sweep, RESPONSE, RESPONSE),
                        dd_scale(expected.rss, squared(sweep->input.scale[RESPONSE])),
                        DD_TOLERANCE);
        }
    }
}

UNIT_TEST(sweep_trial_leaves_the_sweep_unchanged) {
    TestMatrix matrix = draw_integer_matrix(12, PREDICTOR_COUNT + 1);
    Sweep *sweep = create_sweep(&matrix);
    sweep_toggle_columns(sweep, 0, 2);
    Sweep *trial = sweep_begin_trial(sweep, (int[]){5, 3}, 2);
    sweep_add_column(trial, 5);
    sweep_add_column(trial, 3);
    check_fit(sweep, sweep_get_fit(trial), compute_exact_fit(matrix, 0b101011, RESPONSE));
    check_fit(sweep, sweep_get_fit(sweep), compute_exact_fit(matrix, 0b000011, RESPONSE));
}

/* The residual of (2, offset) on (1, 0) has the coefficient 2, so its bound is 4 tolerances. */
UNIT_TEST(sweep_detects_rank_at_the_tolerance) {
    for (int side = -1; side <= 1; side += 2) {
        double offset = 4 * COLLINEAR_TOLERANCE * (1 + side * 0x1p-10);
        TestMatrix matrix = {3, 3, (double[]){1, 0, 0, 2, offset, 0, 1, 1, 1}};
        Sweep *sweep = create_sweep(&matrix);
        sweep_toggle_columns(sweep, 0, 1);
        CHECK_EQUAL(sweep_is_independent(sweep, 1), side > 0);
        CHECK_EQUAL(sweep_preview_toggle(sweep, 1, 1).rank, side > 0 ? 2 : 1);
    }
}

UNIT_TEST(sweep_recovers_its_accuracy_after_an_ill_conditioned_fit) {
    TestMatrix matrix = draw_integer_matrix(12, 4);
    ExactFit expected = compute_exact_fit(matrix, 0b100, 3);
    for (int i = 0; i < matrix.row_count; i++)
        get_column(matrix, 1)[i] = get_column(matrix, 0)[i] + 0x1p-36 * get_column(matrix, 1)[i];
    Sweep *sweep = create_sweep(&matrix);
    sweep_toggle_columns(sweep, 0, 3);
    CHECK_EQUAL(sweep->rank, 3);
    sweep_toggle_columns(sweep, 1, 1);
    sweep_toggle_columns(sweep, 0, 1);
    CHECK_CLOSE(sweep_get_entry(sweep, 3, 3),
                dd_scale(expected.rss, squared(sweep->input.scale[3])), DD_TOLERANCE);
}

typedef struct QrFixture {
    TestMatrix matrix;
    const double *scale;
    int columns[PREDICTOR_COUNT]; /* of `matrix`, for each column of `qr` */
    QrFactor qr;
} QrFixture;

static QrFixture create_qr_fixture(void) {
    QrFixture fixture = {.matrix = draw_integer_matrix(12, PREDICTOR_COUNT + 1),
                         .columns = {0, 1, 2, 3, 4, 5}};
    Sweep *sweep = create_sweep(&fixture.matrix);
    fixture.scale = sweep->input.scale;
    fixture.qr = qr_create_from_sweep(sweep_begin_trial(sweep, fixture.columns, PREDICTOR_COUNT),
                                      fixture.columns, PREDICTOR_COUNT);
    return fixture;
}

static double compute_scaled_rss(const QrFixture *fixture, unsigned predictor_mask) {
    return compute_exact_fit(fixture->matrix, predictor_mask, RESPONSE).rss.hi *
           squared(fixture->scale[RESPONSE]);
}

UNIT_TEST(qr_reconstructs_the_inner_products_after_column_swaps) {
    QrFixture fixture = create_qr_fixture();
    int *columns = fixture.columns;
    for (int step = 0; step < 50; step++) {
        for (int i = 0; i < PREDICTOR_COUNT; i++)
            for (int j = i; j <= RESPONSE; j++) {
                double product = 0;
                for (int k = 0; k <= i; k++)
                    product += qr_get_row(&fixture.qr, k)[i] * qr_get_row(&fixture.qr, k)[j];
                int a = columns[i];
                int b = j == RESPONSE ? RESPONSE : columns[j];
                CHECK_DOUBLE_CLOSE(product / fixture.scale[a] / fixture.scale[b],
                                   compute_inner_product(fixture.matrix, a, b).hi,
                                   FLOAT8_TOLERANCE);
            }
        int left = draw_index(PREDICTOR_COUNT - 1);
        qr_swap_columns(&fixture.qr, left);
        int left_column = columns[left];
        columns[left] = columns[left + 1];
        columns[left + 1] = left_column;
    }
}

UNIT_TEST(qr_column_selection_equals_exact_refits) {
    for (unsigned mask = 0; mask <= ALL_PREDICTORS; mask++) {
        QrFixture fixture = create_qr_fixture();
        int fixed_count = draw_index(__builtin_ctz(~mask) + 1);
        int column_count = 0;
        for (int j = fixed_count; j < PREDICTOR_COUNT; j++)
            if (mask >> j & 1)
                fixture.columns[column_count++] = j;
        QrFactor copy = {};
        qr_select_columns(&copy, &fixture.qr, fixed_count, fixture.columns, column_count);
        CHECK_DOUBLE_CLOSE(copy.rss, compute_scaled_rss(&fixture, mask), FLOAT8_TOLERANCE);
        qr_select_columns(&fixture.qr, &fixture.qr, fixed_count, fixture.columns, column_count);
        CHECK_EQUAL(fixture.qr.rss, copy.rss);
    }
}

UNIT_TEST(qr_removal_costs_equal_exact_refits) {
    QrFixture fixture = create_qr_fixture();
    double reciprocals[PREDICTOR_COUNT];
    for (int j = 0; j < PREDICTOR_COUNT; j++)
        reciprocals[j] = 1 / qr_get_row(&fixture.qr, j)[j];
    for (int j = 0; j < PREDICTOR_COUNT; j++) {
        double direction[PREDICTOR_COUNT + 1];
        double expected = compute_scaled_rss(&fixture, ALL_PREDICTORS & ~(1U << j)) -
                          compute_scaled_rss(&fixture, ALL_PREDICTORS);
        CHECK_DOUBLE_CLOSE(qr_compute_removal_cost(&fixture.qr, j, reciprocals, direction),
                           expected, FLOAT8_TOLERANCE);
        double projection = 0;
        for (int i = j; i < PREDICTOR_COUNT; i++)
            projection += direction[i] * qr_get_row(&fixture.qr, i)[RESPONSE];
        CHECK_DOUBLE_CLOSE(fabs(projection), sqrt(expected), FLOAT8_TOLERANCE);
    }
}
