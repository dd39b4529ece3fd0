/* The four plots of R's plot.lm. */
#pragma once

#include "core/model/reducer.h"

typedef struct ResidualPlots ResidualPlots;

/* Its state is a ResidualPlots, and it ignores the option. */
extern const Reducer residual_plots_reducer;

/* Returns the SVG of `plots`, which were accumulated with `context` for `model`. */
char *residual_plots_render_svg(const ResidualPlots *plots, const InfluenceContext *context,
                                const Model *model);
