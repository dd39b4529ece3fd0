#include "core/report/svg.h"

#include <math.h>

#include "core/base/host.h"

constexpr int MARGIN_LEFT = 76;
constexpr int MARGIN_RIGHT = 24;
constexpr int MARGIN_TOP = 30;
constexpr int MARGIN_BOTTOM = 50;
constexpr int CELL_WIDTH = MARGIN_LEFT + PANEL_WIDTH + MARGIN_RIGHT;
constexpr int CELL_HEIGHT = MARGIN_TOP + PANEL_HEIGHT + MARGIN_BOTTOM;

void figure_begin(Bytes *out, const char *title, const char *subtitle) {
    svg_begin(out, 2 * CELL_WIDTH, SVG_HEADING_HEIGHT + 2 * CELL_HEIGHT, "Residual plots", title,
              subtitle);
}

void figure_end(Bytes *out) {
    bytes_put_text(out, "</svg>");
}

static double to_pixel_x(const Panel *panel, double x) {
    return PANEL_WIDTH * normalize_coordinate(panel->x, x);
}

static double to_pixel_y(const Panel *panel, double y) {
    return PANEL_HEIGHT * (1 - normalize_coordinate(panel->y, y));
}

static void open_panel(const Panel *panel) {
    bytes_printf(panel->out, "<g transform=\"translate(%d %d)\">\n",
                 panel->index % 2 * CELL_WIDTH + MARGIN_LEFT,
                 SVG_HEADING_HEIGHT + panel->index / 2 * CELL_HEIGHT + MARGIN_TOP);
    svg_put_label(panel->out, PANEL_WIDTH / 2.0, -9, " font-size=\"13\" font-weight=\"bold\"",
                  panel->title);
}

static void close_panel(const Panel *panel) {
    bytes_printf(panel->out,
                 "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#999\"/>\n</g>\n",
                 PANEL_WIDTH, PANEL_HEIGHT);
}

void panel_begin(Panel *panel, PointList points) {
    AxisRange x =
        points.count > 0 ? (AxisRange){points.items[0].x, points.items[0].x} : (AxisRange){};
    AxisRange y = {};
    for (int i = 0; i < points.count; i++) {
        x = (AxisRange){fmin(x.low, points.items[i].x), fmax(x.high, points.items[i].x)};
        y = (AxisRange){fmin(y.low, points.items[i].y), fmax(y.high, points.items[i].y)};
    }
    panel->x = pad_range(x);
    panel->y = pad_range(y);

    open_panel(panel);
    svg_draw_x_ticks(panel->out, panel->x, PANEL_WIDTH, PANEL_HEIGHT);
    svg_draw_y_ticks(panel->out, panel->y, PANEL_WIDTH, PANEL_HEIGHT);
    svg_put_label(panel->out, PANEL_WIDTH / 2.0, PANEL_HEIGHT + 34, " font-size=\"12\"",
                  panel->x_label);
    svg_put_label(panel->out, -PANEL_HEIGHT / 2.0, -56,
                  " font-size=\"12\" transform=\"rotate(-90)\"", panel->y_label);
    bytes_printf(panel->out, "<svg width=\"%d\" height=\"%d\">\n", PANEL_WIDTH, PANEL_HEIGHT);
}

/* A point is a zero-length line with round caps, which takes a third of the bytes of a <circle>. */
void panel_draw_points(const Panel *panel, PointList points) {
    static const char *const shades[] = {"#6a9fd0", "#4f88bf", "#3770ab",
                                         "#245890", "#154172", "#0a2b52"};
    constexpr int MAX_SHADE = COUNT_OF(shades) - 1;
    double max_weight = 2;
    for (int i = 0; i < points.count; i++)
        max_weight = fmax(max_weight, points.items[i].weight);

    Bytes paths[COUNT_OF(shades)] = {};
    for (int i = 0; i < points.count; i++) {
        PlotPoint point = points.items[i];
        int shade =
            point.weight > 1
                ? (int)fmin(MAX_SHADE * log(point.weight) / log(max_weight) + 0.5, MAX_SHADE)
                : 0;
        bytes_printf(&paths[shade], "M%.1f %.1fh0", to_pixel_x(panel, point.x),
                     to_pixel_y(panel, point.y));
    }
    for (int shade = 0; shade <= MAX_SHADE; shade++)
        if (paths[shade].size > 0)
            bytes_printf(panel->out,
                         "<path class=\"dots\" stroke=\"%s\" stroke-width=\"5\" "
                         "stroke-linecap=\"round\" d=\"%s\"/>\n",
                         shades[shade], paths[shade].data);
}

void panel_draw_line(const Panel *panel, PointList line, StrokeStyle stroke) {
    static const char *const styles[] = {
        [STROKE_REFERENCE] = "class=\"guide\" stroke=\"#555\" stroke-dasharray=\"4 3\"",
        [STROKE_TREND] = "class=\"trend\" stroke=\"#d9541e\" stroke-width=\"2\"",
        [STROKE_COOKS_DISTANCE] = "class=\"warning\" stroke=\"#d9541e\" stroke-dasharray=\"4 3\"",
    };
    if (line.count < 2)
        return;
    bytes_printf(panel->out, "<polyline %s fill=\"none\" points=\"", styles[stroke]);
    for (int i = 0; i < line.count; i++)
        bytes_printf(panel->out, "%s%.1f,%.1f", i > 0 ? " " : "",
                     to_pixel_x(panel, line.items[i].x), to_pixel_y(panel, line.items[i].y));
    bytes_put_text(panel->out, "\"/>\n");
}

void panel_draw_annotation(const Panel *panel, PlotPoint anchor, const char *text) {
    svg_put_label(panel->out, to_pixel_x(panel, anchor.x) - 4,
                  to_pixel_y(panel, anchor.y) + (anchor.y > 0 ? 13 : -6),
                  " text-anchor=\"end\" font-size=\"10\" fill=\"#d9541e\"", text);
}

void panel_end(const Panel *panel) {
    bytes_put_text(panel->out, "</svg>\n");
    close_panel(panel);
}

void panel_draw_message(const Panel *panel, const char *message) {
    open_panel(panel);
    svg_put_label(panel->out, PANEL_WIDTH / 2.0, PANEL_HEIGHT / 2.0, " fill=\"#666\"", message);
    close_panel(panel);
}
