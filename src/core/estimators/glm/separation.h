/*
 * Separation: a direction of the coefficients that changes the linear predictor only in rows whose
 * response is at the end of its range, and only toward that end. The likelihood then has no
 * maximum (Albert and Anderson, 1984).
 */
#pragma once

#include "core/estimators/glm/predictor.h"

/* The largest changes that a step makes to the linear predictor of a row. */
typedef struct StepExtremes {
    double forward;  /* toward the end of the range at which the row's response is */
    double backward; /* any other change */
    double relative; /* of any change, divided by 1 + |η| */
} StepExtremes;

/* Updates `extremes` with a row's `change`, at the linear predictor `eta`, and separation `sign`.
 */
static inline void step_extremes_add(StepExtremes *extremes, int sign, double change, double eta) {
    double forward = sign != 0 ? sign * change : -fabs(change);
    double relative = fabs(change) / (1 + fabs(eta));
    extremes->forward = forward > extremes->forward ? forward : extremes->forward;
    extremes->backward = -forward > extremes->backward ? -forward : extremes->backward;
    extremes->relative = relative > extremes->relative ? relative : extremes->relative;
}

/* Returns whether a row with `gradient` and separation `sign` is fitted almost perfectly. */
static inline bool is_saturated(int sign, double gradient, double mean_response) {
    constexpr double MAX_RELATIVE_GRADIENT = 1e-10;
    return sign != 0 && fabs(gradient) < MAX_RELATIVE_GRADIENT * mean_response;
}

/*
 * As remove_separated_rows with `rows` and `remaining`, among the rows that are saturated under
 * `predictor` and `mean_response`. Their weights are too small to guide Newton's steps.
 */
bool remove_saturated_rows(const GlmRows *rows, Predictor predictor, double mean_response,
                           RowTable *remaining);

/*
 * Tests whether the Newton `step` over `rows`, which has `extremes`, proves separation. If so,
 * sets `remaining` to a new table without the rows that it predicts perfectly, and returns true.
 */
bool remove_separated_rows(const GlmRows *rows, Predictor step, StepExtremes extremes,
                           RowTable *remaining);

/*
 * Returns, by coefficient of `model`, whether the removal of separated rows left it undetermined,
 * or nullptr if there is none. `full_model` has the same design, and was fitted to all rows.
 */
bool *find_unbounded_coefficients(Model *model, const Model *full_model);
