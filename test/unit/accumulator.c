/* Buffered sparse rows must give the sums of the same rows added one at a time. */
#include "core/stats/accumulator.h"

#include "core/stats/stats.h"
#include "native/arena.h"
#include "unit/unit.h"

constexpr int ROW_COUNT = 3000;
constexpr int INDICATOR_COUNT = 2;
constexpr int SLOT_COUNT = INDICATOR_COUNT + 2;

typedef struct RowOptions {
    int dense_count;
    bool has_values;
    bool has_low_words;
    int first_weighted_row;
    int last_weighted_row;
} RowOptions;

/* Levels keep appearing, their values differ in scale, and a few rows are not finite. */
static Row draw_row(RowOptions options, int row_index) {
    int dense_count = options.dense_count;
    int sparse_count =
        INDICATOR_COUNT + (options.has_values && row_index > 500 ? draw_index(3) : 0);
    DdArray entries = dd_array_create((size_t)dense_count + SLOT_COUNT);
    int *columns = NEW(int, dense_count + SLOT_COUNT);
    for (int k = 0; k < sparse_count; k++)
        columns[dense_count + k] = dense_count + draw_index(2 + row_index / 400) * SLOT_COUNT + k;
    for (int i = 0; i < dense_count + sparse_count; i++) {
        bool is_one =
            i == CONSTANT_COLUMN || (i >= dense_count && i < dense_count + INDICATOR_COUNT);
        double hi = draw_index(9) == 0 ? 0 : ldexp(draw_uniform(1, 2) / 3, columns[dense_count]);
        dd_array_set(entries, (size_t)i, is_one ? dd_from_double(1) : (dd){hi, hi * 0x1p-55});
    }
    if (row_index % 701 == 700)
        entries.hi[row_index % 2 == 0 ? RESPONSE_COLUMN : dense_count - 1] = NAN;
    bool is_weighted =
        row_index >= options.first_weighted_row && row_index <= options.last_weighted_row;
    return (Row){.entry_count = dense_count + sparse_count,
                 .dense_count = dense_count,
                 .indicator_count = INDICATOR_COUNT,
                 .values = entries.hi,
                 .low = options.has_low_words ? entries.lo : nullptr,
                 .columns = columns,
                 .weight = is_weighted ? draw_uniform(0.1, 10) / 3 : 1};
}

static Accumulator *create_empty_accumulator(int column_count) {
    GramView empty = stats_get_gram(stats_create((StatsDescriptor){.column_count = column_count}));
    return accumulator_create(&empty);
}

static void check_same_sums(const GramView *actual, const GramView *expected, int dense_count) {
    CHECK(actual->counts->rows == expected->counts->rows && actual->counts->non_finite == 4,
          "expected %lld rows and 4 non-finite rows, found %lld and %lld",
          (long long)expected->counts->rows, (long long)actual->counts->rows,
          (long long)actual->counts->non_finite);
    for (int i = 0; i < expected->column_count; i++) {
        CHECK(actual->nonzero_count[i] == expected->nonzero_count[i],
              "column %d: expected %g nonzero rows, found %g", i, expected->nonzero_count[i],
              actual->nonzero_count[i]);
        /* No term is negative, so each sum is accurate relative to itself. */
        for (int j = 0; j <= i && i >= dense_count; j++) {
            dd sum = gram_get(expected, i, j);
            double error = dd_sub(gram_get(actual, i, j), sum).hi;
            CHECK(fabs(error) <= 0x1p-100 * sum.hi, "entry (%d, %d) of %g has the error %g", i, j,
                  sum.hi, error);
        }
    }
}

static void compare_with_single_rows(RowOptions options) {
    Accumulator *buffered = create_empty_accumulator(options.dense_count);
    Accumulator *unbuffered = create_empty_accumulator(options.dense_count);
    unbuffered->unbuffered = true;
    for (int row_index = 0; row_index < ROW_COUNT; row_index++) {
        Row row = draw_row(options, row_index);
        int column_count = options.dense_count + (2 + row_index / 400) * SLOT_COUNT;
        accumulator_widen(buffered, column_count);
        accumulator_widen(unbuffered, column_count);
        accumulator_add(buffered, &row);
        accumulator_add(unbuffered, &row);
        if (row_index == ROW_COUNT - 300)
            accumulator_get_gram(buffered);
    }
    check_same_sums(accumulator_get_gram(buffered), accumulator_get_gram(unbuffered),
                    options.dense_count);
    accumulator_free(buffered);
    arena_free_all();
}

UNIT_TEST(buffered_sparse_rows_match_single_rows) {
    const int dense_counts[] = {2, 6, MAX_LANES + 3};
    const int weighted_ranges[][2] = {{-1, -1}, {0, 50}, {1000, 1010}, {0, ROW_COUNT}};
    seed_random(1);
    for (size_t d = 0; d < COUNT_OF(dense_counts); d++)
        for (size_t w = 0; w < COUNT_OF(weighted_ranges); w++)
            for (int flags = 0; flags < 4; flags++)
                compare_with_single_rows((RowOptions){dense_counts[d], (flags & 1) != 0,
                                                      (flags & 2) != 0, weighted_ranges[w][0],
                                                      weighted_ranges[w][1]});
}
