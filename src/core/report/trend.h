/* A smoothed trend line through the points of a plot. */
#pragma once

#include "core/report/scatter.h"

/*
 * Returns the trend line of `points`, which must be sorted by x. It is empty if there are too few.
 */
PointList compute_trend(PointList points);
