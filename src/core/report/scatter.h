/*
 * The points of a scatter plot, in bounded memory and independent of input order. Up to
 * MAX_EXACT_POINTS are stored exactly. Beyond that, each cell of a grid stores one representative
 * point and a total weight, so an isolated point is never lost. The extreme point on each side is
 * stored too.
 */
#pragma once

#include "core/base/bytes.h"

constexpr int MAX_EXACT_POINTS = 1000;

typedef struct PlotPoint {
    double x;
    double y;
    double weight; /* the number of observations that it represents */
} PlotPoint;

typedef struct PointList {
    int count;
    PlotPoint *items;
} PointList;

/* Returns the total weight of `points`. */
static inline double sum_point_weights(PointList points) {
    double total = 0;
    for (int i = 0; i < points.count; i++)
        total += points.items[i].weight;
    return total;
}

/* Initialize with the dimensions of the grid, and the other members zero. */
typedef struct Scatter {
    int column_count;
    int row_count;
    PointList exact;
    struct Grid *grid;
} Scatter;

/* Adds `point` to `scatter`, unless a coordinate is not finite. */
void scatter_add(Scatter *scatter, PlotPoint point);
/*
 * Returns the points of `scatter`, sorted by x and then y. An extreme point is listed in addition
 * to its cell's representative, with weight 0.
 */
PointList scatter_get_points(const Scatter *scatter);

/* Appends `scatter` to `out`, in a portable form. */
void scatter_serialize(const Scatter *scatter, Bytes *out);
/* Validates the output of scatter_serialize in `in`, and adds its points to `scatter`. */
void scatter_merge_serialized(Scatter *scatter, ByteReader *in);
