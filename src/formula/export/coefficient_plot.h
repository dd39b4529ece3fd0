/* The plot of a model's estimates and confidence intervals. */
#pragma once

#include "core/model/model.h"

/*
 * Returns the SVG of the `name_count` coefficients or terms in `names`, or of all but the intercept
 * if `names` is nullptr, with intervals at `level`. `model` must have estimates.
 */
char *model_plot_coefficients(Model *model, const char *const *names, int name_count, double level);
