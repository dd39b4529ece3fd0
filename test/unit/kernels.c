/*
 * Every variant of each kernel must give the same bits as the two-lane portable one. The portable
 * variants with 4 and 8 lanes run the logic of AVX2 and AVX-512 on any CPU. Arrays have only the
 * padding that kernel.h requires, so the address sanitizer detects any access beyond it.
 */
#include <string.h>

#include "core/base/bytes.h"
#include "core/kernel/kernel.h"
#include "native/arena.h"
#include "unit/unit.h"

extern const KernelTable kernels_portable4;
extern const KernelTable kernels_portable8;

static_assert(sizeof(KernelTable) == (1 + 17) * sizeof(void *), "add a test for each new kernel");

typedef enum InputOption {
    OPTION_WEIGHTS = 1,
    OPTION_LOW_WORDS = 2,
    OPTION_SPARSE = 4,
    OPTION_COMPENSATION = 8,
} InputOption;

/* Runs one kernel of `variant` on pseudorandom input, and appends the results to `output`. */
typedef void KernelRunner(const KernelTable *variant, int width, unsigned options, Bytes *output);

static void check_same_bits(const Bytes *actual, const Bytes *expected, const char *context) {
    CHECK(expected->size > 0 && actual->size == expected->size, "%s: expected %zu bytes, found %zu",
          context, expected->size, actual->size);
    for (size_t offset = 0; offset < expected->size; offset += sizeof(double)) {
        double actual_value;
        double expected_value;
        memcpy(&actual_value, actual->data + offset, sizeof(double));
        memcpy(&expected_value, expected->data + offset, sizeof(double));
        CHECK(isfinite(expected_value) &&
                  memcmp(actual->data + offset, expected->data + offset, sizeof(double)) == 0,
              "%s: expected %a at index %zu, found %a", context, expected_value,
              offset / sizeof(double), actual_value);
    }
}

static void compare_variants_on_input(KernelRunner *run, int width, unsigned options) {
    const KernelTable *variants[] = {&kernels_portable4, &kernels_portable8,
                                     get_kernel_table(KERNEL_AVX2),
                                     get_kernel_table(KERNEL_AVX512)};
    unsigned seed = (unsigned)width << 8 | options;
    Bytes expected = {};
    seed_random(seed);
    run(get_kernel_table(KERNEL_PORTABLE), width, options, &expected);
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        if (variants[i] == nullptr)
            continue;
        Bytes actual = {};
        seed_random(seed);
        run(variants[i], width, options, &actual);
        check_same_bits(
            &actual, &expected,
            format_string("%s, width %d, options %u", variants[i]->name, width, options));
    }
    arena_free_all();
}

/* Covers every remainder of the width up to four 8-lane vectors, with every subset of the options.
 */
static void compare_variants(KernelRunner *run, unsigned supported_options) {
    for (int width = 1; width <= 4 * MAX_LANES + 1; width++)
        for (unsigned options = 0; options <= supported_options; options++)
            if ((options & ~supported_options) == 0)
                compare_variants_on_input(run, width, options);
}

/* Returns a normalized double-double of either sign and of varying magnitude; one in 8 is zero. */
static dd draw_value(void) {
    if (draw_index(8) == 0)
        return dd_from_double(0);
    double mantissa = draw_uniform(-1, 1) / 3;
    double hi = ldexp(mantissa, draw_index(21) - 10);
    return two_sum(hi, hi * draw_uniform(-0x1p-53, 0x1p-53));
}

static double draw_weight(unsigned options) {
    return (options & OPTION_WEIGHTS) != 0 ? draw_uniform(0.1, 10) : 1;
}

/* Returns `capacity` elements, of which the first `count` are pseudorandom and the others zero. */
static DdArray draw_array(size_t count, size_t capacity) {
    DdArray array = {NEW(double, capacity), NEW(double, capacity)};
    for (size_t i = 0; i < count; i++)
        dd_array_set(array, i, draw_value());
    return array;
}

/* With OPTION_SPARSE, a dense prefix is followed by the last column and about half of the others.
 */
static Row draw_row(int width, unsigned options) {
    int dense_count = (options & OPTION_SPARSE) != 0 ? draw_index(width) : width;
    int *columns = NEW(int, width);
    int entry_count = dense_count;
    for (int column = dense_count; column < width; column++)
        if (column == width - 1 || draw_index(2) == 0)
            columns[entry_count++] = column;
    DdArray entries = draw_array((size_t)entry_count, (size_t)entry_count);
    return (Row){.entry_count = entry_count,
                 .dense_count = dense_count,
                 .values = entries.hi,
                 .low = (options & OPTION_LOW_WORDS) != 0 ? entries.lo : nullptr,
                 .columns = columns,
                 .weight = draw_weight(options)};
}

/* As in an accumulator, the arrays are padded only if there is a compensation word. */
static GramView draw_sums(int width, bool has_compensation) {
    size_t count = get_triangle_size(width);
    size_t capacity = has_compensation ? get_padded_width((int)count) : count;
    DdArray words = draw_array(count, capacity);
    return (GramView){.column_count = width,
                      .hi = words.hi,
                      .lo = words.lo,
                      .compensation = has_compensation ? NEW(double, capacity) : nullptr,
                      .nonzero_count =
                          NEW(double, has_compensation ? get_padded_width(width) : (size_t)width)};
}

static RowBlock draw_block(int width, int row_count, unsigned options) {
    size_t stride = get_padded_width(width);
    DdArray entries = draw_array(0, (size_t)row_count * stride);
    double *weights = NEW(double, row_count);
    for (int row = 0; row < row_count; row++) {
        weights[row] = draw_weight(options);
        for (size_t column = 0; column < (size_t)width; column++)
            dd_array_set(entries, (size_t)row * stride + column, draw_value());
    }
    return (RowBlock){.row_count = row_count,
                      .weighted = (options & OPTION_WEIGHTS) != 0,
                      .stride = stride,
                      .value = entries.hi,
                      .weight = weights,
                      .low = (options & OPTION_LOW_WORDS) != 0 ? entries.lo : nullptr,
                      .column_count = width,
                      .norm = NEW(double, stride),
                      .nonzero_count = NEW(double, stride)};
}

static void append_doubles(Bytes *output, const double *values, size_t count) {
    bytes_put(output, values, count * sizeof(double));
}

static void append_array(Bytes *output, DdArray array, size_t count) {
    append_doubles(output, array.hi, count);
    append_doubles(output, array.lo, count);
}

static void append_sums(Bytes *output, const GramView *gram) {
    append_array(output, (DdArray){gram->hi, gram->lo}, get_triangle_size(gram->column_count));
    if (gram->compensation != nullptr)
        append_doubles(output, gram->compensation, get_triangle_size(gram->column_count));
    append_doubles(output, gram->nonzero_count, (size_t)gram->column_count);
}

static void run_add_block(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    const int row_counts[] = {1, 2, 7, BLOCK_ROWS};
    GramView gram = draw_sums(width, true);
    for (size_t i = 0; i < COUNT_OF(row_counts); i++) {
        RowBlock block = draw_block(width, row_counts[i], options);
        CHECK(variant->add_block(&gram, &block), "%s rejected a finite block of width %d",
              variant->name, width);
        append_sums(output, &gram);
    }
}

UNIT_TEST(add_block_is_identical_in_all_variants) {
    constexpr int PREFETCHED_WIDTH = 259;
    compare_variants(run_add_block, OPTION_WEIGHTS | OPTION_LOW_WORDS);
    compare_variants_on_input(run_add_block, PREFETCHED_WIDTH, 0);
}

static void run_add_invalid_block(const KernelTable *variant, int width, unsigned options,
                                  Bytes *output) {
    const double invalid_values[] = {NAN, INFINITY, -0x1p510};
    GramView gram = draw_sums(width, true);
    append_sums(output, &gram);
    for (int column = 0; column < width; column++) {
        RowBlock block = draw_block(width, 2, options);
        block.value[column] = invalid_values[draw_index(COUNT_OF(invalid_values))];
        CHECK(!variant->add_block(&gram, &block), "%s accepted %g in column %d of %d",
              variant->name, block.value[column], column, width);
    }
    Bytes final_sums = {};
    append_sums(&final_sums, &gram);
    check_same_bits(&final_sums, output, variant->name);
}

UNIT_TEST(add_block_rejects_invalid_values_without_changing_sums) {
    compare_variants(run_add_invalid_block, OPTION_WEIGHTS);
}

/* Returns sparse entries for `block`: slot k of each row is one of its own `level_count` columns.
 */
static SparseBlock draw_sparse_block(const RowBlock *block, int level_count, unsigned options) {
    constexpr int INDICATOR_COUNT = 3;
    int width = INDICATOR_COUNT + ((options & OPTION_SPARSE) != 0 ? 2 : 0);
    SparseBlock sparse = {.width = width,
                          .indicator_count = INDICATOR_COUNT,
                          .columns = NEW(int, BLOCK_ROWS *width),
                          .entry_counts = NEW(int, BLOCK_ROWS),
                          .values = NEW(dd, BLOCK_ROWS * width),
                          .has_integer_counts = !block->weighted,
                          .capacity = width * level_count,
                          .pending = NEW(PendingRows, width * level_count),
                          .sums = NEW(double, (size_t)(2 * width * level_count) * block->stride)};
    for (int row = 0; row < BLOCK_ROWS; row++) {
        sparse.entry_counts[row] = INDICATOR_COUNT + draw_index(width - INDICATOR_COUNT + 1);
        for (int k = 0; k < width; k++) {
            sparse.columns[row * width + k] =
                block->column_count + draw_index(level_count) * width + k;
            sparse.values[row * width + k] = draw_value();
        }
    }
    return sparse;
}

/* The block is added often enough that partial sums are flushed in the middle of it. */
static void run_add_sparse_block(const KernelTable *variant, int width, unsigned options,
                                 Bytes *output) {
    RowBlock block = draw_block(width, BLOCK_ROWS, options);
    SparseBlock sparse = draw_sparse_block(&block, 2, options);
    GramView gram = draw_sums(width + sparse.capacity, true);
    for (int i = 0; i < 3; i++)
        variant->add_sparse_block(&gram, &block, &sparse);
    variant->flush_sparse_sums(&gram, &block, &sparse);
    append_sums(output, &gram);
}

UNIT_TEST(add_sparse_block_is_identical_in_all_variants) {
    compare_variants(run_add_sparse_block, OPTION_WEIGHTS | OPTION_LOW_WORDS | OPTION_SPARSE);
}

static void run_compute_quadratic_form(const KernelTable *variant, int width, unsigned options,
                                       Bytes *output) {
    DdArray triangle = draw_array(0, get_padded_row_offset(width));
    for (int i = 0; i < width; i++)
        for (int j = 0; j <= i; j++)
            dd_array_set(triangle, get_padded_row_offset(i) + (size_t)j, draw_value());
    Row row = draw_row(width, options);
    double result = variant->compute_quadratic_form(&row, triangle);
    append_doubles(output, &result, 1);
}

UNIT_TEST(compute_quadratic_form_is_identical_in_all_variants) {
    compare_variants(run_compute_quadratic_form, OPTION_LOW_WORDS | OPTION_SPARSE);
}

static void run_add_row(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    GramView gram = draw_sums(width, (options & OPTION_COMPENSATION) != 0);
    for (int i = 0; i < 6; i++) {
        Row row = draw_row(width, options);
        bool skip_dense_entries = row.dense_count < row.entry_count && i % 3 == 0;
        variant->add_row(&gram, &row, skip_dense_entries ? row.dense_count : 0,
                         i % 2 == 0 ? 1 : -1);
        append_sums(output, &gram);
    }
}

UNIT_TEST(add_row_is_identical_in_all_variants) {
    compare_variants(run_add_row,
                     OPTION_WEIGHTS | OPTION_LOW_WORDS | OPTION_SPARSE | OPTION_COMPENSATION);
}

static void run_add_sums(const KernelTable *variant, int width, unsigned, Bytes *output) {
    size_t count = (size_t)width;
    DdArray target = draw_array(count, count);
    for (int sign = -1; sign <= 1; sign += 2) {
        DdArray source = draw_array(count, count);
        variant->add_sums(target.hi, target.lo, source.hi, source.lo, count, sign);
        append_array(output, target, count);
    }
}

UNIT_TEST(add_sums_is_identical_in_all_variants) {
    compare_variants(run_add_sums, 0);
}

/* The three words overlap, and in a quarter of the entries the first two cancel. */
static void run_renormalize(const KernelTable *variant, int width, unsigned, Bytes *output) {
    GramView gram = draw_sums(width, true);
    for (size_t i = 0; i < get_triangle_size(width); i++) {
        gram.lo[i] = draw_index(4) == 0 ? -gram.hi[i] : draw_value().hi;
        gram.compensation[i] = draw_value().lo;
    }
    variant->renormalize_sums(&gram);
    append_sums(output, &gram);
}

UNIT_TEST(renormalize_is_identical_in_all_variants) {
    compare_variants(run_renormalize, 0);
}

static void run_add_multiple(const KernelTable *variant, int width, unsigned, Bytes *output) {
    DdArray target = draw_array((size_t)width, get_padded_width(width));
    for (int i = 0; i < 4; i++) {
        DdArray source = draw_array((size_t)width, get_padded_width(width));
        variant->add_multiple(target, draw_value(), source, width);
        append_array(output, target, (size_t)width);
    }
}

UNIT_TEST(add_multiple_is_identical_in_all_variants) {
    compare_variants(run_add_multiple, 0);
}

/* The matrix is diagonally dominant, so no pivot is zero. */
static void run_eliminate(const KernelTable *variant, int width, unsigned, Bytes *output) {
    DdArray triangle = draw_array(0, get_padded_row_offset(width));
    DdArray work = draw_array(0, get_padded_width(width));
    for (int row = 0; row < width; row++) {
        DdArray entries = dd_array_slice(triangle, get_padded_row_offset(row));
        for (size_t column = 0; column < (size_t)row; column++)
            dd_array_set(entries, column, draw_value());
        dd_array_set(entries, (size_t)row, dd_add(draw_value(), dd_from_double(0x1p10 * width)));
    }
    for (int pivot = 0; pivot < width; pivot++)
        variant->eliminate_pivot(triangle, width, pivot, work);
    for (int row = 0; row < width; row++)
        append_array(output, dd_array_slice(triangle, get_padded_row_offset(row)), (size_t)row + 1);
}

UNIT_TEST(eliminate_is_identical_in_all_variants) {
    compare_variants(run_eliminate, 0);
}

static void run_dot(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    Row row = draw_row(width, options);
    dd *coefficients = NEW(dd, width);
    for (int column = 0; column < width; column++)
        coefficients[column] = draw_value();
    dd product = variant->compute_dot_product(&row, coefficients);
    append_array(output, (DdArray){&product.hi, &product.lo}, 1);
}

UNIT_TEST(dot_is_identical_in_all_variants) {
    compare_variants(run_dot, OPTION_LOW_WORDS | OPTION_SPARSE);
}

static void run_dots(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    constexpr int ROW_COUNT = 2 * MAX_LANES + 3;
    Row rows[ROW_COUNT] = {draw_row(width, options)};
    for (int r = 1; r < ROW_COUNT; r++) {
        DdArray values = draw_array((size_t)rows->entry_count, (size_t)rows->entry_count);
        rows[r] = rows[0];
        rows[r].values = values.hi;
        rows[r].low = rows->low != nullptr ? values.lo : nullptr;
    }
    rows[MAX_LANES + 1].entry_count = rows->dense_count;
    dd *coefficients = NEW(dd, width);
    for (int column = 0; column < width; column++)
        coefficients[column] = draw_value();
    double results[ROW_COUNT];
    variant->compute_dot_products(rows, ROW_COUNT, coefficients, results);
    for (int r = 0; r < ROW_COUNT; r++)
        CHECK(results[r] == variant->compute_dot_product(&rows[r], coefficients).hi,
              "%s: row %d differs from compute_dot_product", variant->name, r);
    append_doubles(output, results, ROW_COUNT);
}

UNIT_TEST(dot_products_equal_single_products_in_all_variants) {
    compare_variants(run_dots, OPTION_LOW_WORDS | OPTION_SPARSE);
}

static void run_transform(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    int input_width = 1 + draw_index(2 * width);
    size_t stride = get_padded_width(width);
    Row row = draw_row(input_width, options);
    DdArray matrix = draw_array(0, (size_t)input_width * stride);
    int *first_nonzero = NEW(int, input_width);
    for (int i = 0; i < input_width; i++) {
        first_nonzero[i] = draw_index(width + 1);
        for (int j = first_nonzero[i]; j < width; j++)
            dd_array_set(matrix, (size_t)i * stride + (size_t)j, draw_value());
    }
    double *result = NEW(double, stride);
    variant->transform_row(&row, matrix, first_nonzero, width, result);
    append_doubles(output, result, (size_t)width);
}

UNIT_TEST(transform_is_identical_in_all_variants) {
    compare_variants(run_transform, OPTION_LOW_WORDS | OPTION_SPARSE);
}

static void run_cells(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    constexpr int GROUP_COUNT = 5;
    CellGroup groups[GROUP_COUNT];
    int cell_count = 0;
    for (uint32_t g = 0; g < GROUP_COUNT; g++) {
        groups[g] = (CellGroup){g, 1 + (uint32_t)draw_index(9), draw_uniform(1, 9)};
        cell_count += (int)groups[g].cell_count;
    }
    int levels_per_cell = 1 + draw_index(3);
    uint32_t *levels = NEW(uint32_t, cell_count *levels_per_cell);
    for (int i = 0; i < cell_count * levels_per_cell; i++)
        levels[i] = (uint32_t)draw_index(width);
    const double *weights = draw_array((size_t)cell_count, (size_t)cell_count).hi;
    CellBlock block = {GROUP_COUNT, levels_per_cell, groups,
                       options & OPTION_WEIGHTS ? weights : nullptr, levels};

    size_t quad_count = 1 + (size_t)draw_index(MAX_PANEL_QUADS);
    size_t level_size = (size_t)width * quad_count * QUAD_COLUMNS;
    size_t group_size = GROUP_COUNT * quad_count * QUAD_COLUMNS;
    CellOperands operands = {.quad_count = (int)quad_count,
                             .input = (Quad *)draw_array(level_size, level_size).hi,
                             .output = (Quad *)NEW(double, level_size),
                             .group_values = (Quad *)NEW(double, group_size),
                             .group_stride = quad_count,
                             .scratch = NEW(Quad, MAX_BLOCK_CELLS * quad_count)};
    for (CellOperation operation = CELLS_GATHER; operation <= CELLS_DEMEAN; operation++)
        variant->apply_cells(&block, operation, &operands);
    append_doubles(output, (double *)operands.output, level_size);
    append_doubles(output, (double *)operands.group_values, group_size);
    append_doubles(output, (double *)operands.energy, quad_count * QUAD_COLUMNS);
}

UNIT_TEST(apply_cells_is_identical_in_all_variants) {
    compare_variants(run_cells, OPTION_WEIGHTS);
}

static void run_levels(const KernelTable *variant, int width, unsigned options, Bytes *output) {
    constexpr int ROW_COUNT = 7;
    constexpr size_t LEVEL_COUNT = 3;
    size_t quad_count = ((size_t)width + QUAD_COLUMNS - 1) / QUAD_COLUMNS;
    size_t stride = quad_count * QUAD_COLUMNS;
    Row rows[ROW_COUNT];
    uint32_t levels[ROW_COUNT];
    double weights[ROW_COUNT];
    for (int r = 0; r < ROW_COUNT; r++) {
        rows[r] = draw_row(width, options);
        levels[r] = (uint32_t)draw_index(LEVEL_COUNT);
        weights[r] = rows[r].weight;
    }
    LevelRows shifted = {ROW_COUNT, quad_count, NEW(Quad, ROW_COUNT * quad_count),
                         weights,   levels,     1};
    double *sums = NEW(double, LEVEL_COUNT *stride);
    double *squares = NEW(double, stride);
    variant->shift_rows(rows, (Quad *)draw_array((size_t)width, stride).hi, &shifted);
    variant->add_to_levels(&shifted, (Quad *)sums, (Quad *)squares);
    variant->subtract_levels(&shifted, (Quad *)sums);
    append_doubles(output, squares, stride);
    append_doubles(output, (double *)shifted.values, ROW_COUNT * stride);
}

UNIT_TEST(level_kernels_are_identical_in_all_variants) {
    compare_variants(run_levels, OPTION_WEIGHTS | OPTION_LOW_WORDS | OPTION_SPARSE);
}
