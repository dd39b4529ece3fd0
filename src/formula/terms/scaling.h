/* R's scale(x, center, scale), and patsy's center(x). */
#pragma once

#include "formula/terms/call.h"

/* A function's variant: whether it divides by the standard deviation by default. */
typedef enum ScalingKind { SCALING_CENTER, SCALING_STANDARDIZE } ScalingKind;

extern const Parameter SCALE_PARAMETERS[];

/* The callbacks of FormulaFunction. `call` gets the center and the scale as arguments. */
void bind_scale(FormulaCall *call);
void evaluate_scale(Operands operands, const void *state);
const char *build_scale_sql(const void *state, int component);
