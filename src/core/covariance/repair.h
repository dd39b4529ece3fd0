/* Makes a multi-way clustered covariance positive semi-definite. */
#pragma once

#include "core/model/model.h"

/*
 * If the covariance matrix of the reported coefficients of `model` has negative eigenvalues, sets
 * them to zero (Cameron, Gelbach and Miller, 2011, section 2.3) and returns true.
 */
bool model_repair_covariance(Model *model);
