#include "core/report/svg_elements.h"

#include <math.h>

#include "core/report/escape.h"

void svg_put_label(Bytes *out, double x, double y, const char *attributes, const char *text) {
    constexpr int MAX_LABEL_LENGTH = 100;
    bytes_printf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>%s</text>\n", x, y, attributes,
                 escape_xml(truncate_text(text, MAX_LABEL_LENGTH)));
}

void svg_begin(Bytes *out, int width, int height, const char *kind, const char *title,
               const char *subtitle) {
    constexpr int MAX_TITLE_LENGTH = 1000;
    bytes_printf(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                 "viewBox=\"0 0 %d %d\" role=\"img\" font-family=\"sans-serif\" font-size=\"11\" "
                 "text-anchor=\"middle\" fill=\"#333\">\n<title>%s of %s</title>\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                 width, height, width, height, kind,
                 escape_xml(truncate_text(title, MAX_TITLE_LENGTH)));
    svg_put_label(out, width / 2.0, 26, " font-size=\"15\"", title);
    svg_put_label(out, width / 2.0, 44, " fill=\"#666\"", subtitle);
}

double normalize_coordinate(AxisRange range, double value) {
    constexpr double MAX_COORDINATE = 100;
    return fmax(-MAX_COORDINATE,
                fmin((value - range.low) / (range.high - range.low), MAX_COORDINATE));
}

AxisRange pad_range(AxisRange range) {
    double magnitude = fmax(-range.low, range.high);
    double margin = (range.high - range.low) * 0.05;
    if (margin <= magnitude * 1e-15 || margin < 1e-300)
        margin = magnitude > 1e-290 ? magnitude / 2 : 1;
    return (AxisRange){range.low - margin, range.high + margin};
}

typedef struct Ticks {
    double first; /* the first tick divided by `step` */
    double step;
    int count;
    int digits;
} Ticks;

/* Returns at most max_intervals + 1 ticks, with a step of 1, 2 or 5 times a power of ten. */
static Ticks compute_ticks(AxisRange range, int max_intervals) {
    double min_step = (range.high - range.low) / max_intervals;
    double exponent = floor(log10(min_step));
    double power = pow(10, exponent);
    double step = power * (min_step <= 2 * power ? 2 : min_step <= 5 * power ? 5 : 10);
    double first = ceil(range.low / step);
    double digits = floor(log10(fmax(-range.low, range.high))) - exponent + 1;
    return (Ticks){.first = first,
                   .step = step,
                   .count = (int)fmin(floor(range.high / step) - first + 1, max_intervals + 1),
                   .digits = (int)fmin(fmax(digits, 6), 17)};
}

static double get_tick_value(Ticks ticks, int i) {
    return (ticks.first + i) * ticks.step + 0.0; /* never -0 */
}

void svg_draw_x_ticks(Bytes *out, AxisRange range, int width, int height) {
    constexpr int MAX_SHORT_LABEL_DIGITS = 6;
    Ticks ticks = compute_ticks(range, 8);
    if (ticks.digits > MAX_SHORT_LABEL_DIGITS)
        ticks = compute_ticks(range, 3);
    for (int i = 0; i < ticks.count; i++) {
        double value = get_tick_value(ticks, i);
        double x = width * normalize_coordinate(range, value);
        bytes_printf(out, "<path d=\"M%.1f 0v%d\" stroke=\"#eee\"/>", x, height);
        svg_put_label(out, x, height + 15, "", format_string("%.*g", ticks.digits, value));
    }
}

void svg_draw_y_ticks(Bytes *out, AxisRange range, int width, int height) {
    Ticks ticks = compute_ticks(range, 7);
    for (int i = 0; i < ticks.count; i++) {
        double value = get_tick_value(ticks, i);
        double y = height * (1 - normalize_coordinate(range, value));
        bytes_printf(out, "<path d=\"M0 %.1fh%d\" stroke=\"#eee\"/>", y, width);
        svg_put_label(out, -6, y + 4, " text-anchor=\"end\"",
                      format_string("%.*g", ticks.digits, value));
    }
}
