#include "formula/statistics/stats_builder.h"

#include <string.h>

#include "formula/levels/origins.h"
#include "formula/levels/units.h"
#include "formula/statistics/mergeable.h"

static void copy_descriptor(StatsBuilder *builder, StatsDescriptor descriptor) {
    char *schema = NEW_IN_CONTEXT_OF(builder, char, descriptor.schema_size);
    if (descriptor.schema_size > 0)
        memcpy(schema, descriptor.schema, descriptor.schema_size);
    builder->descriptor = descriptor;
    builder->descriptor.schema = schema;
}

static void load_descriptor(StatsBuilder *builder, StatsDescriptor descriptor) {
    if (descriptor_has_section(descriptor, SECTION_GROUPS))
        descriptor = descriptor_set_section(descriptor, SECTION_GROUPS, nullptr, 0);
    copy_descriptor(builder, descriptor);
    if (descriptor_has_formula(descriptor))
        builder->levels = level_dictionary_read(builder->descriptor);
}

StatsBuilder *stats_builder_create(const Stats *initial) {
    StatsBuilder *builder = NEW(StatsBuilder, 1);
    GramView gram = stats_get_gram(initial);
    builder->accumulator = accumulator_create(&gram);
    load_descriptor(builder, stats_get_descriptor(initial));
    if (builder->levels != nullptr && initial->counts.rows > 0)
        level_dictionary_zero_origins(builder->levels, false);
    if ((initial->flags & STATS_WITHIN) != 0)
        builder->groups = absorbed_groups_read(initial, true);
    return builder;
}

void stats_builder_set_descriptor(StatsBuilder *builder, StatsDescriptor descriptor) {
    descriptor.flags |= builder->descriptor.flags;
    load_descriptor(builder, descriptor);
    accumulator_widen(builder->accumulator, descriptor.column_count);
}

/* Levels that have left a window keep their columns until the window is recomputed. */
static bool has_many_empty_columns(const StatsBuilder *builder) {
    constexpr int MARGIN = 16;
    const GramView *gram = &builder->accumulator->gram;
    int empty_count = 0;
    const LevelDictionary *levels = builder->levels;
    /* A cell of a shifted variable can be zero although it has rows. */
    for (const Cell *cell = levels->cells;
         cell < levels->cells + level_dictionary_get_cell_count(levels); cell++)
        empty_count += gram->nonzero_count[cell->first_column] == 0 &&
                       (cell->term_index == LEVEL_CELL ||
                        levels->formula->terms[cell->term_index].lower_terms == nullptr);
    return empty_count > MARGIN + gram->column_count / 4 ||
           (empty_count > 0 && gram->column_count > MAX_PREDICTORS - MARGIN);
}

bool stats_builder_slide(StatsBuilder *builder, const Row *row, UpdateSign sign) {
    stats_builder_widen(builder);
    if (!accumulator_slide(builder->accumulator, row, sign))
        return false;
    if (sign == UPDATE_ADD || builder->levels == nullptr)
        return true;
    return !has_many_empty_columns(builder) &&
           !(builder->levels->formula->has_origins &&
             has_distant_origin(builder->levels, &builder->accumulator->gram));
}

static void merge_array_precision(StatsBuilder *builder, StatsDescriptor descriptor) {
    const Precision *own = descriptor_get_precision(builder->descriptor);
    const Precision *other = descriptor_get_precision(descriptor);
    Precision *merged = NEW(Precision, descriptor.column_count);
    bool is_changed = false;
    for (int j = 0; j < descriptor.column_count && other != nullptr; j++) {
        merged[j] = own != nullptr ? get_coarser_precision(own[j], other[j]) : other[j];
        is_changed |= own == nullptr || merged[j] != own[j];
    }
    if (is_changed)
        copy_descriptor(builder, descriptor_set_precision(builder->descriptor, merged,
                                                          descriptor.column_count));
}

/* Sets the types of `builder` to those of `unified`, and each precision to the coarser one. */
static void merge_types(StatsBuilder *builder, const Formula *other, const Formula *unified) {
    Formula *formula = builder->levels->formula;
    for (int v = 0; v < formula->variable_count; v++)
        formula->variables[v].precision =
            get_coarser_precision(formula->variables[v].precision, other->variables[v].precision);
    if (!formula->has_types && unified->has_types) {
        formula->has_types = true;
        formula->input_count = unified->input_count;
        formula->inputs = NEW_IN_CONTEXT_OF(builder, FormulaInput, unified->input_count);
        for (int i = 0; i < unified->input_count; i++) {
            size_t size = strlen(unified->inputs[i].name) + 1;
            formula->inputs[i] = unified->inputs[i];
            formula->inputs[i].name =
                memcpy(NEW_IN_CONTEXT_OF(builder, char, size), unified->inputs[i].name, size);
        }
    }
    for (int i = 0; i < formula->input_count; i++)
        formula->inputs[i].type = unified->inputs[i].type;
}

/*
 * Converts `builder` to the units and origins that it will share with `other`. An origin of zero
 * takes precedence, since sums about zero may lack the precision to be converted to a nearer
 * origin.
 */
static void convert_builder(StatsBuilder *builder, const LevelDictionary *other,
                            bool other_has_rows) {
    LevelDictionary *levels = builder->levels;
    const Formula *unified = unify_input_types(levels->formula, other->formula);
    require_folded_levels(levels, unified);
    require_folded_levels(other, unified);
    const double *scales = compute_unit_scales(levels->formula, unified);
    const double *other_scales = compute_unit_scales(other->formula, unified);
    Accumulator *accumulator = builder->accumulator;
    const GramView *gram = accumulator_get_gram(accumulator);
    double *origins = NEW(double, unified->variable_count);
    bool is_changed = scales != nullptr;
    for (int v = 0; v < unified->variable_count; v++) {
        double own = level_dictionary_get_origin(levels, v) * (scales != nullptr ? scales[v] : 1);
        double other_origin =
            level_dictionary_get_origin(other, v) * (other_scales != nullptr ? other_scales[v] : 1);
        origins[v] =
            other_has_rows && (gram->counts->rows == 0 || other_origin == 0) ? other_origin : own;
        is_changed |= origins[v] != own;
    }
    if (is_changed && gram->counts->rows > 0) {
        GramView converted =
            stats_get_gram(stats_create((StatsDescriptor){.column_count = gram->column_count}));
        convert_gram_origins(levels, &converted, gram, builder->descriptor.flags, scales, origins);
        accumulator_replace_gram(accumulator, &converted);
    }
    if (other_has_rows || gram->counts->rows > 0)
        memcpy(levels->origins, origins, sizeof(double) * (size_t)unified->variable_count);
    merge_types(builder, other->formula, unified);
}

void stats_builder_merge(StatsBuilder *builder, const Stats *source, UpdateSign sign) {
    StatsDescriptor descriptor = stats_get_descriptor(source);
    check_mergeable(builder->descriptor, descriptor);
    if (builder->descriptor.column_count == 0 && descriptor.column_count > 0)
        stats_builder_set_descriptor(builder, descriptor);
    if ((descriptor.flags & STATS_WITHIN) != 0)
        absorbed_groups_merge(&builder->groups, builder->accumulator->counts.groups, source, sign,
                              builder);

    const int *map = nullptr;
    LevelDictionary *levels = builder->levels;
    bool same_types = have_same_types(builder->descriptor, descriptor);
    if (descriptor.column_count > 0 && levels == nullptr && !same_types) {
        merge_array_precision(builder, descriptor);
    } else if (descriptor.column_count > 0 && levels != nullptr &&
               (formula_needs_level_dictionary(levels->formula) || !same_types ||
                builder->retyped)) {
        const LevelDictionary *other = level_dictionary_read(descriptor);
        stats_builder_widen(builder);
        builder->retyped |= !same_types;
        if (builder->retyped || levels->formula->has_origins) {
            convert_builder(builder, other, source->counts.rows > 0);
            source = stats_convert(source, levels);
        }
        map = level_dictionary_import(levels, other, nullptr, nullptr, nullptr);
        stats_builder_widen(builder);
    }

    GramView change = stats_get_gram(source);
    const GramView *gram = accumulator_get_gram(builder->accumulator);
    gram_merge(gram, &change, map, sign);
    if (sign == UPDATE_SUBTRACT && source->counts.rows > 0) {
        if (levels != nullptr)
            bound_nonzero_counts(levels, gram->nonzero_count);
        gram_check_remainder(gram, source->counts.groups);
    }
    builder->descriptor.flags = merge_flags(builder->descriptor.flags, descriptor.flags, sign);
}

Stats *stats_scatter(const GramView *source, const int *map, StatsDescriptor descriptor) {
    int *columns = NEW(int, descriptor.column_count);
    for (int j = 0; j < source->column_count; j++)
        if (map[j] >= 0)
            columns[map[j]] = j;
    Stats *stats = stats_create(descriptor);
    GramView target = stats_get_gram(stats);
    gram_gather(&target, source, columns);
    return stats;
}

static StatsDescriptor add_groups_section(const StatsBuilder *builder, StatsDescriptor descriptor) {
    return builder->accumulator->counts.groups > 0
               ? absorbed_groups_write(&builder->groups, descriptor)
               : descriptor;
}

[[gnu::noinline]] static Stats *gather_occupied_columns(const StatsBuilder *builder,
                                                        GramView gram) {
    LevelDictionary *levels = builder->levels;
    gram.nonzero_count = memcpy(NEW(double, gram.column_count), gram.nonzero_count,
                                sizeof(double) * (size_t)gram.column_count);
    bound_nonzero_counts(levels, gram.nonzero_count);
    LevelDictionary *occupied = level_dictionary_create(levels->formula);
    occupied->origins = levels->origins;
    const int *map =
        level_dictionary_import(occupied, levels, nullptr, nullptr, gram.nonzero_count);
    return stats_scatter(&gram, map,
                         add_groups_section(builder, level_dictionary_get_descriptor(
                                                         occupied, builder->descriptor.flags)));
}

Stats *stats_builder_get_stats(StatsBuilder *builder) {
    stats_builder_widen(builder);
    GramView gram = *accumulator_get_gram(builder->accumulator);
    LevelDictionary *levels = builder->levels;
    if (levels == nullptr ||
        !(formula_needs_level_dictionary(levels->formula) || builder->retyped)) {
        Stats *stats = stats_create(add_groups_section(builder, builder->descriptor));
        GramView target = stats_get_gram(stats);
        gram_copy(&target, &gram);
        return stats;
    }
    return gather_occupied_columns(builder, gram);
}
