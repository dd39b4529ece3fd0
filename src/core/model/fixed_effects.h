/* The estimated fixed effects that a model keeps, so that it can predict. */
#pragma once

#include "core/base/bytes.h"
#include "core/base/row.h"

constexpr int MAX_FIXED_EFFECTS = 100;
constexpr int MAX_EFFECT_COLUMNS = 32;
constexpr int MAX_EFFECT_LEVELS = 10'000'000; /* over all effects */

typedef struct EffectColumn {
    const char *name;
    int type; /* the ColumnType at fit time, which core does not interpret */
} EffectColumn;

typedef struct FixedEffect {
    const char *name; /* its columns, joined by "^" */
    int column_count;
    EffectColumn *columns;
    int level_count;
    ByteReader labels; /* for each level, a NUL-terminated label per column */
    /* By level: */
    double *estimates;   /* for the columns about the design's origins */
    double *reported;    /* for the reported coefficients; nullptr if the design has no origins */
    double *null_values; /* see FixedEffects; nullptr if it has no null vector */
} FixedEffect;

/*
 * The linear predictor of a row is row·coef + offset + constant + the estimates of its levels.
 *
 * The fitted rows may not determine it: the row may join levels that no chain of rows connects, or
 * differ from the fitted rows in a term that the effects absorbed. A random combination of all
 * linear dependencies of the fitted rows detects both. A row is estimable if row·null_coef plus the
 * null values of its levels is at most NULL_VECTOR_TOLERANCE in magnitude.
 */
typedef struct FixedEffects {
    int count;
    FixedEffect *items;
    dd constant;   /* part of the first effect */
    dd *null_coef; /* by column of the statistics; nullptr if there is no dependency */
} FixedEffects;

constexpr double NULL_VECTOR_TOLERANCE = 1e-6;

/* Returns the estimate that users see for `level` of effect `effect_index` of `effects`. */
double fixed_effects_get_reported(const FixedEffects *effects, int effect_index, int level);
/*
 * Returns the sum of the estimates of `levels`, which has a level for each of `effects`, or NaN if
 * `row` with those levels is not estimable.
 */
double fixed_effects_sum(const FixedEffects *effects, const int *levels, const Row *row);

/* Appends the portable format of `effects` to `out`. The statistics have `column_count` columns. */
void fixed_effects_write(const FixedEffects *effects, int column_count, Bytes *out);
/* Reads and validates what fixed_effects_write wrote to `in`. The result points into `in`. */
FixedEffects *fixed_effects_read(ByteReader *in, int column_count);
