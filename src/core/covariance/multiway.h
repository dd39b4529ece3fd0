/* Covariances clustered by up to three columns of stored rows. */
#pragma once

#include "core/covariance/residual_rows.h"

constexpr int MAX_CLUSTER_KEYS = 3;

/*
 * Sets the covariance of `model` to `factor` times the sandwich of `rows`, whose responses are
 * residuals, clustered by the `key_count` `keys`.
 */
void model_set_multiway_covariance(Model *model, StoredRows rows, const GroupKey *keys,
                                   int key_count, double factor);
