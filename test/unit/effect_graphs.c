/* Singletons and connected components, against repeated passes over the rows. */
#include "core/estimators/fixed_effects/components.h"
#include "core/estimators/fixed_effects/singletons.h"
#include "unit/effect_rows.h"
#include "unit/matrices.h"

/* Returns sparse rows with frequencies 0, 1 and 2. */
static EffectRows draw_sparse_rows(int effect_count) {
    uint32_t level_counts[MAX_TEST_EFFECTS] = {};
    for (int k = 0; k < effect_count; k++)
        level_counts[k] = 1 + (uint32_t)draw_index(40);
    EffectRows rows = draw_effect_rows(draw_index(80), level_counts);
    for (int row = 0; row < rows.row_count; row++)
        rows.weights[row] = draw_index(8) > 0 ? 1 : 2 * draw_index(2);
    return rows;
}

/* Sets the weight of each singleton to 0, and returns the remaining frequency of each level. */
static double *remove_singletons_by_passes(const EffectRows *rows, int *removed_count) {
    double *frequencies = NEW(double, get_level_count(rows));
    for (int row = 0; row < rows->row_count; row++)
        for (int k = 0; k < rows->effect_count; k++)
            frequencies[get_level(rows, row, k)] += rows->weights[row];
    int previous_count = *removed_count;
    for (int row = 0; row < rows->row_count; row++) {
        for (int k = 0; k < rows->effect_count; k++) {
            if (rows->weights[row] > 0 && frequencies[get_level(rows, row, k)] == 1) {
                rows->weights[row] = 0;
                ++*removed_count;
            }
        }
    }
    return *removed_count > previous_count ? remove_singletons_by_passes(rows, removed_count)
                                           : frequencies;
}

UNIT_TEST(singletons_equal_repeated_passes) {
    int total_removed_count = 0;
    for (int trial = 0; trial < 300; trial++) {
        EffectRows rows = draw_sparse_rows(1 + trial % MAX_TEST_EFFECTS);
        SingletonFinder *finder = singleton_finder_create(get_sizes(&rows));
        LevelBatch batch = get_batch(&rows, 0, rows.row_count);
        singleton_finder_add_rows(finder, &batch);
        Singletons actual = singleton_finder_finish(finder);
        int removed_count = 0;
        const double *frequencies = remove_singletons_by_passes(&rows, &removed_count);
        CHECK_EQUAL((int)actual.row_count, removed_count);
        for (size_t level = 0; level < get_level_count(&rows); level++)
            CHECK_EQUAL(actual.is_level_empty[level], frequencies[level] == 0);
        total_removed_count += removed_count;
    }
    CHECK(total_removed_count > 1000, "only %d rows were singletons", total_removed_count);
}

/* Returns for each level the smallest level that it is connected to, or -1 if it has no rows. */
static int *propagate_min_levels(const EffectRows *rows) {
    int *labels = NEW(int, get_level_count(rows));
    for (size_t level = 0; level < get_level_count(rows); level++)
        labels[level] = -1;
    for (int pass = 0; pass < rows->row_count; pass++) {
        for (int row = 0; row < rows->row_count; row++) {
            size_t a = get_level(rows, row, 0);
            size_t b = get_level(rows, row, 1);
            int label = labels[a] >= 0 ? labels[a] : (int)a;
            if (rows->weights[row] > 0)
                labels[a] = labels[b] = labels[b] >= 0 && labels[b] < label ? labels[b] : label;
        }
    }
    return labels;
}

UNIT_TEST(components_equal_label_propagation) {
    for (int trial = 0; trial < 200; trial++) {
        EffectRows rows = draw_sparse_rows(2 + trial % 2);
        ComponentFinder *finder = component_finder_create(get_sizes(&rows));
        LevelBatch batch = get_batch(&rows, 0, rows.row_count);
        component_finder_add_rows(finder, &batch);
        Components actual = component_finder_finish(finder);
        const int *labels = propagate_min_levels(&rows);
        uint32_t count = 0;
        for (int level = 0; level < (int)get_first_level(get_sizes(&rows), 2); level++) {
            uint32_t expected = labels[level] < 0        ? NO_COMPONENT
                                : labels[level] == level ? count++
                                                         : actual.level_components[labels[level]];
            CHECK_EQUAL(actual.level_components[level], expected);
        }
        CHECK_EQUAL(actual.count, count);
    }
}
