/* fourier(t, period, k): the sine and then the cosine of 2π·j·t / period, for j from 1 to k. */
#pragma once

#include "formula/terms/call.h"

extern const Parameter FOURIER_PARAMETERS[];

/* The callbacks of FormulaFunction. */
void bind_fourier(FormulaCall *call);
void evaluate_fourier(Operands operands, const void *state);
const char *build_fourier_sql(const void *state, int component);
