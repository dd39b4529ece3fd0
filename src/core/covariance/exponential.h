/* The covariance of an exponentially weighted fit. */
#pragma once

#include "core/model/model.h"

/*
 * Converts `model`, a least-squares fit with weights w that decay with `half_life`, to
 * METHOD_EXPONENTIAL. `squared_weight_gram` has the same rows and columns, with the weights w².
 */
void model_set_exponential_covariance(Model *model, const GramView *squared_weight_gram,
                                      double half_life);
