/* Writes a figure of 2 × 2 panels as SVG. The output is ASCII and has no external references. */
#pragma once

#include "core/report/scatter.h"
#include "core/report/svg_elements.h"

/* The size of the plot area inside a panel's axes, in pixels. */
constexpr int PANEL_WIDTH = 360;
constexpr int PANEL_HEIGHT = 250;

typedef struct Panel {
    int index; /* 0-based, in row-major order */
    const char *title;
    const char *x_label;
    const char *y_label;
    AxisRange x;
    AxisRange y;
    Bytes *out;
} Panel;

typedef enum StrokeStyle { STROKE_REFERENCE, STROKE_TREND, STROKE_COOKS_DISTANCE } StrokeStyle;

/*
 * Starts a figure in `out`. `title` and `subtitle` may be any UTF-8: they are escaped and
 * truncated.
 */
void figure_begin(Bytes *out, const char *title, const char *subtitle);
/* Ends the figure in `out`. */
void figure_end(Bytes *out);

/*
 * Sets the axis ranges of `panel` to include `points` and y = 0, and draws the axes. Drawing is
 * clipped to the plot area until panel_end.
 */
void panel_begin(Panel *panel, PointList points);
/* Draws `points` in `panel`, darker for a larger weight. */
void panel_draw_points(const Panel *panel, PointList points);
/*
 * Draws a polyline through `line` in `panel`, in the style `stroke`, if it has at least 2 points.
 */
void panel_draw_line(const Panel *panel, PointList line, StrokeStyle stroke);
/* Draws `text` in a small font in `panel`, right-aligned to `anchor`. */
void panel_draw_annotation(const Panel *panel, PlotPoint anchor, const char *text);
/* Ends the `panel` that panel_begin started. */
void panel_end(const Panel *panel);

/* Draws a complete `panel` that shows `message` instead of a plot. */
void panel_draw_message(const Panel *panel, const char *message);
