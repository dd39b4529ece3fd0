/* Computes the knots, means and standard deviations that a formula takes from all of its rows. */
#pragma once

#include "formula/fit/replay.h"

/* Returns the formula of the plan of `group`, with the parameters that the group's rows give. */
const Formula *create_sample_formula(const StoredGroup *group);
