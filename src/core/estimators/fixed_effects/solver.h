/*
 * Solves (DᵀWD)·α = b, where D has a dummy for each level of each fixed effect. The system is
 * singular, so only the fitted values D·α are unique. Beyond the spools' memory limit, memory is
 * proportional to the number of levels.
 */
#pragma once

#include "core/estimators/fixed_effects/level_batch.h"
#include "core/kernel/cell_block.h"

typedef struct EffectSolver EffectSolver;

/* Returns a solver without rows. sizes.level_counts must outlive it. */
[[nodiscard]] EffectSolver *effect_solver_create(EffectSizes sizes);
/* Adds the rows of `batch`. No row may be added after a solve, until the rows are cleared. */
void effect_solver_add_rows(EffectSolver *solver, const LevelBatch *batch);
/* Removes all rows, so that they can be added again with other weights. */
void effect_solver_clear_rows(EffectSolver *solver);
/* Frees `solver`, and releases its temporary files. */
void effect_solver_free(EffectSolver *solver);

/* Returns the number of doubles per level in the arrays of a problem with `column_count` columns.
 */
static inline size_t get_effect_stride(int column_count) {
    return ((size_t)column_count + QUAD_COLUMNS - 1) / QUAD_COLUMNS * QUAD_COLUMNS;
}

typedef struct EffectProblem {
    int column_count;
    /* By level, get_effect_stride(column_count) doubles each, with zeros as padding: */
    const double *sums; /* b = DᵀWX */
    double *effects;    /* α: the starting point on entry, the solution on return */
    /*
     * Column j has converged when the error of D·α, in the norm √(Σ w·e²), is at most
     * tolerance·scales[j], or when the rounding errors of `sums` allow no smaller error. Scales
     * are positive; 0 is allowed for a column of zeros.
     */
    const double *scales;
    double tolerance;
    int max_iterations;
} EffectProblem;

typedef struct EffectSolution {
    int iteration_count; /* of the slowest column; 0 with one effect */
    bool converged;
} EffectSolution;

/* Solves `problem` for the rows of `solver`. The first solve after adding rows also groups them. */
EffectSolution effect_solver_solve(EffectSolver *solver, const EffectProblem *problem);
