/* The parts that every SVG figure has: its heading, labels and axes. Lengths are in pixels. */
#pragma once

#include "core/base/bytes.h"

constexpr int SVG_HEADING_HEIGHT = 56;

/*
 * Starts a figure of `width` and `height` in `out`, described as `kind` of `title`. `title` and
 * `subtitle` may be any UTF-8: they are escaped and truncated.
 */
void svg_begin(Bytes *out, int width, int height, const char *kind, const char *title,
               const char *subtitle);
/* Appends the escaped `text` at (`x`, `y`) to `out`. `attributes` starts with a space, or is "". */
void svg_put_label(Bytes *out, double x, double y, const char *attributes, const char *text);

typedef struct AxisRange {
    double low;
    double high;
} AxisRange;

/* Returns `range` with a margin, and widened if its width is only rounding error. */
AxisRange pad_range(AxisRange range);
/* Maps `range` to [0, 1]. The result for `value` is clamped, to limit its length as text. */
double normalize_coordinate(AxisRange range, double value);

/* Appends to `out` the grid lines and labels of `range`, below an area of `width` and `height`. */
void svg_draw_x_ticks(Bytes *out, AxisRange range, int width, int height);
/* As svg_draw_x_ticks, to the left of the area. */
void svg_draw_y_ticks(Bytes *out, AxisRange range, int width, int height);
