/* R's ns() and bs(): their arguments, and their evaluation. */
#pragma once

#include "formula/terms/call.h"

/* A function's variant. */
typedef enum SplineKind { SPLINE_B, SPLINE_NATURAL } SplineKind;

extern const Parameter B_SPLINE_PARAMETERS[];
extern const Parameter NATURAL_SPLINE_PARAMETERS[];

/* The callbacks of FormulaFunction. `call` gets its knots and boundary as arguments, and no df. */
void bind_spline(FormulaCall *call);
void prepare_spline(void *state);
void evaluate_spline(Operands operands, const void *state);
const char *build_spline_sql(const void *state, int component);
