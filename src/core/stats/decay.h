/*
 * Sums whose weights halve with each half-life of age, by forward decay (Cormode, Shkapenyuk,
 * Srivastava and Xu, 2009). A row's weight is relative to a landmark time, so it is known when the
 * row arrives, in any order. Before weights grow large, the sums are scaled to a later landmark.
 */
#pragma once

#include "core/stats/gram.h"

typedef struct DecayClock {
    double half_life;
    /* Both are -∞ before the first row: */
    double landmark; /* the time that has the weight 1 */
    double latest;
} DecayClock;

/* Returns a clock with `half_life` that has had no row. */
static inline DecayClock decay_clock_create(double half_life) {
    return (DecayClock){half_life, -INFINITY, -INFINITY};
}

/* Returns the weight of `time` relative to the time `reference`, or 0 if it would be subnormal. */
static inline double decay_clock_get_weight(const DecayClock *clock, double time,
                                            double reference) {
    constexpr double MIN_EXPONENT = -1022;
    double exponent = (time - reference) / clock->half_life;
    return exponent >= MIN_EXPONENT ? exp2(exponent) : 0;
}

/*
 * Returns whether `time` must become the landmark of `clock`. The distance is small because the
 * origins of powers move with the landmark, and must stay near the rows that have weight.
 */
static inline bool decay_clock_needs_landmark(const DecayClock *clock, double time) {
    constexpr double MAX_HALF_LIVES = 8;
    return isfinite(time) && (time - clock->landmark) / MAX_HALF_LIVES > clock->half_life;
}

/*
 * Multiplies the weights in `gram` by `factor`, between 0 and 1. A column whose non-zero rows have
 * decayed below MIN_SQUARE becomes zero. Returns whether any column did.
 */
bool gram_decay(const GramView *gram, double factor);
