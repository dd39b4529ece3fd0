/* The least-squares counterpart of a penalized model, for diagnostics of its design. */
#pragma once

#include "core/model/model.h"

/* Returns `model`, or if it is penalized the least-squares fit of its listed coefficients. */
Model *model_get_unpenalized(Model *model);
