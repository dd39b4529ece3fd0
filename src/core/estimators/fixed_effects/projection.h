/*
 * Regresses every column of stored rows on the fixed effects. By the Frisch-Waugh-Lovell theorem,
 * least squares on the residuals gives the coefficients of a fit with a dummy for each level.
 */
#pragma once

#include "core/estimators/fixed_effects/effect_structure.h"

typedef struct Projection Projection;

constexpr int MAX_SOLVER_ITERATIONS = 100'000; /* the default */

typedef struct ProjectionOptions {
    const EffectKeys *keys;
    const EffectStructure *structure;
    const GramView *gram; /* of the encoded rows; gives each column an origin */
    int max_iterations;
    /* The response is the working residual of a Newton step, which needs absolute accuracy. */
    bool is_newton_step;
} ProjectionOptions;

/* Returns a projection with `options`, whose pointers must outlive it. */
[[nodiscard]] Projection *projection_create(ProjectionOptions options);
/* Releases the memory and files of `projection`. */
void projection_free(Projection *projection);

/* Sums `rows` by level. It may be repeated with other weights and responses for the same rows. */
void projection_sum_rows(Projection *projection, StoredRows rows);
/*
 * Returns the design of the residuals of `rows`, which projection_sum_rows has just summed, as
 * statistics with `flags`. Starts from the previous solution.
 */
const Design *projection_solve(Projection *projection, StoredRows rows, unsigned flags);

typedef struct ProjectionResult {
    bool converged;
    int iteration_count;    /* of the latest projection_solve */
    double response_square; /* the part of the response's sum of squares that the effects explain */
} ProjectionResult;

/* Returns the outcome of the latest solve of `projection`. */
ProjectionResult projection_get_result(const Projection *projection);

/* Returns `rows` with each column replaced by its residual from the solved `projection`. */
StoredRows projection_add_stage(Projection *projection, StoredRows rows);

/*
 * Splits the part of row·combination that the effects explain into a constant, which it returns,
 * and a value for each level, which it adds to `by_level`. `combination` is indexed by column.
 * For the residual of a fit, these are its fixed effects.
 */
dd projection_combine(const Projection *projection, const dd *combination, double *by_level);

/*
 * Returns whether the dummies of `projection` may have more dependencies than one for each effect
 * after the first. If so, adds to `by_level` a random combination of all of them.
 */
bool projection_add_null_vector(const Projection *projection, double *by_level);

/* Returns the root mean square of `column` of `projection` about its origin. */
double projection_get_spread(const Projection *projection, int column);
