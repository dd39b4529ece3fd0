/* Splits the statistics of folds into a training design and a held-out design for each fold. */
#pragma once

#include "core/estimators/penalized/validation.h"

/* Statistics in the units of the sum of all folds, with every origin at 0, as penalties require. */
typedef struct AlignedStats {
    const Stats *stats;
    /*
     * By column of `stats`: the column of the sum of all folds. An entry is negative or out of
     * range for a level without rows. Null means the identity.
     */
    const int *column_map;
} AlignedStats;

/* The operations that depend on the schema of the statistics. */
typedef struct FoldMethods {
    /* Returns `initial` plus the `count` elements of `addends`, in a new allocation. */
    Stats *(*sum_stats)(const Stats *initial, const Stats *const *addends, int count);
    /* Aligns `stats`, the sum of some folds, with `total`, the sum of all folds. */
    AlignedStats (*align_stats)(const Stats *stats, const Stats *total);
    /* Returns the design that a fit to `stats` with the given `intercept` option has. */
    const Design *(*create_design)(const Stats *stats, bool intercept);
} FoldMethods;

typedef struct Folds Folds;

/*
 * Returns an iterator over the `count` folds in `stats`, or null if every element is null. A null
 * element is a fold without rows. If `order` is null, each fold is trained on all other folds;
 * otherwise fold i is trained on the folds j with order[j] < order[i]. `intercept` is passed to
 * methods->create_design.
 */
Folds *folds_partition(const FoldMethods *methods, const Stats *const *stats, const int64_t *order,
                       int count, bool intercept);

/* Returns the design of the sum of all `folds`. */
const Design *folds_get_design(const Folds *folds);

/*
 * Stores the next split of `folds` in `split`, or returns false if none remains. The caller may
 * reset the current arena between calls, unless `folds` was created in it.
 */
bool folds_next(Folds *folds, TrainTestSplit *split);
