/* The argument handling that constrained fits share with penalized ones. */
#pragma once

#include "pg/support/pg.h"

#include "core/estimators/penalized/penalty.h"

/*
 * Returns the float8[] `argument`, with `null_value` for a NULL element, or no values if it is
 * NULL. `argument_name` is for errors.
 */
DoubleArray get_optional_array(NullableDatum argument, const char *argument_name,
                               double null_value);
