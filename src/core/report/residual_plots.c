#include "core/report/residual_plots.h"

#include "core/base/host.h"
#include "core/diagnostics/influence.h"
#include "core/model/distributions.h"
#include "core/report/svg.h"
#include "core/report/trend.h"

typedef enum PlotKind {
    PLOT_RESIDUALS_VS_FITTED,
    PLOT_NORMAL_QQ,
    PLOT_SCALE_LOCATION,
    PLOT_RESIDUALS_VS_LEVERAGE,
    PLOT_COUNT
} PlotKind;

struct ResidualPlots {
    Scatter scatter[PLOT_COUNT]; /* PLOT_NORMAL_QQ has the standardized residuals, at x = 0 */
};

static const char FITTED_LABEL[] = "Fitted value";
static const char STANDARDIZED_LABEL[] = "Standardised residual";

/* A grid cell is 3 to 6 pixels wide, about the size of a point; in the Q-Q plot it is under 1. */
static void *create_plots(Model *, const InfluenceContext *, int) {
    ResidualPlots *plots = NEW(ResidualPlots, 1);
    for (PlotKind plot = 0; plot < PLOT_COUNT; plot++)
        plots->scatter[plot] =
            (Scatter){.column_count = PANEL_WIDTH / 3, .row_count = PANEL_HEIGHT / 3};
    plots->scatter[PLOT_NORMAL_QQ] = (Scatter){.column_count = 1, .row_count = 4 * PANEL_HEIGHT};
    return plots;
}

static void add_observation(void *state, const InfluenceContext *context,
                            const Observation *observation) {
    Scatter *scatter = ((ResidualPlots *)state)->scatter;
    double fitted = observation->fitted;
    double weighted = context->is_perfect_fit ? 0 : observation->pearson * context->sigma;
    double standardized = compute_influence(context, observation).std_residual;
    double frequency = observation->frequency;
    scatter_add(&scatter[PLOT_RESIDUALS_VS_FITTED], (PlotPoint){fitted, weighted, frequency});
    scatter_add(&scatter[PLOT_NORMAL_QQ], (PlotPoint){0, standardized, frequency});
    scatter_add(&scatter[PLOT_SCALE_LOCATION],
                (PlotPoint){fitted, sqrt(fabs(standardized)), frequency});
    scatter_add(&scatter[PLOT_RESIDUALS_VS_LEVERAGE],
                (PlotPoint){observation->leverage, standardized, frequency});
}

static void add_observations(void *state, const InfluenceContext *context,
                             const Observation *observations, int count) {
    for (int r = 0; r < count; r++)
        add_observation(state, context, &observations[r]);
}

static void serialize_plots(const void *state, Bytes *out) {
    for (PlotKind plot = 0; plot < PLOT_COUNT; plot++)
        scatter_serialize(&((const ResidualPlots *)state)->scatter[plot], out);
}

static void merge_serialized_plots(void *state, ByteReader *in) {
    for (PlotKind plot = 0; plot < PLOT_COUNT; plot++)
        scatter_merge_serialized(&((ResidualPlots *)state)->scatter[plot], in);
}

const Reducer residual_plots_reducer = {create_plots, add_observations, serialize_plots,
                                        merge_serialized_plots, nullptr};

static void draw_reference_line(const Panel *panel, double intercept, double slope) {
    PlotPoint ends[] = {{panel->x.low, intercept + slope * panel->x.low, 0},
                        {panel->x.high, intercept + slope * panel->x.high, 0}};
    panel_draw_line(panel, (PointList){COUNT_OF(ends), ends}, STROKE_REFERENCE);
}

static void draw_residuals_vs_fitted(Panel *panel, PointList points) {
    panel_begin(panel, points);
    panel_draw_points(panel, points);
    if (panel->index == PLOT_RESIDUALS_VS_FITTED)
        draw_reference_line(panel, 0, 0);
    panel_draw_line(panel, compute_trend(points), STROKE_TREND);
    panel_end(panel);
}

/*
 * Returns the normal quantile for the 0-based `rank`, with the plotting positions of R's ppoints.
 */
static double compute_normal_score(double rank, double observation_count) {
    constexpr double MIN_PROBABILITY = 1e-15;
    double offset = observation_count <= 10 ? 3.0 / 8 : 1.0 / 2;
    double p = (rank + 1 - offset) / (observation_count + 1 - 2 * offset);
    return compute_normal_quantile(fmax(MIN_PROBABILITY, fmin(p, 1 - MIN_PROBABILITY)));
}

/* Residuals that share a grid cell span a range of ranks, which is drawn as a row of points. */
static PointList compute_qq_points(PointList sorted) {
    constexpr int STEP_COUNT = PANEL_WIDTH / 2;
    double observation_count = sum_point_weights(sorted);
    double step = fabs(compute_normal_score(observation_count - 1, observation_count) -
                       compute_normal_score(0, observation_count)) /
                  STEP_COUNT;
    PointList points = {.items = NEW(PlotPoint, sorted.count + STEP_COUNT + 1)};
    int spare_capacity = STEP_COUNT + 1;
    double rank = 0;
    for (int i = 0; i < sorted.count; i++) {
        PlotPoint residual = sorted.items[i];
        double first = compute_normal_score(fmin(rank, observation_count - 1), observation_count);
        rank += residual.weight;
        double score_range =
            residual.weight > 1 ? compute_normal_score(rank - 1, observation_count) - first : 0;
        int extra_count = score_range > 0 ? (int)fmin(fmin(residual.weight - 1, score_range / step),
                                                      spare_capacity)
                                          : 0;
        spare_capacity -= extra_count;
        for (int k = 0; k <= extra_count; k++)
            points.items[points.count++] =
                (PlotPoint){first + score_range * (extra_count > 0 ? (double)k / extra_count : 0.5),
                            residual.y, 1};
    }
    return points;
}

static double compute_quantile(PointList sorted, double p) {
    double remaining_weight = p * sum_point_weights(sorted);
    int i = 0;
    for (; i < sorted.count - 1 && remaining_weight >= sorted.items[i].weight; i++)
        remaining_weight -= sorted.items[i].weight;
    return sorted.items[i].y;
}

static void draw_normal_qq(Panel *panel, PointList sorted) {
    PointList points = compute_qq_points(sorted);
    double lower = compute_quantile(sorted, 0.25);
    double upper = compute_quantile(sorted, 0.75);
    panel_begin(panel, points);
    panel_draw_points(panel, points);
    draw_reference_line(panel, (lower + upper) / 2,
                        (upper - lower) / (2 * compute_normal_quantile(0.75)));
    panel_end(panel);
}

/* Cook's distance is D where r = ±√(D·k·(1 - h) / h). */
static void draw_cooks_distance(const Panel *panel, int rank, double distance, double sign) {
    constexpr int POINT_COUNT = 40;
    double y_limit = sign > 0 ? panel->y.high : panel->y.low;
    double first = fmax(distance * rank / (distance * rank + y_limit * y_limit), panel->x.low);
    double last = fmin(panel->x.high, 1);
    if (!(first < last) || rank == 0)
        return;
    PlotPoint curve[POINT_COUNT];
    for (int i = 0; i < POINT_COUNT; i++) {
        double h = first * pow(last / first, (double)i / (POINT_COUNT - 1));
        curve[i] = (PlotPoint){h, sign * sqrt(distance * rank * fmax(1 - h, 0) / h), 0};
    }
    panel_draw_line(panel, (PointList){POINT_COUNT, curve}, STROKE_COOKS_DISTANCE);
    panel_draw_annotation(panel, curve[POINT_COUNT - 1], format_string("%g", distance));
}

static void draw_residuals_vs_leverage(Panel *panel, PointList points, int rank) {
    panel_begin(panel, points);
    panel_draw_points(panel, points);
    draw_reference_line(panel, 0, 0);
    for (int sign = -1; sign <= 1; sign += 2) {
        draw_cooks_distance(panel, rank, 0.5, sign);
        draw_cooks_distance(panel, rank, 1, sign);
    }
    panel_end(panel);
}

static const char *get_figure_title(const Design *design) {
    return design->formula != nullptr ? design->formula
                                      : design_get_name(design, design->coefficient_count);
}

static const char *format_figure_subtitle(const ResidualPlots *plots,
                                          const InfluenceContext *context,
                                          double standardized_count) {
    Bytes text = {};
    bytes_printf(&text, "n = %.15g", context->observation_count);
    if (plots->scatter[PLOT_RESIDUALS_VS_FITTED].grid != nullptr)
        bytes_put_text(&text, "; darker dots stand for more rows");
    if (!context->is_perfect_fit && context->observation_count - standardized_count >=
                                        fmax(0.5, 1e-9 * context->observation_count))
        bytes_printf(&text, "; %.0f at leverage 1, in the first plot only",
                     context->observation_count - standardized_count);
    return text.data;
}

char *residual_plots_render_svg(const ResidualPlots *plots, const InfluenceContext *context,
                                const Model *model) {
    bool weighted =
        design_has_flag(model->design, STATS_WEIGHTED) && !context->has_frequency_weights;
    const char *const labels[PLOT_COUNT][3] = {
        [PLOT_RESIDUALS_VS_FITTED] = {"Residuals against fit", FITTED_LABEL,
                                      weighted ? "Weighted residual" : "Residual"},
        [PLOT_NORMAL_QQ] = {"Normal Q-Q", "Normal quantile", STANDARDIZED_LABEL},
        [PLOT_SCALE_LOCATION] = {"Scale-location", FITTED_LABEL, "√|standardised residual|"},
        [PLOT_RESIDUALS_VS_LEVERAGE] = {"Residuals against leverage",
                                        "Leverage (curves: Cook's distance)", STANDARDIZED_LABEL},
    };
    PointList points[PLOT_COUNT];
    for (PlotKind plot = 0; plot < PLOT_COUNT; plot++)
        points[plot] = scatter_get_points(&plots->scatter[plot]);

    Bytes out = {};
    figure_begin(&out, get_figure_title(model->design),
                 format_figure_subtitle(plots, context, sum_point_weights(points[PLOT_NORMAL_QQ])));
    for (PlotKind plot = 0; plot < PLOT_COUNT; plot++) {
        Panel panel = {.index = (int)plot,
                       .title = labels[plot][0],
                       .x_label = labels[plot][1],
                       .y_label = labels[plot][2],
                       .out = &out};
        if (points[plot].count == 0)
            panel_draw_message(&panel, "There are no residuals to standardise.");
        else if (plot == PLOT_NORMAL_QQ)
            draw_normal_qq(&panel, points[plot]);
        else if (plot == PLOT_RESIDUALS_VS_LEVERAGE)
            draw_residuals_vs_leverage(&panel, points[plot], context->rank);
        else
            draw_residuals_vs_fitted(&panel, points[plot]);
    }
    figure_end(&out);
    return out.data;
}
