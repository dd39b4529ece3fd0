/* Adding, subtracting and centering statistics whose levels, origins or units may differ. */
#pragma once

#include "formula/statistics/mergeable.h"

/* Returns `stats` centered on their own means, as one absorbed group. */
Stats *stats_within(const Stats *stats);

/*
 * Returns `into` plus or minus `from`. Updates and returns `into` if can_merge_in_place holds, and
 * otherwise allocates the result.
 */
Stats *stats_merge(Stats *into, const Stats *from, UpdateSign sign);
