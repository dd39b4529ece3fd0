#include "formula/statistics/merge.h"

#include "formula/levels/units.h"
#include "formula/statistics/stats_builder.h"

Stats *stats_within(const Stats *stats) {
    const Stats *unshifted = stats;
    if (descriptor_has_section(stats_get_descriptor(stats), SECTION_ORIGINS)) {
        LevelDictionary *target = level_dictionary_read(stats_get_descriptor(stats));
        level_dictionary_zero_origins(target, true);
        unshifted = stats_convert(stats, target);
    }
    GramView gram = stats_get_gram(unshifted);
    return stats_center(stats, &gram);
}

Stats *stats_merge(Stats *into, const Stats *from, UpdateSign sign) {
    if (can_merge_in_place(stats_get_descriptor(into), stats_get_descriptor(from), sign)) {
        stats_merge_in_place(into, from, sign);
        return into;
    }
    StatsBuilder *builder = stats_builder_create(into);
    stats_builder_merge(builder, from, sign);
    return stats_builder_get_stats(builder);
}
