/* Converts numeric to float8 by reading its storage format. */
#pragma once

#include "pg/compat/version.h"

/* Returns the float8 that PostgreSQL's cast gives for the numeric `value`. */
double numeric_to_double(Datum value);

constexpr int FIXED_POINT_DECIMALS = 4;

/*
 * Sets `*result` to the numeric `value` times 10^FIXED_POINT_DECIMALS. Returns false unless that is
 * an integer of at most 16 digits. Neither depends on the display scale.
 */
bool numeric_to_fixed_point(Datum value, int64 *result);
