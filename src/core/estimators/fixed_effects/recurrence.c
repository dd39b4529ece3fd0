#include "core/estimators/fixed_effects/recurrence.h"

#include <math.h>

#include "core/base/host.h"

/* A Ritz value approaches λ from above, so the test assumes that λ is this many times smaller. */
constexpr double RITZ_SAFETY_FACTOR = 4;
/* A direction with a smaller pᵀSp / pᵀMp is in the null space. */
constexpr double MIN_RAYLEIGH_QUOTIENT = 1e-13;
/* The rate of convergence is measured over this many iterations. */
constexpr int WINDOW_STEPS = 8;

static RecurrenceStatus get_status(double rho) {
    return !isfinite(rho) ? RECURRENCE_FAILED : rho > 0 ? RECURRENCE_ACTIVE : RECURRENCE_CONVERGED;
}

Recurrence recurrence_create(double rho, double tolerance) {
    return (Recurrence){.status = get_status(rho),
                        .max_squared_error = tolerance * tolerance,
                        .rho = rho,
                        .phi = 1,
                        .history = NEW(LanczosStep, WINDOW_STEPS),
                        .capacity = WINDOW_STEPS,
                        .checkpoint_norm = rho};
}

void recurrence_start_step(Recurrence *recurrence, double energy) {
    recurrence->step = (LanczosStep){};
    recurrence->iterate_weight = 0;
    if (recurrence->status != RECURRENCE_ACTIVE)
        return;
    if (!isfinite(energy))
        recurrence->status = RECURRENCE_FAILED;
    else if (energy * recurrence->phi <= MIN_RAYLEIGH_QUOTIENT * recurrence->rho)
        recurrence->status = RECURRENCE_CONVERGED;
    else
        recurrence->step.step_length = recurrence->rho / energy;
}

/*
 * Returns whether every Ritz value exceeds `shift`. The Lanczos matrix is L·D·Lᵀ with pivots 1 / α
 * and squared multipliers β, and the stationary qd transform gives the pivots of L·D·Lᵀ - shift·I.
 */
static bool are_ritz_values_above(const Recurrence *recurrence, double shift) {
    double pivot_change = -shift;
    for (int i = 0; i < recurrence->step_count; i++) {
        LanczosStep step = recurrence->history[i];
        double pivot_ratio = 1 + step.step_length * pivot_change;
        if (!(pivot_ratio > 0))
            return false;
        pivot_change = pivot_change * step.direction_factor / pivot_ratio - shift;
    }
    return true;
}

void recurrence_finish_step(Recurrence *recurrence, double rho) {
    if (recurrence->status != RECURRENCE_ACTIVE)
        return;
    recurrence->step.direction_factor = fmax(rho, 0) / recurrence->rho;
    recurrence->phi /= recurrence->phi + recurrence->step.direction_factor;
    recurrence->rho = rho;
    if (recurrence->step_count == recurrence->capacity)
        RESIZE(recurrence->history, recurrence->capacity *= 2);
    recurrence->history[recurrence->step_count++] = recurrence->step;

    double norm = rho * recurrence->phi;
    double required_eigenvalue = RITZ_SAFETY_FACTOR * norm / recurrence->max_squared_error;
    recurrence->status = get_status(rho);
    if (recurrence->status == RECURRENCE_ACTIVE &&
        are_ritz_values_above(recurrence, required_eigenvalue))
        recurrence->status = RECURRENCE_CONVERGED;
    /* The last iterate has a smaller error than the average. */
    recurrence->iterate_weight = recurrence->status == RECURRENCE_CONVERGED ? 1 : recurrence->phi;

    if (recurrence->step_count % WINDOW_STEPS == 0) {
        recurrence->remaining_steps =
            WINDOW_STEPS * log(required_eigenvalue) / log(recurrence->checkpoint_norm / norm);
        recurrence->checkpoint_norm = norm;
    }
}

void recurrence_free(const Recurrence *recurrence) {
    host_free(recurrence->history);
}
