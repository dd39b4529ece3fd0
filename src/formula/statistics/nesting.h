/* Decides whether one model is nested in another, from their terms and their columns' sums. */
#pragma once

#include "core/model/model.h"

/*
 * Raises an error unless `unrestricted` spans every column of `restricted`. Both must have
 * estimates and the same rows. Returns `is_dropped` for compare_nested_models.
 */
const bool *check_nested(Model *restricted, Model *unrestricted);
