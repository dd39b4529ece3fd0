#include "core/report/interval_plot.h"

#include <math.h>

#include "core/base/host.h"
#include "core/report/escape.h"
#include "core/report/svg_elements.h"

constexpr int FIGURE_WIDTH = 720;
constexpr int ROW_HEIGHT = 24;
constexpr int SERIES_HEIGHT = 300;
constexpr int SERIES_MARGIN_LEFT = 76;
constexpr int MARGIN_RIGHT = 32;
constexpr int MARGIN_BOTTOM = 48;
constexpr int CHARACTER_WIDTH = 7;
constexpr int MAX_LABEL_LENGTH = 40;
constexpr int MAX_TITLE_LENGTH = 80;

/* The area inside the axes. One axis has the estimates, and the other a slot for each interval. */
typedef struct PlotArea {
    bool is_series; /* the estimates are on the vertical axis */
    int left;
    int width;
    int height;
    int slot_count;
    int label_width;
    AxisRange range;
} PlotArea;

static PlotArea compute_plot_area(const IntervalPlot *plot) {
    PlotArea area = {.is_series = plot->axis_label != nullptr,
                     .slot_count = plot->interval_count > 0 ? plot->interval_count : 1};
    for (int i = 0; i < plot->interval_count; i++) {
        const PlotInterval *interval = &plot->intervals[i];
        int width = host_get_display_width(truncate_text(interval->label, MAX_LABEL_LENGTH));
        area.label_width =
            (int)fmax(area.label_width, fmin(width, 1.5 * MAX_LABEL_LENGTH) * CHARACTER_WIDTH);
        const double values[] = {interval->estimate, interval->low, interval->high};
        for (size_t k = 0; k < COUNT_OF(values); k++)
            if (isfinite(values[k]))
                area.range =
                    (AxisRange){fmin(area.range.low, values[k]), fmax(area.range.high, values[k])};
    }
    area.range = pad_range(area.range);
    area.left = area.is_series ? SERIES_MARGIN_LEFT : area.label_width + 24;
    area.width = FIGURE_WIDTH - area.left - MARGIN_RIGHT;
    area.height = area.is_series ? SERIES_HEIGHT : area.slot_count * ROW_HEIGHT;
    return area;
}

/* Returns the path coordinates of `value` at `position`, which runs from 0 to the slot count. */
static const char *format_point(const PlotArea *area, double position, double value) {
    double along = position / area->slot_count;
    double across = normalize_coordinate(area->range, value);
    return format_string("%.1f %.1f", area->width * (area->is_series ? along : across),
                         area->height * (area->is_series ? 1 - across : along));
}

static void draw_slot_label(Bytes *out, const PlotArea *area, int slot, const char *label) {
    double along = (slot + 0.5) / area->slot_count;
    label = truncate_text(label, MAX_LABEL_LENGTH);
    /* Labels of a series are thinned out so that they do not overlap. */
    int step = 1 + (area->label_width + CHARACTER_WIDTH) * area->slot_count / area->width;
    if (!area->is_series)
        svg_put_label(out, -8, area->height * along + 4, " text-anchor=\"end\"", label);
    else if (slot % step == 0)
        svg_put_label(out, area->width * along, area->height + 15, "", label);
}

static void draw_interval(Bytes *out, const PlotArea *area, int slot,
                          const PlotInterval *interval) {
    double position = slot + 0.5;
    draw_slot_label(out, area, slot, interval->label);
    if (!isfinite(interval->estimate))
        return;
    bytes_printf(out, "<g stroke=\"#245890\" stroke-linecap=\"round\"><title>%s: ",
                 escape_xml(truncate_text(interval->label, 5 * MAX_LABEL_LENGTH)));
    if (interval->is_reference)
        bytes_put_text(out, "reference</title>");
    else if (isfinite(interval->low) && isfinite(interval->high))
        bytes_printf(out,
                     "%.4g [%.4g, %.4g]</title>"
                     "<path class=\"interval\" stroke-width=\"2\" d=\"M%sL%s\"/>",
                     interval->estimate, interval->low, interval->high,
                     format_point(area, position, interval->low),
                     format_point(area, position, interval->high));
    else
        bytes_printf(out, "%.4g</title>", interval->estimate);
    const char *point = format_point(area, position, interval->estimate);
    bytes_printf(out, "<path class=\"estimate\" stroke-width=\"8\" d=\"M%sh0\"/>", point);
    if (interval->is_reference)
        bytes_printf(out, "<path stroke=\"#fff\" stroke-width=\"5\" d=\"M%sh0\"/>", point);
    bytes_put_text(out, "</g>\n");
}

char *interval_plot_render_svg(const IntervalPlot *plot) {
    PlotArea area = compute_plot_area(plot);
    Bytes out = {};
    svg_begin(&out, FIGURE_WIDTH, SVG_HEADING_HEIGHT + area.height + MARGIN_BOTTOM, "Coefficients",
              truncate_text(plot->title, MAX_TITLE_LENGTH), plot->subtitle);
    bytes_printf(&out, "<g transform=\"translate(%d %d)\">\n", area.left, SVG_HEADING_HEIGHT);
    if (area.is_series) {
        svg_draw_y_ticks(&out, area.range, area.width, area.height);
        svg_put_label(&out, -area.height / 2.0, -56, " font-size=\"12\" transform=\"rotate(-90)\"",
                      "Estimate");
    } else {
        svg_draw_x_ticks(&out, area.range, area.width, area.height);
    }
    svg_put_label(&out, area.width / 2.0, area.height + 34, " font-size=\"12\"",
                  area.is_series ? plot->axis_label : "Estimate");
    bytes_printf(&out,
                 "<path class=\"guide\" stroke=\"#555\" stroke-dasharray=\"4 3\" d=\"M%sL%s\"/>\n"
                 "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#999\"/>\n",
                 format_point(&area, 0, 0), format_point(&area, area.slot_count, 0), area.width,
                 area.height);
    for (int i = 0; i < plot->interval_count; i++) {
        host_check_interrupts();
        draw_interval(&out, &area, i, &plot->intervals[i]);
    }
    bytes_put_text(&out, "</g>\n</svg>");
    return out.data;
}
