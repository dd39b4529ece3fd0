/* The result of the aggregates that return only coefficients. */
#pragma once

#include "pg/support/pg.h"

#include "core/stats/stats.h"

/* Returns the least-squares coefficients of `stats` as the float8[] result of `fcinfo`, or NULL. */
Datum make_coefficients_result(const Stats *stats, FunctionCallInfo fcinfo);
