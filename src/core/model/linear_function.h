/* An affine function of a model's reported coefficients, as in a contrast or a constraint. */
#pragma once

#include "core/kernel/kernel.h"

typedef struct LinearFunction {
    DdArray factors; /* by coefficient of the design; one padded allocation */
    dd constant;
    const char *unseen_level; /* optional: a named level that has no coefficient in the design */
} LinearFunction;
