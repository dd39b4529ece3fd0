/* The model of one group of linreg_fit. */
#pragma once

#include "formula/fit/replay.h"

/* Fits the rows of `group`, whose plan keeps rows. */
Model *fit_stored_group(const StoredGroup *group);
/* Fits `stats`, the statistics of a group under `plan`, which keeps no rows. */
Model *fit_group_statistics(const FitPlan *plan, const Stats *stats);
