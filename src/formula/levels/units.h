/* Statistics of one formula over columns of different types, such as date and timestamp. */
#pragma once

#include "formula/levels/level_dictionary.h"

/*
 * Returns a shallow copy of `a` or `b` with the input types that their merged statistics have.
 * Raises an error that names both types if the sums of one cannot be converted to the other.
 */
Formula *unify_input_types(const Formula *a, const Formula *b);

/*
 * Raises an error if `levels` is of format version 1, and has a label with an upper-case letter for
 * a column that is citext in `unified`. A merge would keep that level apart from its lower case.
 */
void require_folded_levels(const LevelDictionary *levels, const Formula *unified);

/* Returns whether `a` and `b` have equal types and precision sections. */
bool have_same_types(StatsDescriptor a, StatsDescriptor b);

/*
 * Raises an error unless rows of `row_formula` can be added to statistics of `state_formula`
 * without a unit conversion.
 */
void require_same_units(const Formula *state_formula, const Formula *row_formula);

/*
 * Returns each variable's factor from the units of `from` to those of `to`, or null if all are 1.
 */
double *compute_unit_scales(const Formula *from, const Formula *to);

/*
 * Returns `stats` in the units and origins of `target`, a dictionary of the same formula. The
 * result is `stats` itself if nothing changes.
 */
const Stats *stats_convert(const Stats *stats, const LevelDictionary *target);
