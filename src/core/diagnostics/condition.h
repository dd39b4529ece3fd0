/* The condition number of a model's design, with its columns scaled to unit length. */
#pragma once

#include "core/model/model.h"

/*
 * Returns the condition number for `model`, of any method. It is infinite if a column is aliased,
 * and NaN if there are no estimated coefficients.
 */
double model_compute_condition_number(Model *model);
