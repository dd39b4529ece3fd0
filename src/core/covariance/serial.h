/* Newey-West and Driscoll-Kraay covariances of stored rows. */
#pragma once

#include "core/covariance/residual_rows.h"

constexpr int DEFAULT_LAGS = -1;

typedef struct SerialOptions {
    int time_index;     /* among the numbers of a record */
    int unit_key_index; /* NO_INDEX to pair the rows of all units */
    int lag_count;      /* DEFAULT_LAGS is the fourth root of the number of periods */
} SerialOptions;

/*
 * Sets the covariance of `model` from `rows`, whose responses are residuals. The distinct times are
 * consecutive periods. Without a unit, tied times make the covariance type Driscoll-Kraay.
 */
void model_set_serial_covariance(Model *model, StoredRows rows, SerialOptions options);
