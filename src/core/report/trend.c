/*
 * Cleveland's (1979) local linear regression with tricube weights, without robustness iterations.
 */
#include "core/report/trend.h"

#include <math.h>

#include "core/base/host.h"

constexpr int MAX_TREND_POINTS = 41;
constexpr double SPAN = 2.0 / 3;
constexpr double MIN_OBSERVATIONS = 8;

/* Returns the distance from `x` within which `points` have a total weight of `required_weight`. */
static double compute_bandwidth(PointList points, double x, double required_weight) {
    int right = 0;
    while (right < points.count && points.items[right].x < x)
        right++;
    double distance = 0;
    for (int left = right - 1; required_weight > 0 && (left >= 0 || right < points.count);) {
        bool is_left_nearer = right == points.count ||
                              (left >= 0 && x - points.items[left].x < points.items[right].x - x);
        PlotPoint next = points.items[is_left_nearer ? left-- : right++];
        distance = fabs(next.x - x);
        required_weight -= next.weight;
    }
    return distance;
}

static double evaluate_local_regression(PointList points, double x, double radius,
                                        double total_weight) {
    constexpr double MIN_VARIANCE = 1e-6;
    double sum = 0, sum_u = 0, sum_uu = 0, sum_y = 0, sum_uy = 0;
    for (int i = 0; i < points.count; i++) {
        double u = (points.items[i].x - x) / radius;
        if (fabs(u) >= 1)
            continue;
        double tricube_base = 1 - fabs(u * u * u);
        double weight =
            points.items[i].weight / total_weight * tricube_base * tricube_base * tricube_base;
        sum += weight;
        sum_u += weight * u;
        sum_uu += weight * u * u;
        sum_y += weight * points.items[i].y;
        sum_uy += weight * u * points.items[i].y;
    }
    double mean_u = sum_u / sum;
    double mean_y = sum_y / sum;
    double variance = sum_uu / sum - mean_u * mean_u;
    double slope = variance > MIN_VARIANCE ? (sum_uy / sum - mean_u * mean_y) / variance : 0;
    return mean_y - slope * mean_u;
}

/* Removes the extreme observations at each end, which a local regression would interpolate. */
static PointList trim_points(PointList points) {
    constexpr double TRIMMED_WEIGHT = 2;
    for (double weight = 0;
         points.count > 1 && (weight += points.items[0].weight) <= TRIMMED_WEIGHT; points.count--)
        points.items++;
    for (double weight = 0;
         points.count > 1 && (weight += points.items[points.count - 1].weight) <= TRIMMED_WEIGHT;)
        points.count--;
    return points;
}

/* The curve is evaluated only at data points, so that it does not extrapolate into gaps. */
PointList compute_trend(PointList points) {
    double total_weight = sum_point_weights(points);
    if (total_weight < MIN_OBSERVATIONS)
        return (PointList){};
    PointList trimmed = trim_points(points);
    double step =
        (trimmed.items[trimmed.count - 1].x - trimmed.items[0].x) / (MAX_TREND_POINTS - 1);
    PointList curve = {.items = NEW(PlotPoint, MAX_TREND_POINTS)};
    for (int i = 0; i < trimmed.count && curve.count < MAX_TREND_POINTS && step > 0; i++) {
        double x = trimmed.items[i].x;
        if (curve.count > 0 && i < trimmed.count - 1 && x - curve.items[curve.count - 1].x < step)
            continue;
        double y = evaluate_local_regression(
            points, x, compute_bandwidth(points, x, SPAN * total_weight) + step, total_weight);
        if (isfinite(y))
            curve.items[curve.count++] = (PlotPoint){x, y, 0};
    }
    return curve;
}
