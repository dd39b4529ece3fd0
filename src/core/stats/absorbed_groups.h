/*
 * The groups whose means linreg_within absorbed. Only whole groups can be subtracted from centered
 * statistics, so those store a fingerprint of each group, and the singleton counts.
 */
#pragma once

#include "core/stats/stats.h"

typedef struct AbsorbedGroups {
    int64_t single_row_count;
    int64_t single_observation_count; /* single rows whose weight is at most 1 */
    /* One for each group, or none if the groups can no longer be identified. */
    int64_t fingerprint_count;
    int64_t capacity;
    uint32_t *fingerprints;
} AbsorbedGroups;

/*
 * Returns the validated groups section of `stats`. The fingerprints are included only if
 * `with_fingerprints`.
 */
AbsorbedGroups absorbed_groups_read(const Stats *stats, bool with_fingerprints);
/* Returns `descriptor` with `groups` as its groups section. */
StatsDescriptor absorbed_groups_write(const AbsorbedGroups *groups, StatsDescriptor descriptor);
/*
 * Adds the groups of `from` to `into`, or subtracts them, according to `sign`. `into` describes
 * `group_count` groups, and its array is allocated in the arena of `owner`. Raises an error if a
 * subtracted group is not in `into`.
 */
void absorbed_groups_merge(AbsorbedGroups *into, int64_t group_count, const Stats *from,
                           UpdateSign sign, const void *owner);

/* Returns the number of absorbed groups of `stats` that have one observation. */
int64_t stats_count_singletons(const Stats *stats);

/*
 * Returns `stats` centered on their own means, as one absorbed group. `unshifted` holds the same
 * sums with every origin at 0, and determines the group's fingerprint.
 */
Stats *stats_center(const Stats *stats, const GramView *unshifted);
