/* Reads the options of linreg_fit from a jsonb object. */
#pragma once

#include "pg/support/pg.h"

#include "formula/fit/options.h"

/* Returns the options in the jsonb `options`, with defaults for all that are absent or null. */
FitOptions parse_fit_options(NullableDatum options);
