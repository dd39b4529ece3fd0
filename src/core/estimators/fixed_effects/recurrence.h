/*
 * The scalars of preconditioned conjugate gradients for one right-hand side, and its stopping test.
 * S is the matrix, M the preconditioner, r the residual, p the search direction, and ρ = rᵀM⁻¹r.
 *
 * The error e satisfies eᵀSe ≤ ρ·φ / λ, where φ = ρ / pᵀMp and λ is the smallest positive
 * eigenvalue of M⁻¹S (Meurant and Tichý, 2019). The smallest Ritz value of the iteration estimates
 * λ.
 *
 * Rounding makes the singular system slightly inconsistent, and conjugate gradients diverge once
 * only that part of the residual remains. So the solution is the average of the iterates with
 * weights 1 / ρ, which minimizes the residual (Zhou and Walker, 1994), and the iteration also stops
 * when p is in the null space of S.
 */
#pragma once

typedef struct LanczosStep {
    double step_length;      /* α: the iterate moves by α·p */
    double direction_factor; /* β: the next direction is M⁻¹r + β·p */
} LanczosStep;

typedef enum RecurrenceStatus {
    RECURRENCE_ACTIVE,
    RECURRENCE_CONVERGED,
    RECURRENCE_FAILED, /* a number is not finite */
} RecurrenceStatus;

typedef struct Recurrence {
    RecurrenceStatus status;
    double max_squared_error;
    double rho;
    double phi;
    /* The coefficients of the current iteration, which are 0 once the recurrence has stopped: */
    LanczosStep step;
    double iterate_weight; /* of the new iterate in the average */

    LanczosStep *history;
    int step_count;
    int capacity;

    double checkpoint_norm; /* ρ·φ at the start of the current window of iterations */
    double remaining_steps; /* extrapolated from the last window; 0 in the first */
} Recurrence;

/* Returns a recurrence with the initial `rho`, which stops when √(eᵀSe) ≤ `tolerance`. */
Recurrence recurrence_create(double rho, double tolerance);
/* Starts an iteration of `recurrence`: sets step.step_length from `energy`, which is pᵀSp. */
void recurrence_start_step(Recurrence *recurrence, double energy);
/* Ends the iteration with the new `rho`: sets the other coefficients, and tests convergence. */
void recurrence_finish_step(Recurrence *recurrence, double rho);
/* Frees the history of `recurrence`. */
void recurrence_free(const Recurrence *recurrence);
