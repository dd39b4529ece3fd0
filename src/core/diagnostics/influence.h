/* The influence of one observation on a least-squares fit. */
#pragma once

#include "core/model/observation.h"

/* As R's rstandard, rstudent and cooks.distance. An undefined measure is NaN. */
typedef struct Influence {
    double std_residual;
    double student_residual;
    double cooks_d;
} Influence;

/* Returns the influence measures of `observation`, which was computed with `context` and
 * OBSERVE_LEVERAGE. */
Influence compute_influence(const InfluenceContext *context, const Observation *observation);

/* Returns whether |student_residual| of `observation` under `context` exceeds `threshold`. */
static inline bool is_student_residual_above(const InfluenceContext *context,
                                             const Observation *observation, double threshold) {
    /* |t| > c requires r² > c²ν / (ν - 1 + c²). Half of that rejects most rows without a division.
     */
    double df = context->residual_df;
    return 2 * squared(observation->pearson) * (df - 1 + squared(threshold)) >
               squared(threshold) * df * (1 - observation->leverage) &&
           fabs(compute_influence(context, observation).student_residual) > threshold;
}
