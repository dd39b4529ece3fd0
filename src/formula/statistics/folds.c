#include "formula/statistics/folds.h"

#include "formula/levels/layout.h"
#include "formula/levels/units.h"
#include "formula/statistics/stats_builder.h"

static Stats *sum_stats(const Stats *initial, const Stats *const *addends, int count) {
    StatsBuilder *builder = stats_builder_create(initial);
    for (int i = 0; i < count; i++) {
        host_check_interrupts();
        stats_builder_merge(builder, addends[i], UPDATE_ADD);
    }
    return stats_builder_get_stats(builder);
}

static AlignedStats align_stats(const Stats *stats, const Stats *total) {
    if (!descriptor_has_formula(stats_get_descriptor(total)))
        return (AlignedStats){.stats = stats};
    LevelDictionary *total_levels = level_dictionary_read(stats_get_descriptor(total));
    level_dictionary_zero_origins(total_levels, true);
    stats = stats_convert(stats, total_levels);
    const LevelDictionary *levels = level_dictionary_read(stats_get_descriptor(stats));
    return (AlignedStats){stats, level_dictionary_import(total_levels, levels, nullptr, nullptr,
                                                         stats_get_gram(stats).nonzero_count)};
}

Folds *folds_create(const Stats *const *stats, const int64_t *order, int count, bool intercept) {
    static const FoldMethods methods = {sum_stats, align_stats, design_create_from_stats};
    return folds_partition(&methods, stats, order, count, intercept);
}
