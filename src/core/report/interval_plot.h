/* An SVG figure of estimates with their confidence intervals. */
#pragma once

/* An undefined number is NaN. */
typedef struct PlotInterval {
    const char *label;
    double estimate;
    double low;
    double high;
    bool is_reference; /* the estimate is 0 by definition */
} PlotInterval;

typedef struct IntervalPlot {
    const char *title;
    const char *subtitle;
    /* If set, the intervals run along a horizontal axis of this name. Otherwise each has a row. */
    const char *axis_label;
    int interval_count;
    PlotInterval *intervals;
} IntervalPlot;

/* Returns `plot` as SVG. */
char *interval_plot_render_svg(const IntervalPlot *plot);
