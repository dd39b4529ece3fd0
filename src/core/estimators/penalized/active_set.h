/*
 * Minimizes ½·uᵀGu - cᵀu + Σ (l1ⱼ·|uⱼ| + ½·l2ⱼ·uⱼ²) subject to bounds, in a finite number of steps.
 * G is positive semidefinite, and scaled so that each diagonal entry is 0 or near 1.
 */
#pragma once

#include "core/linalg/cholesky.h"
#include "core/linalg/rank_test.h"
#include "core/model/design.h"

typedef enum VariableStatus : uint8_t {
    VARIABLE_FIXED,   /* not in the factorization: usually at zero or at a bound */
    VARIABLE_FREE,    /* in the factorization */
    VARIABLE_ALIASED, /* dependent on earlier variables, all unpenalized and unbounded */
} VariableStatus;

typedef struct ActiveSetVariable {
    /* Inputs, set by the caller: */
    double lower;
    double upper;
    ErrorBound input_error_bound; /* of the variable's scaled column */
    double l1;
    double l2;

    dd value;
    VariableStatus status;
    int sign;           /* of `value` while the variable is free: 1 or -1 */
    double factored_l2; /* the l2 in the current factorization */
} ActiveSetVariable;

/* Counts of problems and of triangular solves since the last refactorization. */
typedef struct SolveCounters {
    int problem_count;
    int solve_count;
    int latest_solve_count; /* for the latest problem */
} SolveCounters;

typedef struct ActiveSet {
    int variable_count;
    ActiveSetVariable *variables;
    DdArray products;          /* the rows of G, then c */
    DdArray negative_gradient; /* c - Gu */
    bool can_warm_start;   /* the last solve succeeded, so the next can start from its solution */
    int free_count_change; /* in the last solve */
    double tolerance;
    Cholesky factor;
    int *free_indexes; /* the variable of each row of the factorization */
    SolveCounters counters;
    /* Scratch arrays: */
    dd *shift;
    dd *step;
    dd *residual;
    struct EnteringCandidate *candidates;
} ActiveSet;

/* Allocates a problem of `variable_count` variables, with G and c zero. */
ActiveSet active_set_create(int variable_count);

/* Returns row `i` of G in `set`, or c if `i` is the number of variables. */
static inline DdArray active_set_get_row(const ActiveSet *set, int i) {
    return dd_array_slice(set->products, (size_t)i * get_padded_width(set->variable_count));
}

/* Adds `factor` times the padded `change` to c in `set`. The next solve can still warm-start. */
static inline void active_set_update_linear_term(ActiveSet *set, dd factor, DdArray change) {
    kernels->add_multiple(active_set_get_row(set, set->variable_count), factor, change,
                          set->variable_count);
    kernels->add_multiple(set->negative_gradient, factor, change, set->variable_count);
}

/*
 * Solves `set`, and stores the value and status of each variable. Returns FIT_OK, FIT_OUT_OF_RANGE
 * or FIT_NOT_CONVERGED. Frees all that it allocates. Between two solves, only l1 and l2 may change,
 * and c through active_set_update_linear_term.
 */
FitStatus active_set_solve(ActiveSet *set);
/* For a solved `set`, returns the smallest l1 that keeps variable `j` as near 0 as possible. */
double active_set_get_l1_threshold(const ActiveSet *set, int j);
