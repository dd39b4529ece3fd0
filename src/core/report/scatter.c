#include "core/report/scatter.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/compare.h"
#include "core/base/host.h"

/*
 * Cells are a power of two wide and aligned to their width, so coarse cells are unions of fine
 * ones.
 */
typedef struct GridAxis {
    int cell_count;
    double cells_per_unit;
    int64_t first_index; /* of the lowest cell; cell 0 starts at the origin */
} GridAxis;

typedef enum GridSide { SIDE_LEFT, SIDE_RIGHT, SIDE_BOTTOM, SIDE_TOP, SIDE_COUNT } GridSide;

typedef struct Grid {
    GridAxis x;
    GridAxis y;
    PlotPoint extremes[SIDE_COUNT];
    PlotPoint *cells; /* a cell is empty if its weight is 0 */
} Grid;

static int compare_points(const void *left, const void *right) {
    const PlotPoint *a = left;
    const PlotPoint *b = right;
    if (a->x != b->x)
        return COMPARE_NUMBERS(a->x, b->x);
    return a->y != b->y ? COMPARE_NUMBERS(a->y, b->y) : COMPARE_NUMBERS(a->weight, b->weight);
}

static int64_t get_cell_index(const GridAxis *axis, double value) {
    return (int64_t)floor(value * axis->cells_per_unit);
}

/* Selects the finest cells that cover `low` to `high`. Returns whether `axis` changed. */
static bool fit_axis_to_range(GridAxis *axis, double low, double high) {
    constexpr double MAX_CELL_INDEX = 0x1p50;
    GridAxis previous = *axis;
    while (fmax(-low, high) * axis->cells_per_unit >= MAX_CELL_INDEX ||
           get_cell_index(axis, high) - get_cell_index(axis, low) >= axis->cell_count)
        axis->cells_per_unit /= 2;
    axis->first_index = get_cell_index(axis, low);
    return axis->cells_per_unit != previous.cells_per_unit ||
           axis->first_index != previous.first_index;
}

/* The point with the smallest hash represents its cell, whatever the input order. */
static uint64_t hash_point(PlotPoint point) {
    constexpr uint64_t HASH_MULTIPLIER = 0x9e3779b97f4a7c15;
    uint64_t words[2];
    memcpy(words, &point, sizeof words);
    uint64_t mixed = words[0] * HASH_MULTIPLIER;
    mixed = (mixed ^ (mixed >> 32) ^ words[1]) * HASH_MULTIPLIER;
    return (mixed ^ (mixed >> 32)) * HASH_MULTIPLIER;
}

static void add_to_cell(Grid *grid, PlotPoint point) {
    int64_t column = get_cell_index(&grid->x, point.x) - grid->x.first_index;
    int64_t row = get_cell_index(&grid->y, point.y) - grid->y.first_index;
    assert(column >= 0 && column < grid->x.cell_count && row >= 0 && row < grid->y.cell_count);
    PlotPoint *cell = &grid->cells[column * grid->y.cell_count + row];
    double weight = cell->weight + point.weight;
    if (cell->weight == 0 || hash_point(point) < hash_point(*cell))
        *cell = point;
    cell->weight = weight;
}

static int get_cell_count(const Grid *grid) {
    return grid->x.cell_count * grid->y.cell_count;
}

static void rescale_grid(Grid *grid) {
    bool has_changed =
        fit_axis_to_range(&grid->x, grid->extremes[SIDE_LEFT].x, grid->extremes[SIDE_RIGHT].x);
    has_changed |=
        fit_axis_to_range(&grid->y, grid->extremes[SIDE_BOTTOM].y, grid->extremes[SIDE_TOP].y);
    if (!has_changed)
        return;
    PlotPoint *old_cells = grid->cells;
    grid->cells = NEW_IN_CONTEXT_OF(grid, PlotPoint, get_cell_count(grid));
    for (int i = 0; i < get_cell_count(grid); i++)
        if (old_cells[i].weight > 0)
            add_to_cell(grid, old_cells[i]);
    host_free(old_cells);
}

static bool update_extreme(PlotPoint *extreme, PlotPoint point, double excess) {
    if (excess < 0 || (excess == 0 && hash_point(point) >= hash_point(*extreme)))
        return false;
    *extreme = (PlotPoint){point.x, point.y, 0};
    return true;
}

static void grid_add_point(Grid *grid, PlotPoint point) {
    PlotPoint *extremes = grid->extremes;
    bool extended = update_extreme(&extremes[SIDE_LEFT], point, extremes[SIDE_LEFT].x - point.x);
    extended |= update_extreme(&extremes[SIDE_RIGHT], point, point.x - extremes[SIDE_RIGHT].x);
    extended |= update_extreme(&extremes[SIDE_BOTTOM], point, extremes[SIDE_BOTTOM].y - point.y);
    extended |= update_extreme(&extremes[SIDE_TOP], point, point.y - extremes[SIDE_TOP].y);
    if (extended)
        rescale_grid(grid);
    if (point.weight > 0)
        add_to_cell(grid, point);
}

static void create_grid(Scatter *scatter, PlotPoint first_point) {
    constexpr double MAX_CELLS_PER_UNIT = 0x1p1000;
    Grid *grid = NEW(Grid, 1);
    grid->x = (GridAxis){.cell_count = scatter->column_count, .cells_per_unit = MAX_CELLS_PER_UNIT};
    grid->y = (GridAxis){.cell_count = scatter->row_count, .cells_per_unit = MAX_CELLS_PER_UNIT};
    grid->cells = NEW(PlotPoint, get_cell_count(grid));
    for (GridSide side = SIDE_LEFT; side < SIDE_COUNT; side++)
        grid->extremes[side] = (PlotPoint){first_point.x, first_point.y, 0};
    rescale_grid(grid);

    for (int i = 0; i < scatter->exact.count; i++)
        grid_add_point(grid, scatter->exact.items[i]);
    if (scatter->exact.items != nullptr)
        host_free(scatter->exact.items);
    scatter->exact = (PointList){};
    scatter->grid = grid;
}

/* The capacity doubles whenever the count reaches a power of two. */
static void append_point(PointList *points, PlotPoint point) {
    if (points->count == 0)
        points->items = NEW(PlotPoint, 1);
    else if ((points->count & (points->count - 1)) == 0)
        RESIZE(points->items, 2 * points->count);
    points->items[points->count++] = point;
}

void scatter_add(Scatter *scatter, PlotPoint point) {
    if (!isfinite(point.x) || !isfinite(point.y))
        return;
    if (scatter->exact.count == MAX_EXACT_POINTS)
        create_grid(scatter, point);
    if (scatter->grid != nullptr)
        grid_add_point(scatter->grid, point);
    else
        append_point(&scatter->exact, point);
}

static PointList collect_points(const Scatter *scatter) {
    const Grid *grid = scatter->grid;
    PointList points = {};
    for (int i = 0; i < scatter->exact.count; i++)
        append_point(&points, scatter->exact.items[i]);
    if (grid == nullptr)
        return points;
    for (GridSide side = SIDE_LEFT; side < SIDE_COUNT; side++)
        append_point(&points, grid->extremes[side]);
    for (int i = 0; i < get_cell_count(grid); i++)
        if (grid->cells[i].weight > 0)
            append_point(&points, grid->cells[i]);
    return points;
}

PointList scatter_get_points(const Scatter *scatter) {
    PointList points = collect_points(scatter);
    if (points.count > 0)
        qsort(points.items, (size_t)points.count, sizeof(PlotPoint), compare_points);
    return points;
}

constexpr size_t POINT_WORD_COUNT = sizeof(PlotPoint) / sizeof(double);

void scatter_serialize(const Scatter *scatter, Bytes *out) {
    PointList points = collect_points(scatter);
    bytes_put_u8(out, scatter->grid != nullptr);
    bytes_put_u32(out, (uint32_t)points.count);
    bytes_put_words(out, points.items, (size_t)points.count * POINT_WORD_COUNT);
}

void scatter_merge_serialized(Scatter *scatter, ByteReader *in) {
    bool has_grid = byte_reader_read_u8(in, 1) != 0;
    for (int remaining_count = byte_reader_read_u32(in, INT32_MAX); remaining_count > 0;
         remaining_count--) {
        host_check_interrupts();
        PlotPoint point;
        byte_reader_read_words(in, &point, POINT_WORD_COUNT);
        require_valid(isfinite(point.x) && isfinite(point.y) && point.weight >= 0,
                      "expected a plot point with finite coordinates and a non-negative weight");
        if (has_grid && scatter->grid == nullptr)
            create_grid(scatter, point);
        scatter_add(scatter, point);
    }
}
