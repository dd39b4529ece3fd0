/*
 * Let A be the dummies of the effect with the most levels, and R those of the others. AᵀWA is
 * diagonal, so its effects are eliminated exactly. That leaves the Schur complement
 * S = RᵀWR - RᵀWA·(AᵀWA)⁻¹·AᵀWR, which conjugate gradients solve for up to eight columns at once. A
 * product with S subtracts group means in one pass over the cells. The S-norm of the error is the
 * weighted norm of the error of the fitted values, so it is what recurrence.h bounds.
 */
#include "core/estimators/fixed_effects/solver.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "core/base/progress.h"
#include "core/estimators/fixed_effects/preconditioner.h"
#include "core/estimators/fixed_effects/recurrence.h"
#include "core/kernel/kernel.h"

constexpr int MAX_PANEL_COLUMNS = MAX_PANEL_QUADS * QUAD_COLUMNS;

struct EffectSolver {
    CellStore store;
    Preconditioner *preconditioner; /* nullptr until the first solve with the current rows */
    /* The predicted iteration count that last caused a factorization. It outlasts the rows. */
    double slow_iteration_count;
};

/* A number for each column of a panel. */
typedef union PanelRow {
    Quad quads[MAX_PANEL_QUADS];
    double columns[MAX_PANEL_COLUMNS];
} PanelRow;

/* Some columns of a problem. The iteration solves for the change of α, divided by `scales`. */
typedef struct Panel {
    const CellStore *store;
    const Preconditioner *preconditioner;
    int column_count;
    size_t quad_count;
    PanelRow scales;
    /* By level, `stride` quads apart: */
    const Quad *sums;
    Quad *effects;
    size_t stride;
    size_t first_group; /* the first level of the absorbed effect */
    /* By unknown, quad_count quads each: */
    Quad *residual;
    Quad *direction;
    Quad *product;  /* S·direction, and then M⁻¹·residual */
    Quad *solution; /* the average of the iterates */
    Quad *offset;   /* the last iterate minus that average */
    Quad *scratch;  /* for the kernel */
    Recurrence recurrences[MAX_PANEL_COLUMNS];
} Panel;

/* Loops over `index` from 0 to `count` - 1, and checks for interrupts. */
#define FOR_EACH_INDEX(index, count)                                                               \
    for (size_t index = 0, index##_end = (count);                                                  \
         (index) < index##_end && ((index) % 4096 != 0 || (host_check_interrupts(), true));        \
         (index)++)

EffectSolver *effect_solver_create(EffectSizes sizes) {
    EffectSolver *solver = NEW(EffectSolver, 1);
    solver->store = cell_store_create(sizes);
    return solver;
}

void effect_solver_add_rows(EffectSolver *solver, const LevelBatch *batch) {
    assert(solver->preconditioner == nullptr);
    cell_store_add_rows(&solver->store, batch);
}

void effect_solver_clear_rows(EffectSolver *solver) {
    if (solver->preconditioner != nullptr)
        preconditioner_free(solver->preconditioner);
    solver->preconditioner = nullptr;
    cell_store_clear(&solver->store);
}

void effect_solver_free(EffectSolver *solver) {
    effect_solver_clear_rows(solver);
    cell_store_free(&solver->store);
    host_free(solver);
}

/* Return the offsets in panel->sums and panel->effects of a group, and of an unknown. */
static size_t get_group_offset(const Panel *panel, size_t group) {
    return (panel->first_group + group) * panel->stride;
}

static size_t get_unknown_offset(const Panel *panel, size_t unknown) {
    return (unknown < panel->first_group ? unknown : unknown + panel->store->group_count) *
           panel->stride;
}

static void clear_vector(const Panel *panel, Quad *vector) {
    FOR_EACH_INDEX (i, panel->store->unknown_count * panel->quad_count)
        vector[i] = (Quad){};
}

/* The kernel reads panel->direction and adds to panel->product. */
static CellOperands get_operands(const Panel *panel) {
    return (CellOperands){.quad_count = (int)panel->quad_count,
                          .input = panel->direction,
                          .output = panel->product,
                          .group_values = panel->effects + get_group_offset(panel, 0),
                          .group_stride = panel->stride,
                          .scratch = panel->scratch};
}

static void apply_blocks(Spool *blocks, CellOperation operation, CellOperands *operands) {
    for (CellCursor cursor = cell_cursor_open(blocks); cell_cursor_next(&cursor);)
        kernels->apply_cells(&cursor.block, operation, operands);
}

static void divide_by_group_weight(const Panel *panel, size_t group) {
    double weight = panel->store->group_weights[group];
    Quad *effect = panel->effects + get_group_offset(panel, group);
    for (size_t q = 0; q < panel->quad_count; q++)
        effect[q] /= weight > 0 ? weight : INFINITY;
}

/* Solves for the absorbed effect, given the others, which it leaves in panel->direction. */
static void solve_absorbed_effect(const Panel *panel) {
    const CellStore *store = panel->store;
    FOR_EACH_INDEX (j, store->unknown_count)
        for (size_t q = 0; q < panel->quad_count; q++)
            panel->direction[j * panel->quad_count + q] =
                panel->effects[get_unknown_offset(panel, j) + q];
    FOR_EACH_INDEX (group, store->group_count)
        for (size_t q = 0, offset = get_group_offset(panel, group); q < panel->quad_count; q++)
            panel->effects[offset + q] = panel->sums[offset + q];
    CellOperands operands = get_operands(panel);
    apply_blocks(store->whole_blocks, CELLS_GATHER, &operands);
    apply_blocks(store->split_blocks, CELLS_GATHER, &operands);
    FOR_EACH_INDEX (group, store->group_count)
        divide_by_group_weight(panel, group);
}

/* Sets panel->residual to that of panel->effects. Must follow solve_absorbed_effect. */
static void compute_residual(const Panel *panel) {
    clear_vector(panel, panel->product);
    CellOperands operands = get_operands(panel);
    apply_blocks(panel->store->whole_blocks, CELLS_SCATTER, &operands);
    apply_blocks(panel->store->split_blocks, CELLS_SCATTER, &operands);
    FOR_EACH_INDEX (j, panel->store->unknown_count)
        for (size_t q = 0, i = j * panel->quad_count; q < panel->quad_count; q++, i++)
            panel->residual[i] =
                (panel->sums[get_unknown_offset(panel, j) + q] - panel->product[i]) /
                panel->scales.quads[q];
}

/*
 * Adds S·direction to panel->product, and stores directionᵀ·S·direction in `energy`. The mean of a
 * split group needs a pass of its own, and overwrites the group's effect.
 */
static void multiply_direction(const Panel *panel, PanelRow *energy) {
    const CellStore *store = panel->store;
    CellOperands operands = get_operands(panel);
    apply_blocks(store->whole_blocks, CELLS_DEMEAN, &operands);
    for (uint32_t i = 0; i < store->split_group_count; i++)
        memset(panel->effects + get_group_offset(panel, store->split_groups[i]), 0,
               panel->quad_count * sizeof(Quad));
    apply_blocks(store->split_blocks, CELLS_GATHER, &operands);
    for (uint32_t i = 0; i < store->split_group_count; i++)
        divide_by_group_weight(panel, store->split_groups[i]);
    apply_blocks(store->split_blocks, CELLS_SCATTER, &operands);
    memcpy(energy, operands.energy, sizeof(PanelRow));
}

/* Sets panel->product to M⁻¹·residual, and `rho` to its inner product with the residual. */
static void precondition_residual(const Panel *panel, PanelRow *rho) {
    preconditioner_apply(panel->preconditioner, panel->residual, panel->product,
                         (int)panel->quad_count);
    *rho = (PanelRow){};
    FOR_EACH_INDEX (j, panel->store->unknown_count)
        for (size_t q = 0, i = j * panel->quad_count; q < panel->quad_count; q++, i++)
            rho->quads[q] += panel->residual[i] * panel->product[i];
}

static void start_iteration(Panel *panel, double tolerance) {
    compute_residual(panel);
    PanelRow rho;
    precondition_residual(panel, &rho);
    for (int c = 0; c < panel->column_count; c++)
        panel->recurrences[c] = recurrence_create(rho.columns[c], tolerance);
    FOR_EACH_INDEX (i, panel->store->unknown_count * panel->quad_count) {
        panel->direction[i] = panel->product[i];
        panel->product[i] = panel->solution[i] = panel->offset[i] = (Quad){};
    }
}

static void take_step(Panel *panel) {
    PanelRow energy;
    PanelRow step_length = {};
    multiply_direction(panel, &energy);
    for (int c = 0; c < panel->column_count; c++) {
        recurrence_start_step(&panel->recurrences[c], energy.columns[c]);
        step_length.columns[c] = panel->recurrences[c].step.step_length;
    }
    FOR_EACH_INDEX (j, panel->store->unknown_count)
        for (size_t q = 0, i = j * panel->quad_count; q < panel->quad_count; q++, i++)
            panel->residual[i] -= step_length.quads[q] * panel->product[i];

    PanelRow rho;
    PanelRow direction_factor = {};
    PanelRow iterate_weight = {};
    precondition_residual(panel, &rho);
    for (int c = 0; c < panel->column_count; c++) {
        recurrence_finish_step(&panel->recurrences[c], rho.columns[c]);
        direction_factor.columns[c] = panel->recurrences[c].step.direction_factor;
        iterate_weight.columns[c] = panel->recurrences[c].iterate_weight;
    }
    FOR_EACH_INDEX (j, panel->store->unknown_count) {
        for (size_t q = 0, i = j * panel->quad_count; q < panel->quad_count; q++, i++) {
            Quad offset = panel->offset[i] + step_length.quads[q] * panel->direction[i];
            Quad change = iterate_weight.quads[q] * offset;
            panel->solution[i] += change;
            panel->offset[i] = offset - change;
            panel->direction[i] =
                panel->product[i] + direction_factor.quads[q] * panel->direction[i];
            panel->product[i] = (Quad){};
        }
    }
}

/* Adds the solution to panel->effects, and returns whether every column has converged. */
static bool finish_iteration(const Panel *panel) {
    FOR_EACH_INDEX (j, panel->store->unknown_count)
        for (size_t q = 0, i = j * panel->quad_count; q < panel->quad_count; q++, i++)
            panel->effects[get_unknown_offset(panel, j) + q] +=
                panel->scales.quads[q] * panel->solution[i];
    solve_absorbed_effect(panel);
    bool converged = true;
    for (int c = 0; c < panel->column_count; c++) {
        converged &= panel->recurrences[c].status == RECURRENCE_CONVERGED;
        recurrence_free(&panel->recurrences[c]);
    }
    return converged;
}

/* Returns the iteration count. Restarts with a factored preconditioner if convergence is slow. */
static int iterate_panel(EffectSolver *solver, Panel *panel, const EffectProblem *problem) {
    for (int iteration = 0;; iteration++) {
        double remaining_steps = 0;
        int active_count = 0;
        double max_squared_norm = 0;
        for (int c = 0; c < panel->column_count; c++) {
            const Recurrence *recurrence = &panel->recurrences[c];
            if (recurrence->status == RECURRENCE_ACTIVE) {
                active_count++;
                remaining_steps = fmax(remaining_steps, recurrence->remaining_steps);
                max_squared_norm = fmax(max_squared_norm, recurrence->rho * recurrence->phi);
            }
        }
        if (active_count == 0 || iteration >= problem->max_iterations)
            return iteration;
        REPORT_PROGRESS("fixed effects: iteration %d, with a residual of %.1e times the tolerance",
                        iteration + 1, sqrt(max_squared_norm) / problem->tolerance);
        if (preconditioner_should_factor(solver->preconditioner, remaining_steps)) {
            finish_iteration(panel);
            solver->slow_iteration_count = remaining_steps;
            preconditioner_factor(solver->preconditioner, remaining_steps);
            start_iteration(panel, problem->tolerance);
        }
        take_step(panel);
    }
}

/* Solves the columns of `problem` from `first_column` that fit in a panel. */
static EffectSolution solve_panel(EffectSolver *solver, const EffectProblem *problem,
                                  int first_column) {
    const CellStore *store = &solver->store;
    int remaining_count = problem->column_count - first_column;
    int column_count = remaining_count < MAX_PANEL_COLUMNS ? remaining_count : MAX_PANEL_COLUMNS;
    Panel panel = {.store = store,
                   .preconditioner = solver->preconditioner,
                   .column_count = column_count,
                   .quad_count = get_effect_stride(column_count) / QUAD_COLUMNS,
                   .sums = (const Quad *)(problem->sums + first_column),
                   .effects = (Quad *)(problem->effects + first_column),
                   .stride = get_effect_stride(problem->column_count) / QUAD_COLUMNS,
                   .first_group = get_first_level(store->sizes, store->absorbed_effect)};
    if (store->unknown_count == 0) {
        solve_absorbed_effect(&panel);
        return (EffectSolution){.converged = true};
    }
    for (int c = 0; c < MAX_PANEL_COLUMNS; c++) {
        bool has_scale = c < column_count && problem->scales[first_column + c] > 0;
        panel.scales.columns[c] = has_scale ? problem->scales[first_column + c] : 1;
    }
    Quad **vectors[] = {&panel.residual, &panel.direction, &panel.product,
                        &panel.solution, &panel.offset,    &panel.scratch};
    void *allocations[COUNT_OF(vectors)];
    for (size_t v = 0; v < COUNT_OF(vectors); v++) {
        host_check_interrupts();
        size_t length = vectors[v] == &panel.scratch ? MAX_BLOCK_CELLS : store->unknown_count;
        allocations[v] = host_alloc(length * panel.quad_count * sizeof(Quad) + VECTOR_SIZE - 1);
        *vectors[v] = (Quad *)align_to_vector(allocations[v]);
    }

    solve_absorbed_effect(&panel);
    start_iteration(&panel, problem->tolerance);
    int iteration_count = iterate_panel(solver, &panel, problem);
    bool converged = finish_iteration(&panel);
    for (size_t v = COUNT_OF(vectors); v-- > 0;)
        host_free(allocations[v]);
    return (EffectSolution){iteration_count, converged};
}

EffectSolution effect_solver_solve(EffectSolver *solver, const EffectProblem *problem) {
    if (solver->preconditioner == nullptr) {
        cell_store_finish(&solver->store);
        solver->preconditioner = preconditioner_create(&solver->store);
        preconditioner_factor(solver->preconditioner, solver->slow_iteration_count);
    }
    EffectSolution result = {.converged = true};
    for (int column = 0; column < problem->column_count; column += MAX_PANEL_COLUMNS) {
        EffectSolution solution = solve_panel(solver, problem, column);
        if (solution.iteration_count > result.iteration_count)
            result.iteration_count = solution.iteration_count;
        result.converged &= solution.converged;
    }
    return result;
}
