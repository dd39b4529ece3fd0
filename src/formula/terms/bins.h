/* Searches in a list of constants: R's cut(), whose value is a bin's index from 0, and %in%. */
#pragma once

#include "formula/terms/call.h"

/* The value for an operand that is in no bin. R gives NA, so the row is skipped. */
constexpr double NO_BIN = -1;

extern const Parameter CUT_PARAMETERS[];

/* The callbacks of FormulaFunction. */
void bind_cut(FormulaCall *call);
void evaluate_cut(Operands operands, const void *state);
const char *build_cut_sql(const void *state, int component);
/* For %in%, whose `state` is a sorted Argument. */
void evaluate_membership(Operands operands, const void *state);
const char *build_membership_sql(const void *state, int component);

/* Returns how many of the `count` ascending `bounds` are at most `value`; `count` ≥ 1. */
static inline int count_bounds_up_to(const double *bounds, int count, double value) {
    int first = 0;
    for (; count > 1; count -= count / 2)
        first += bounds[first + count / 2] <= value ? count / 2 : 0;
    return first + (bounds[first] <= value);
}
