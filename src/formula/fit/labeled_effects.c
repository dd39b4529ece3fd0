#include "formula/fit/labeled_effects.h"

typedef struct LevelValue {
    Label label;
    double sort_key;
} LevelValue;

/* An effect, and the values of each of its columns. */
typedef struct LabeledEffect {
    const GroupLevels *levels;
    LevelValue *values[MAX_EFFECT_COLUMNS];
} LabeledEffect;

static LabeledEffect format_values(const StoredGroup *group, const GroupLevels *levels) {
    LabeledEffect effect = {.levels = levels};
    for (int c = 0; c < levels->grouping->column_count; c++) {
        int key_index = group->plan->key_index_by_column[levels->grouping->columns[c]];
        const KeyColumn *column = &group->store->keys[key_index];
        LevelFormat format = group->formats[group->plan->key_inputs[key_index]];
        LevelValue *values = effect.values[c] = NEW(LevelValue, column->values->count);
        for (int i = 0; i < column->values->count; i++) {
            host_check_interrupts();
            values[i].sort_key = column->numbers[i];
            values[i].label = format_level(format, &column->values->keys[i], &values[i].sort_key);
        }
    }
    return effect;
}

static const LevelValue *get_value(const LabeledEffect *effect, uint32_t level, int column_index) {
    return &effect
                ->values[column_index][group_levels_get_value(effect->levels, level, column_index)];
}

/* Orders levels as those of a category are ordered, by each column in turn. */
static bool is_lower_level(const LabeledEffect *effect, uint32_t left, uint32_t right) {
    for (int c = 0; c < effect->levels->grouping->column_count; c++) {
        const LevelValue *a = get_value(effect, left, c);
        const LevelValue *b = get_value(effect, right, c);
        if (a->sort_key < b->sort_key || a->sort_key > b->sort_key)
            return a->sort_key < b->sort_key;
        int order = memcmp(a->label.text, b->label.text,
                           a->label.size < b->label.size ? a->label.size : b->label.size);
        if (order != 0 || a->label.size != b->label.size)
            return order != 0 ? order < 0 : a->label.size < b->label.size;
    }
    return false;
}

/* The reference levels of effect `effect_index`: one for each component, or only one. */
typedef struct References {
    int effect_index;
    const uint32_t *components; /* by level; nullptr for one reference */
    uint32_t count;
    uint32_t *levels; /* by component: an index by level, which is never 0 */
} References;

static uint32_t get_component(const References *references, uint32_t level) {
    return references->components != nullptr ? references->components[level] : 0;
}

static References find_references(const LabeledEffect *effect, const EffectKeys *keys,
                                  const EffectStructure *structure, int effect_index) {
    References references = {
        .effect_index = effect_index,
        .components = effect_index == 1 ? structure->components.level_components : nullptr,
        .count = effect_index == 1 ? structure->components.count : 1};
    references.levels = NEW(uint32_t, references.count);
    uint32_t first = keys->first_levels[effect_index];
    for (uint32_t level = first; level < keys->first_levels[effect_index + 1]; level++) {
        host_check_interrupts();
        if (!structure->has_rows[level])
            continue;
        uint32_t *reference = &references.levels[get_component(&references, level)];
        if (*reference == 0 || is_lower_level(effect, level - first, *reference - first))
            *reference = level;
    }
    return references;
}

/* Moves the value of each reference level in `values`, by level, to the first effect. */
static void subtract_references(const References *references, const EffectKeys *keys,
                                const bool *has_rows, double *values) {
    if (values == nullptr)
        return;
    double *shifts = NEW(double, references->count);
    for (uint32_t i = 0; i < references->count; i++)
        shifts[i] = values[references->levels[i]];
    for (uint32_t level = 0; level < keys->first_levels[1]; level++)
        if (has_rows[level])
            values[level] += shifts[get_component(references, level)];
    for (uint32_t level = keys->first_levels[references->effect_index];
         level < keys->first_levels[references->effect_index + 1]; level++)
        if (has_rows[level])
            values[level] -= shifts[get_component(references, level)];
    host_free(shifts);
}

/* Moves the `values` of the `level_count` levels from `first` that have rows to the start of those.
 */
static double *compact_values(double *values, const bool *has_rows, uint32_t first,
                              uint32_t level_count) {
    if (values == nullptr)
        return nullptr;
    double *next = values + first;
    for (uint32_t level = first; level < first + level_count; level++)
        if (has_rows[level])
            *next++ = values[level];
    return values + first;
}

static ByteReader write_labels(const LabeledEffect *effect, const bool *has_rows,
                               size_t *total_size) {
    Bytes labels = {};
    for (uint32_t level = 0; level < effect->levels->key.level_count; level++)
        for (int c = 0; has_rows[level] && c < effect->levels->grouping->column_count; c++) {
            host_check_interrupts();
            Label label = get_value(effect, level, c)->label;
            *total_size += label.size + 1;
            check_label_size(*total_size);
            bytes_put(&labels, label.text, label.size);
            bytes_put_u8(&labels, '\0');
        }
    return byte_reader_create(labels.data, labels.size);
}

static EffectColumn *describe_columns(const FitPlan *plan, const Grouping *grouping) {
    EffectColumn *columns = NEW(EffectColumn, grouping->column_count);
    for (int c = 0; c < grouping->column_count; c++) {
        const Column *column = &plan->columns.items[grouping->columns[c]];
        columns[c] = (EffectColumn){column->name, column->type};
    }
    return columns;
}

FixedEffects *label_effects(const StoredGroup *group, const GroupLevels *levels,
                            const EffectKeys *keys, EffectEstimates *estimates) {
    const bool *has_rows = estimates->structure.has_rows;
    FixedEffects *effects = NEW(FixedEffects, 1);
    *effects = (FixedEffects){.count = keys->sizes.effect_count,
                              .items = NEW(FixedEffect, keys->sizes.effect_count),
                              .constant = estimates->constant,
                              .null_coef = estimates->null_coef};
    size_t label_size = 0;
    /* In reverse, since the first effect is complete only when it has every reference's value. */
    for (int k = effects->count - 1; k >= 0; k--) {
        LabeledEffect effect = format_values(group, &levels[k]);
        if (k > 0) {
            References references = find_references(&effect, keys, &estimates->structure, k);
            subtract_references(&references, keys, has_rows, estimates->estimates);
            subtract_references(&references, keys, has_rows, estimates->reported);
        }
        uint32_t first = keys->first_levels[k];
        uint32_t count = levels[k].key.level_count;
        effects->items[k] = (FixedEffect){
            .name = levels[k].key.name,
            .column_count = levels[k].grouping->column_count,
            .columns = describe_columns(group->plan, levels[k].grouping),
            .level_count = (int)estimates->structure.level_counts[k],
            .labels = write_labels(&effect, has_rows + first, &label_size),
            .estimates = compact_values(estimates->estimates, has_rows, first, count),
            .reported = compact_values(estimates->reported, has_rows, first, count),
            .null_values = compact_values(estimates->null_values, has_rows, first, count)};
        for (int c = 0; c < levels[k].grouping->column_count; c++)
            host_free(effect.values[c]);
    }
    return effects;
}
