/* Statistics with decaying weights (core/stats/decay.h), whose levels and origins can change. */
#pragma once

#include "core/model/design.h"
#include "core/stats/decay.h"
#include "formula/statistics/stats_builder.h"

/* Returns `stats` with its weights times `factor`, without decayed levels. Modifies `stats`. */
Stats *stats_decay(Stats *stats, double factor);

/*
 * Returns the sum of `later` and `factor` times `earlier`, about the origins of `later`. Modifies
 * both.
 */
Stats *stats_merge_decayed(Stats *later, Stats *earlier, double factor);

/*
 * Unassigns the origins of `builder`, so that the encoder sets them from the next row, and returns
 * the previous ones. stats_builder_move_origins must follow before that row is added.
 */
double *stats_builder_release_origins(StatsBuilder *builder);
/*
 * Converts the sums of `builder` from `previous_origins` to its current origins. An origin that is
 * still unassigned keeps its previous value.
 */
void stats_builder_move_origins(StatsBuilder *builder, double *previous_origins);

/* Returns the sums of `stats` in the columns and origins of `design`, which has the same rows. */
GramView stats_align_with_design(const Stats *stats, const Design *design);
