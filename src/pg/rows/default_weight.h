/* The optional `weight` of linreg_interval and linreg_influence. */
#pragma once

#include "pg/support/pg.h"

#include <math.h>

#include "core/model/model.h"

/* Returns whether `weight` is OMITTED_WEIGHT of macros.sql. No valid weight is negative. */
static inline bool is_weight_omitted(NullableDatum weight) {
    return !weight.isnull && DatumGetFloat8(weight.value) == -INFINITY;
}

/* Returns 1, or NaN if `model` has precision weights, whose scale is arbitrary. */
static inline double get_default_weight(const Model *model) {
    bool has_precision_weights = design_has_flag(model->design, STATS_WEIGHTED) &&
                                 !design_has_flag(model->design, STATS_FREQUENCY);
    return has_precision_weights ? NAN : 1;
}
