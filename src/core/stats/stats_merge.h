/* The parts of adding and subtracting statistics that do not interpret a formula. */
#pragma once

#include "core/stats/stats.h"

/* Raises "cannot combine statistics `difference`". `detail` may be null. */
[[noreturn]] void raise_stats_mismatch(const char *difference, const char *detail,
                                       const char *hint);

/*
 * Raises an error unless `a` and `b` have compatible flags, and either both come from a formula or
 * both have the same array columns. Does not compare the formulas. A descriptor without columns is
 * compatible with any columns.
 */
void check_descriptors_compatible(StatsDescriptor a, StatsDescriptor b);

/* Returns the flags of statistics with the flags `into` after a merge of ones with `from`. */
unsigned merge_flags(unsigned into, unsigned from, UpdateSign sign);

/* Returns whether adding or subtracting `from` leaves the schema of `into` unchanged. */
bool can_merge_in_place(StatsDescriptor into, StatsDescriptor from, UpdateSign sign);

/* Adds `from` to `into`, or subtracts it. Requires can_merge_in_place for their descriptors. */
void stats_merge_in_place(Stats *into, const Stats *from, UpdateSign sign);
