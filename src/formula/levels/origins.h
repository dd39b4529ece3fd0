/*
 * Powers and products are summed about an origin: the variable's value in the first row. Statistics
 * with different origins are converted by the binomial theorem before they are merged.
 */
#pragma once

#include "core/model/design.h"
#include "formula/levels/level_dictionary.h"

/*
 * Converts `from`, whose columns `dictionary` describes and whose StatsFlag mask is `flags`, into
 * `into`. Variable v is multiplied by scales[v] and then has the origin origins[v]. A null `scales`
 * means all ones, and a null `origins` all zeros.
 */
void convert_gram_origins(LevelDictionary *dictionary, const GramView *into, const GramView *from,
                          unsigned flags, const double *scales, const double *origins);

/*
 * For each column of `dictionary` that has a shifted variable, replaces its entry in
 * `nonzero_counts` with that of the same column without shifted variables. The exact count depends
 * on the origin; this upper bound does not.
 */
void bound_nonzero_counts(LevelDictionary *dictionary, double *nonzero_counts);

/*
 * Returns whether the rows of `gram` are far enough from an origin of `dictionary` to lose
 * precision.
 */
bool has_distant_origin(LevelDictionary *dictionary, const GramView *gram);

/* Sets the precision and origin fields of `design` from the columns of `dictionary`. */
void describe_design_columns(LevelDictionary *dictionary, Design *design);
