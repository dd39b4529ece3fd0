/* Selects a subset of the columns of statistics. */
#pragma once

#include "core/stats/stats.h"

/*
 * Returns the statistics of `response` and the `term_count` names in `terms`, taken from `stats`. A
 * null `terms` selects everything except the response, and a null `response` keeps the current one.
 *
 * Whole terms of a formula give statistics of a formula. Single levels or powers give statistics of
 * named arrays.
 */
Stats *stats_subset(const Stats *stats, const char **terms, int term_count, const char *response);
