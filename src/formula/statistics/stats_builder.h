/* Mutable statistics: an accumulator, and the level dictionary that describes its columns. */
#pragma once

#include "core/stats/absorbed_groups.h"
#include "core/stats/accumulator.h"
#include "formula/levels/level_dictionary.h"

typedef struct StatsBuilder {
    Accumulator *accumulator;
    StatsDescriptor descriptor; /* without the levels and origins added to `levels` since */
    LevelDictionary *levels;    /* null without a formula */
    bool retyped;               /* the types in `levels` may differ from those in `descriptor` */
    AbsorbedGroups groups;
} StatsBuilder;

/* Creates a builder from a copy of `initial`. */
StatsBuilder *stats_builder_create(const Stats *initial);
/* Sets the `descriptor` of a `builder` without columns. Call it in the builder's memory context. */
void stats_builder_set_descriptor(StatsBuilder *builder, StatsDescriptor descriptor);

/* Returns whether `builder` has a formula with a category. */
static inline bool stats_builder_has_categories(const StatsBuilder *builder) {
    return builder->levels != nullptr && builder->levels->formula->has_categories;
}

/* Gives the accumulator of `builder` the columns of the levels that were added since it grew. */
static inline void stats_builder_widen(StatsBuilder *builder) {
    if (builder->levels != nullptr &&
        builder->levels->column_count > builder->accumulator->gram.column_count)
        accumulator_widen(builder->accumulator, builder->levels->column_count);
}

/* Adds `row`, which was encoded with the level dictionary of `builder`. */
[[gnu::always_inline]] static inline void stats_builder_add_row(StatsBuilder *builder,
                                                                const Row *row) {
    stats_builder_widen(builder);
    accumulator_add(builder->accumulator, row);
}

/* As accumulator_slide with `row` and `sign`, for the accumulator of `builder`. */
[[nodiscard]] bool stats_builder_slide(StatsBuilder *builder, const Row *row, UpdateSign sign);
/* Adds `sign` times `source`. If `builder` has no columns, call it in the builder's context. */
void stats_builder_merge(StatsBuilder *builder, const Stats *source, UpdateSign sign);

/* Returns the current statistics of `builder`, without the levels that have no rows. */
Stats *stats_builder_get_stats(StatsBuilder *builder);
/* Returns statistics of `descriptor` whose column map[j] is column j of `source`, unless -1. */
Stats *stats_scatter(const GramView *source, const int *map, StatsDescriptor descriptor);
