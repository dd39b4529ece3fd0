/* Column names of array statistics. The names section has a string for each column except 0. */
#pragma once

#include "core/stats/stats.h"

/* Returns `letter` followed by the positive `number`, such as "x1" or "y2". */
const char *format_numbered_name(char letter, int number);

/*
 * Returns the names of `descriptor`, indexed by column, or the default names if it has no names
 * section. Raises an error if the section is corrupt.
 */
const char **descriptor_get_column_names(StatsDescriptor descriptor);

/*
 * Returns `descriptor` with names[j] as the name of column j and source_precision[columns[j]] as
 * its precision. `source_precision` may be null, and columns[j] negative, for PRECISION_FLOAT8.
 */
StatsDescriptor descriptor_name_columns(StatsDescriptor descriptor, const char **names,
                                        const int *columns, const Precision *source_precision);
/*
 * Returns a copy of `stats` whose predictors have the `predictor_count` names in `predictors`.
 * Raises an error for a formula, a wrong count, or a duplicate or reserved name.
 */
Stats *stats_rename_predictors(const Stats *stats, const char **predictors, int predictor_count);
/* Raises an error if `stats` has several responses, as the state of linreg_multi does. */
void require_one_response(const Stats *stats);
/* Returns the statistics of the zero-based `response_index` and all predictors of `stats`. */
Stats *stats_select_response(const Stats *stats, int response_index);
