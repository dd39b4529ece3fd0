/* The cluster jackknife, CR3. */
#pragma once

#include "core/covariance/residual_rows.h"

/*
 * Sets the covariance of the least-squares `model` from `rows`, whose responses are residuals, in
 * the model->cluster_count clusters of `key`. Any fixed effects must be nested in the clusters.
 */
void model_set_jackknife_covariance(Model *model, StoredRows rows, GroupKey key);
