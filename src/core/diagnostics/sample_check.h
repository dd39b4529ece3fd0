/*
 * Checks that a second scan reads the rows that a model was fitted to, by these invariants:
 *
 *     row count        Σw      Σw·t² = 1      Σw·e² = RSS      Σw·e·t = 0
 *
 * Here t is Observation.projection. One pseudorandom direction tests Σw·zzᵀ = I and Σw·e·z = 0, as
 * in Freivalds' (1977) check of a matrix product, without whitening a row.
 */
#pragma once

#include "core/model/observation.h"

/* The sums of a SampleCheck. Counts are exact in a double. */
typedef enum SampleSum {
    SAMPLE_ROW_COUNT,
    SAMPLE_UNSEEN_LEVEL_COUNT, /* of rows with a level that is not in the model */
    SAMPLE_WEIGHT,
    SAMPLE_SQUARED_PROJECTION,
    SAMPLE_RSS,
    SAMPLE_SCORE,
    SAMPLE_SUM_COUNT
} SampleSum;

typedef struct SampleCheck {
    double scale; /* of residuals, to keep their squares in range */
    double sums[SAMPLE_SUM_COUNT];
} SampleCheck;

/* Creates empty sums for `model`, which must have estimates. */
SampleCheck *sample_check_create(Model *model);
/* Adds `count` `observations` to `check`. */
void sample_check_add(SampleCheck *check, const Observation *observations, int count);
/* Appends the sums of `check` to `out`, in a portable form. */
void sample_check_serialize(const SampleCheck *check, Bytes *out);
/* Adds the next serialized sums of `in`, which must be for the same model, to `check`. */
void sample_check_merge_serialized(SampleCheck *check, ByteReader *in);
/* Raises an error that names `function_name` unless `check` has the fitted rows of `model`. */
void sample_check_verify(const SampleCheck *check, Model *model, const char *function_name);
