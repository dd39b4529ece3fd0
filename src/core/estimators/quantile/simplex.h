/*
 * The linear program of quantile and minimax regression:
 *
 *     minimize Σ w·max(0, x·coef - y) - linear_term·coef
 *
 * The method is that of Barrodale and Roberts (1973): select a descending edge and follow it, past
 * any number of breakpoints, to the minimum of the objective. Only the basis is in memory. An
 * iteration scans the rows once for the gradient and once for the line search.
 */
#pragma once

#include "core/estimators/quantile/basis.h"
#include "core/estimators/quantile/weighted_select.h"

typedef struct LinearProgram {
    RecordFile rows; /* includes the basic rows */
    LinearForm linear_term;
} LinearProgram;

/* Along the edge of `slot` times `direction` (1 or -1), the objective falls at `descent_rate`. */
typedef struct SimplexEdge {
    int slot;
    double direction;
    double descent_rate;
} SimplexEdge;

typedef struct Simplex {
    Basis *basis;
    WeightedSelect *selector;
    double linear_term_scale;
    double tolerance;
    LinearForm gradient;
    SimplexEdge selected_edge;
    LinearForm search_direction;
    const char *phase; /* names the fit in progress messages */
    int64_t iteration_count;
} Simplex;

typedef enum SimplexStatus {
    SIMPLEX_OPTIMAL,
    SIMPLEX_IN_PROGRESS,
    SIMPLEX_UNBOUNDED,
    SIMPLEX_FAILED
} SimplexStatus;

/*
 * Creates a solver on `basis`. `linear_term_scale` is the
 * magnitude of the linear term for a column of ones. `min_unit_cost` is a lower bound on a row's
 * loss per unit of weight and of residual, of either sign.
 */
Simplex simplex_create(Basis *basis, const char *phase, double linear_term_scale,
                       double min_unit_cost);
/* Returns the iteration count at which `simplex` is considered not to converge. */
int simplex_get_iteration_limit(const Simplex *simplex);

/* Sets simplex->gradient and simplex->selected_edge for `program`. Returns false at an optimum. */
bool simplex_price_edges(Simplex *simplex, const LinearProgram *program);
/* Moves along simplex->selected_edge to the vertex that minimizes the objective of `program`. */
SimplexStatus simplex_pivot(Simplex *simplex, const LinearProgram *program);
/*
 * Minimizes the objective of `program` along simplex->search_direction, which must be scaled to
 * change a typical fitted value by about 1. simplex->gradient must be current. On success the basis
 * consists of artificial rows. Returns false if the objective does not decrease.
 */
bool simplex_line_search(Simplex *simplex, const LinearProgram *program);

/* Iterates `simplex` on `program` until it is optimal, is unbounded or fails. */
SimplexStatus simplex_solve(Simplex *simplex, const LinearProgram *program);
/*
 * Starting at an optimum of `program`, pivots `simplex` along edges of zero slope to replace each
 * artificial row by a data row.
 */
SimplexStatus simplex_remove_artificial_rows(Simplex *simplex, const LinearProgram *program);
