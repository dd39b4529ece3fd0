#include "formula/statistics/decayed.h"

#include "formula/levels/origins.h"
#include "formula/levels/units.h"
#include "formula/statistics/merge.h"

[[gnu::noinline]] static Stats *remove_empty_levels(const Stats *stats) {
    return stats_builder_get_stats(stats_builder_create(stats));
}

Stats *stats_decay(Stats *stats, double factor) {
    GramView gram = stats_get_gram(stats);
    return gram_decay(&gram, factor) && descriptor_has_formula(stats_get_descriptor(stats))
               ? remove_empty_levels(stats)
               : stats;
}

Stats *stats_merge_decayed(Stats *later, Stats *earlier, double factor) {
    StatsDescriptor descriptor = stats_get_descriptor(later);
    check_mergeable(descriptor, stats_get_descriptor(earlier));
    const Stats *addend = stats_decay(earlier, factor);
    if (descriptor_has_formula(descriptor))
        addend = stats_convert(addend, level_dictionary_read(descriptor));
    return stats_merge(later, addend, UPDATE_ADD);
}

double *stats_builder_release_origins(StatsBuilder *builder) {
    LevelDictionary *levels = builder->levels;
    double *previous_origins = NEW(double, levels->formula->variable_count);
    for (int v = 0; v < levels->formula->variable_count; v++) {
        previous_origins[v] = levels->origins[v];
        if (levels->formula->variables[v].is_shifted)
            levels->origins[v] = NAN;
    }
    return previous_origins;
}

void stats_builder_move_origins(StatsBuilder *builder, double *previous_origins) {
    LevelDictionary *levels = builder->levels;
    double *origins = NEW(double, levels->formula->variable_count);
    for (int v = 0; v < levels->formula->variable_count; v++) {
        if (isnan(levels->origins[v]))
            levels->origins[v] = previous_origins[v];
        origins[v] = level_dictionary_get_origin(levels, v);
    }
    stats_builder_widen(builder);
    const GramView *gram = accumulator_get_gram(builder->accumulator);
    if (gram->counts->rows == 0)
        return;
    LevelDictionary previous = *levels;
    previous.origins = previous_origins;
    GramView converted =
        stats_get_gram(stats_create((StatsDescriptor){.column_count = levels->column_count}));
    convert_gram_origins(&previous, &converted, gram, builder->descriptor.flags, nullptr, origins);
    accumulator_replace_gram(builder->accumulator, &converted);
}

GramView stats_align_with_design(const Stats *stats, const Design *design) {
    StatsDescriptor descriptor = stats_get_descriptor(design->stats);
    if (!descriptor_has_formula(descriptor))
        return stats_get_gram(stats);
    LevelDictionary *levels = level_dictionary_read(descriptor);
    if (!formula_needs_level_dictionary(levels->formula))
        return stats_get_gram(stats);
    level_dictionary_zero_origins(levels, design->unshift == nullptr);
    stats = stats_convert(stats, levels);
    const int *map = level_dictionary_import(
        levels, level_dictionary_read(stats_get_descriptor(stats)), nullptr, nullptr, nullptr);

    int *columns = NEW(int, levels->column_count);
    for (int j = 0; j < levels->column_count; j++)
        columns[j] = NO_COLUMN;
    for (int j = 0; j < stats->column_count; j++)
        columns[map[j]] = j;
    return stats_get_gram(
        stats_gather(stats, (StatsDescriptor){.column_count = descriptor.column_count}, columns));
}
