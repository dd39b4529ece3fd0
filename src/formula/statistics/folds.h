/* Cross-validation folds whose levels, origins or units may differ. */
#pragma once

#include "core/estimators/penalized/fold_partition.h"

/* Calls folds_partition with `stats`, `order`, `count`, `intercept` and this layer's methods. */
Folds *folds_create(const Stats *const *stats, const int64_t *order, int count, bool intercept);
