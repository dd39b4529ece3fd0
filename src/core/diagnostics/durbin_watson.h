/* Durbin and Watson's d = Σ(eₜ - eₜ₋₁)² / Σeₜ², one residual at a time. */
#pragma once

#include "core/base/dd.h"

typedef struct DurbinWatson {
    double unit; /* a power of two */
    bool has_previous;
    double previous;
    dd squared_differences;
    dd squares;
} DurbinWatson;

/* Returns empty sums. Residuals are scaled by `max_abs_residual` to keep their squares in range. */
static inline DurbinWatson durbin_watson_create(double max_abs_residual) {
    return (DurbinWatson){.unit = ldexp(1, ilogb(max_abs_residual))};
}

/* Adds the next `residual`, in time order, to `sums`. */
static inline void durbin_watson_add(DurbinWatson *sums, double residual) {
    double scaled = residual / sums->unit;
    double difference = sums->has_previous ? scaled - sums->previous : 0;
    sums->squared_differences =
        dd_add(sums->squared_differences, dd_from_double(difference * difference));
    sums->squares = dd_add(sums->squares, dd_from_double(scaled * scaled));
    sums->previous = scaled;
    sums->has_previous = true;
}

/* Returns d for `sums`. */
static inline double durbin_watson_compute_statistic(const DurbinWatson *sums) {
    return sums->squared_differences.hi / sums->squares.hi;
}
