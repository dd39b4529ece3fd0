/* The FormulaFunction.evaluate callbacks of operators, and of other functions without constants. */
#pragma once

#include <string.h>

#include "formula/terms/function.h"

typedef void Evaluator(Operands operands, const void *state);

/* In double-double. A power is a double unless its exponent is a small integer. */
Evaluator evaluate_sum, evaluate_difference, evaluate_product, evaluate_quotient, evaluate_power,
    evaluate_square, evaluate_negation, evaluate_abs;
/* The result has the sign of the divisor, as in R. */
Evaluator evaluate_modulo;

/* These compare the operands as doubles, and give 0 or 1, or NaN if an operand is NaN. */
Evaluator evaluate_less, evaluate_less_equal, evaluate_greater, evaluate_greater_equal,
    evaluate_equal, evaluate_not_equal;
/* Three-valued logic, with NaN as unknown. */
Evaluator evaluate_and, evaluate_or, evaluate_not;
/* These select one of their operands, or give NaN if the selection depends on a NaN. */
Evaluator evaluate_ifelse, evaluate_minimum, evaluate_maximum;

/* SQL's casts from date to timestamp, and from timestamp to timestamptz. */
Evaluator convert_days_to_seconds, convert_local_time_to_utc;

/* Zeroes the low words of the first `count` elements of `array`; `count` ≥ 1. */
static inline void clear_low_words(DdArray array, int count) {
    if (count == 1)
        array.lo[0] = 0;
    else
        memset(array.lo, 0, (size_t)count * sizeof(double));
}

/* Sets the first `count` elements of `array` to `value`. */
static inline void fill_array(DdArray array, int count, double value) {
#pragma GCC unroll 4
    for (int r = 0; r < count; r++)
        array.hi[r] = value;
    clear_low_words(array, count);
}
