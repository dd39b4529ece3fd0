#include "core/model/fixed_effects.h"

#include "core/base/host.h"
#include "core/kernel/kernel.h"

double fixed_effects_get_reported(const FixedEffects *effects, int effect_index, int level) {
    const FixedEffect *effect = &effects->items[effect_index];
    if (effect->reported != nullptr)
        return effect->reported[level];
    return effect_index == 0
               ? dd_add(effects->constant, dd_from_double(effect->estimates[level])).hi
               : effect->estimates[level];
}

double fixed_effects_sum(const FixedEffects *effects, const int *levels, const Row *row) {
    double sum = 0;
    for (int k = 0; k < effects->count; k++)
        sum += effects->items[k].estimates[levels[k]];
    if (effects->null_coef == nullptr)
        return sum;
    double violation = kernels->compute_dot_product(row, effects->null_coef).hi;
    for (int k = 0; k < effects->count; k++)
        violation += effects->items[k].null_values[levels[k]];
    return fabs(violation) <= NULL_VECTOR_TOLERANCE ? sum : NAN;
}

static void write_optional_words(Bytes *out, const void *words, size_t count) {
    if (words != nullptr)
        bytes_put_words(out, words, count);
}

void fixed_effects_write(const FixedEffects *effects, int column_count, Bytes *out) {
    bytes_put_u8(out, (unsigned)effects->count);
    bytes_put_u8(out, effects->items[0].reported != nullptr);
    bytes_put_u8(out, effects->null_coef != nullptr);
    bytes_put_words(out, &effects->constant, 2);
    write_optional_words(out, effects->null_coef, 2 * (size_t)column_count);
    for (const FixedEffect *effect = effects->items; effect < effects->items + effects->count;
         effect++) {
        host_check_interrupts();
        bytes_put_string(out, effect->name);
        bytes_put_u8(out, (unsigned)effect->column_count);
        for (int c = 0; c < effect->column_count; c++) {
            bytes_put_string(out, effect->columns[c].name);
            bytes_put_u8(out, (unsigned)effect->columns[c].type);
        }
        bytes_put_u32(out, (uint32_t)effect->level_count);
        bytes_put(out, effect->labels.cursor, byte_reader_get_remaining_size(&effect->labels));
        bytes_put_words(out, effect->estimates, (size_t)effect->level_count);
        write_optional_words(out, effect->reported, (size_t)effect->level_count);
        write_optional_words(out, effect->null_values, (size_t)effect->level_count);
    }
}

static FixedEffect read_effect(ByteReader *in, bool has_reported, bool has_null_vector) {
    FixedEffect effect = {.name = byte_reader_read_string(in)};
    effect.column_count = byte_reader_read_u8(in, MAX_EFFECT_COLUMNS);
    require_valid(effect.column_count > 0, "expected a column in a fixed effect, found none");
    effect.columns = NEW(EffectColumn, effect.column_count);
    for (int c = 0; c < effect.column_count; c++) {
        effect.columns[c].name = byte_reader_read_string(in);
        effect.columns[c].type = byte_reader_read_u8(in, UINT8_MAX);
    }
    effect.level_count = byte_reader_read_u32(in, MAX_EFFECT_LEVELS);
    effect.labels.cursor = in->cursor;
    for (int i = 0; i < effect.level_count * effect.column_count; i++) {
        host_check_interrupts();
        byte_reader_read_string(in);
    }
    effect.labels.end = in->cursor;
    effect.estimates = byte_reader_read_doubles(in, (size_t)effect.level_count);
    effect.reported =
        has_reported ? byte_reader_read_doubles(in, (size_t)effect.level_count) : nullptr;
    effect.null_values =
        has_null_vector ? byte_reader_read_doubles(in, (size_t)effect.level_count) : nullptr;
    return effect;
}

FixedEffects *fixed_effects_read(ByteReader *in, int column_count) {
    FixedEffects *effects = NEW(FixedEffects, 1);
    effects->count = byte_reader_read_u8(in, MAX_FIXED_EFFECTS);
    require_valid(effects->count > 0, "expected at least 1 fixed effect, found 0");
    bool has_reported = byte_reader_read_u8(in, 1) != 0;
    bool has_null_vector = byte_reader_read_u8(in, 1) != 0;
    byte_reader_read_words(in, &effects->constant, 2);
    if (has_null_vector)
        effects->null_coef = (dd *)byte_reader_read_doubles(in, 2 * (size_t)column_count);
    effects->items = NEW(FixedEffect, effects->count);
    for (int k = 0; k < effects->count; k++)
        effects->items[k] = read_effect(in, has_reported, has_null_vector);
    return effects;
}
