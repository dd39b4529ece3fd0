/*
 * Performs the same operations on a value as the SQL functions. Each operation may raise an error,
 * but every result must survive a serialization round trip.
 */
#pragma once

#include "formula/statistics/stored.h"
#include "formula/terms/program_sql.h"

/* Serialize `stats` or `model`, check that deserializing reproduces it, and return the bytes. */
Bytes stats_round_trip(const Stats *stats);
Bytes check_model_round_trip(const Model *model);

/*
 * Apply the operations to `stats` or `model`. The bits of `choice` select operations and options.
 */
void use_stats(const Stats *stats, uint32_t choice);
void use_model(Model *model);

/* Computes the contrast `expression` of `model`, as linreg_contrast does. */
void use_contrast(Model *model, const char *expression);

/* Quotes the columns and literals of exported SQL. */
extern const SqlWriter SAMPLE_SQL_WRITER;

typedef enum FuzzFitMethod {
    FUZZ_FIT_OLS,
    FUZZ_FIT_STEPWISE,
    FUZZ_FIT_BEST_SUBSETS,
    FUZZ_FIT_PENALIZED,
    FUZZ_FIT_CLUSTERED,
    FUZZ_FIT_CONSTRAINED,
    FUZZ_FIT_INSTRUMENTED,
    FUZZ_FIT_METHOD_COUNT
} FuzzFitMethod;

/* Fits `stats` by the method `kind`. The bits of `choice` select the options. */
Model *fit_with_method(FuzzFitMethod kind, const Stats *stats, uint32_t choice);
/* Fits `design` under `equation_count` `equations`, and bounds if `has_bounds`. */
Model *fit_with_equations(const Design *design, const char *const *equations, int equation_count,
                          bool has_bounds);
