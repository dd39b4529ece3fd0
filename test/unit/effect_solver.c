/*
 * The fixed-effects solver. Small problems are compared with a dense projection on the dummies. In
 * large ones, the columns are sums of effects, so they are their own fitted values.
 */
#include <string.h>

#include "core/estimators/fixed_effects/solver.h"
#include "native/spool.h"
#include "unit/effect_rows.h"
#include "unit/matrices.h"

constexpr double TOLERANCE = 1e-10;
constexpr int MAX_ITERATIONS = 1000;

typedef struct SolverTest {
    const EffectRows *rows;
    TestMatrix expected; /* the fitted values */
    EffectProblem problem;
    EffectSolver *solver;
} SolverTest;

static double compute_weighted_product(const EffectRows *rows, const double *a, const double *b) {
    long double sum = 0;
    for (int row = 0; row < rows->row_count; row++)
        sum += (long double)rows->weights[row] * a[row] * b[row];
    return (double)sum;
}

static TestMatrix create_matrix(const EffectRows *rows, int column_count) {
    return (TestMatrix){rows->row_count, column_count, NEW(double, rows->row_count *column_count)};
}

/* Returns an orthonormal basis of the dummies, by Gram-Schmidt with reorthogonalization. */
static TestMatrix orthonormalize_dummies(const EffectRows *rows) {
    TestMatrix basis = create_matrix(rows, (int)get_level_count(rows));
    for (int row = 0; row < rows->row_count; row++)
        for (int k = 0; k < rows->effect_count; k++)
            get_column(basis, (int)get_level(rows, row, k))[row] = 1;
    for (int j = 0; j < basis.column_count; j++) {
        double *column = get_column(basis, j);
        double dummy_norm = sqrt(compute_weighted_product(rows, column, column));
        for (int i = 0; i < 2 * j; i++) {
            double product = compute_weighted_product(rows, column, get_column(basis, i % j));
            for (int row = 0; row < rows->row_count; row++)
                column[row] -= product * get_column(basis, i % j)[row];
        }
        double norm = sqrt(compute_weighted_product(rows, column, column));
        for (int row = 0; row < rows->row_count; row++)
            column[row] = norm > 1e-9 * dummy_norm ? column[row] / norm : 0;
    }
    return basis;
}

static TestMatrix project_on_dummies(const EffectRows *rows, TestMatrix columns) {
    TestMatrix basis = orthonormalize_dummies(rows);
    TestMatrix fitted = create_matrix(rows, columns.column_count);
    for (int c = 0; c < columns.column_count; c++) {
        for (int j = 0; j < basis.column_count; j++) {
            const double *direction = get_column(basis, j);
            double product = compute_weighted_product(rows, get_column(columns, c), direction);
            for (int row = 0; row < rows->row_count; row++)
                get_column(fitted, c)[row] += product * direction[row];
        }
    }
    return fitted;
}

/* Returns columns that are sums of effects, plus noise of size `noise_scale`. */
static TestMatrix draw_columns(const EffectRows *rows, int column_count, double noise_scale) {
    TestMatrix columns = create_matrix(rows, column_count);
    double *effects = NEW(double, get_level_count(rows));
    for (int c = 0; c < column_count; c++) {
        for (size_t level = 0; level < get_level_count(rows); level++)
            effects[level] = draw_uniform(-1, 1) + sin(7.0 * (double)level / rows->level_counts[0]);
        for (int row = 0; row < rows->row_count; row++) {
            get_column(columns, c)[row] = noise_scale * draw_uniform(-1, 1);
            for (int k = 0; k < rows->effect_count; k++)
                get_column(columns, c)[row] += effects[get_level(rows, row, k)];
        }
    }
    return columns;
}

/* Gives the solver the current rows, and sets the sums and scales from `columns`. */
static void load_rows(SolverTest *test, TestMatrix columns) {
    const EffectRows *rows = test->rows;
    effect_solver_clear_rows(test->solver);
    for (int row = 0; row < rows->row_count; row += 150) {
        LevelBatch batch = get_batch(rows, row, (int)fmin(150, rows->row_count - row));
        effect_solver_add_rows(test->solver, &batch);
    }
    size_t stride = get_effect_stride(columns.column_count);
    double *sums = NEW(double, get_level_count(rows) * stride);
    double *scales = NEW(double, columns.column_count);
    for (int c = 0; c < columns.column_count; c++) {
        const double *column = get_column(columns, c);
        scales[c] = sqrt(compute_weighted_product(rows, column, column));
        for (int row = 0; row < rows->row_count; row++)
            for (int k = 0; k < rows->effect_count; k++)
                sums[get_level(rows, row, k) * stride + c] += rows->weights[row] * column[row];
    }
    test->problem.sums = sums;
    test->problem.scales = scales;
}

static SolverTest create_test(const EffectRows *rows, TestMatrix columns, TestMatrix expected) {
    size_t stride = get_effect_stride(columns.column_count);
    SolverTest test = {.rows = rows,
                       .expected = expected,
                       .problem = {.column_count = columns.column_count,
                                   .effects = NEW(double, get_level_count(rows) * stride),
                                   .tolerance = TOLERANCE,
                                   .max_iterations = MAX_ITERATIONS},
                       .solver = effect_solver_create(get_sizes(rows))};
    load_rows(&test, columns);
    return test;
}

static SolverTest create_exact_test(const EffectRows *rows, int column_count) {
    TestMatrix columns = draw_columns(rows, column_count, 0);
    return create_test(rows, columns, columns);
}

/* Solves, checks that the relative error is at most `max_error`, and returns the iteration count.
 */
static int check_solution(const SolverTest *test, double max_error) {
    const EffectRows *rows = test->rows;
    EffectSolution solution = effect_solver_solve(test->solver, &test->problem);
    CHECK(solution.converged, "not converged after %d iterations", solution.iteration_count);
    size_t stride = get_effect_stride(test->problem.column_count);
    double *errors = NEW(double, rows->row_count);
    for (int c = 0; c < test->problem.column_count; c++) {
        for (int row = 0; row < rows->row_count; row++) {
            errors[row] = -get_column(test->expected, c)[row];
            for (int k = 0; k < rows->effect_count; k++)
                errors[row] += test->problem.effects[get_level(rows, row, k) * stride + c];
        }
        double error = sqrt(compute_weighted_product(rows, errors, errors));
        CHECK(error <= max_error * test->problem.scales[c],
              "column %d has relative error %g after %d iterations, with %d effects and %d rows", c,
              error / test->problem.scales[c], solution.iteration_count, rows->effect_count,
              rows->row_count);
    }
    return solution.iteration_count;
}

static void draw_weights(const EffectRows *rows, double max_exponent) {
    for (int row = 0; row < rows->row_count; row++)
        rows->weights[row] = draw_index(10) > 0 ? exp10(draw_uniform(-1, 1) * max_exponent) : 0;
}

typedef enum EffectStructure {
    STRUCTURE_CROSSED,
    STRUCTURE_NESTED,
    STRUCTURE_DISCONNECTED,
    STRUCTURE_COHORT, /* the last effect is the sum of the first two */
    STRUCTURE_COUNT,
} EffectStructure;

static EffectRows draw_small_rows(int effect_count, EffectStructure structure) {
    uint32_t level_counts[MAX_TEST_EFFECTS] = {};
    for (int k = 0; k < effect_count; k++)
        level_counts[k] = 3 * (1 + (uint32_t)draw_index(7));
    EffectRows rows = draw_effect_rows(1 + draw_index(120), level_counts);
    int last = effect_count - 1;
    for (int row = 0; row < rows.row_count; row++) {
        uint32_t *levels = rows.levels[row];
        if (structure == STRUCTURE_NESTED)
            levels[last] = levels[0] / 2 % level_counts[last];
        if (structure == STRUCTURE_COHORT)
            levels[last] = (levels[0] + levels[1]) % level_counts[last];
        for (int k = 0; k < effect_count && structure == STRUCTURE_DISCONNECTED; k++)
            levels[k] = levels[k] / 3 * 3 + (uint32_t)row % 3;
    }
    return rows;
}

UNIT_TEST(effect_solver_equals_projection_on_dummies) {
    for (int trial = 0; trial < 120; trial++) {
        EffectRows rows = draw_small_rows(1 + trial % MAX_TEST_EFFECTS, trial % STRUCTURE_COUNT);
        if (trial % 3 > 0)
            draw_weights(&rows, trial % 3);
        TestMatrix columns = draw_columns(&rows, 1 + draw_index(11), 1);
        SolverTest test = create_test(&rows, columns, project_on_dummies(&rows, columns));
        int iteration_count = check_solution(&test, TOLERANCE);
        CHECK(rows.effect_count > 1 || iteration_count == 0, "one effect took an iteration");
    }
}

UNIT_TEST(effect_solver_stops_at_the_rounding_error) {
    for (int trial = 0; trial < 60; trial++) {
        EffectRows rows = draw_small_rows(2 + trial % 3, trial % STRUCTURE_COUNT);
        TestMatrix columns = draw_columns(&rows, 3, 1);
        SolverTest test = create_test(&rows, columns, project_on_dummies(&rows, columns));
        test.problem.tolerance = 0;
        check_solution(&test, 1e-12);
    }
}

UNIT_TEST(effect_solver_accepts_inconsistent_sums) {
    EffectRows rows = DRAW_EFFECT_ROWS(3000, 300, 200, 20);
    SolverTest test = create_exact_test(&rows, 4);
    for (size_t i = 0; i < get_level_count(&rows) * QUAD_COLUMNS; i++)
        ((double *)test.problem.sums)[i] *= 1 + draw_uniform(0, 1e-8);
    check_solution(&test, 1e-7);
}

UNIT_TEST(effect_solver_is_independent_of_scale) {
    EffectRows rows = DRAW_EFFECT_ROWS(500, 40, 60);
    TestMatrix columns = draw_columns(&rows, 3, 0);
    const double scales[] = {1e-140, 1e140, 0};
    for (int c = 0; c < columns.column_count; c++)
        for (int row = 0; row < rows.row_count; row++)
            get_column(columns, c)[row] *= scales[c];
    SolverTest test = create_test(&rows, columns, columns);
    check_solution(&test, TOLERANCE);
}

UNIT_TEST(effect_solver_warm_starts_and_takes_new_weights) {
    EffectRows rows = DRAW_EFFECT_ROWS(300, 30, 40, 5);
    TestMatrix columns = draw_columns(&rows, 2, 1);
    SolverTest test = create_test(&rows, columns, project_on_dummies(&rows, columns));
    int cold_count = check_solution(&test, TOLERANCE);
    int warm_count = check_solution(&test, TOLERANCE);
    CHECK(warm_count <= 2 && cold_count > 10, "%d and %d iterations", cold_count, warm_count);
    draw_weights(&rows, 2);
    load_rows(&test, columns);
    test.expected = project_on_dummies(&rows, columns);
    check_solution(&test, TOLERANCE);
}

UNIT_TEST(effect_solver_reports_failure) {
    EffectRows rows = DRAW_EFFECT_ROWS(300, 30, 40);
    SolverTest test = create_exact_test(&rows, 1);
    test.problem.max_iterations = 3;
    EffectSolution solution = effect_solver_solve(test.solver, &test.problem);
    CHECK(!solution.converged && solution.iteration_count == 3, "the limit was not reported");
    *(double *)test.problem.sums = NAN;
    CHECK(!effect_solver_solve(test.solver, &test.problem).converged, "a NaN has converged");
}

/* Workers of 4 rows each, some of whom move to a firm within `distance` on a ring. */
static EffectRows draw_ring_rows(uint32_t firm_count, int distance) {
    EffectRows rows = DRAW_EFFECT_ROWS(16 * (int)firm_count, firm_count, 4 * firm_count, 4);
    for (int row = 0; row < rows.row_count; row++) {
        uint32_t firm = row % 4 == 0 ? (uint32_t)row / 16 : rows.levels[row - 1][0];
        if (row % 16 == 1 || draw_index(20) == 0)
            firm += 1 + (uint32_t)draw_index(distance);
        rows.levels[row][0] = firm % firm_count;
        rows.levels[row][1] = (uint32_t)row / 4;
        rows.levels[row][2] = (uint32_t)row % 4;
    }
    return rows;
}

UNIT_TEST(effect_solver_needs_few_iterations_on_badly_connected_graphs) {
    for (int trial = 0; trial < 4; trial++) {
        EffectRows rows = draw_ring_rows(1500, trial < 2 ? 1 : 5);
        if (trial % 2 == 1)
            draw_weights(&rows, 3);
        SolverTest test = create_exact_test(&rows, 2 + trial);
        int iteration_count = check_solution(&test, TOLERANCE);
        CHECK(iteration_count < 100, "trial %d took %d iterations", trial, iteration_count);
    }
}

UNIT_TEST(effect_solver_resolves_a_weak_link) {
    EffectRows rows = DRAW_EFFECT_ROWS(4000, 100, 60);
    for (int row = 1; row < rows.row_count; row++)
        for (int k = 0; k < rows.effect_count; k++)
            rows.levels[row][k] = rows.levels[row][k] / 2 * 2 + (uint32_t)row % 2;
    memcpy(rows.levels[0], (uint32_t[]){0, 1}, 2 * sizeof(uint32_t));
    rows.weights[0] = 1e-4;
    SolverTest test = create_exact_test(&rows, 2);
    check_solution(&test, TOLERANCE);
}

/* A third of the rows are in one group, which exceeds first a block and then the memory limit. */
UNIT_TEST(effect_solver_partitions_and_splits_groups) {
    const size_t memory_limits[] = {64 << 20, 0};
    for (size_t trial = 0; trial < 2 * COUNT_OF(memory_limits); trial++) {
        spool_memory_limit = memory_limits[trial / 2];
        EffectRows rows = DRAW_EFFECT_ROWS(trial == 0 ? 60000 : 20000, 900, 2000, 700);
        for (int row = 0; row < rows.row_count; row += 3)
            rows.levels[row][1] = row % 30 == 0 ? 1999 : 77;
        if (trial % 2 == 1)
            draw_weights(&rows, 1);
        SolverTest test = create_exact_test(&rows, 1 + 4 * (int)(trial % 2));
        check_solution(&test, TOLERANCE);
    }
}
