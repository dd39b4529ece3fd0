#include "formula/statistics/stored.h"

#include "core/stats/absorbed_groups.h"
#include "core/stats/column_names.h"
#include "formula/levels/layout.h"
#include "formula/levels/level_dictionary.h"

static void validate_array_schema(StatsDescriptor descriptor) {
    require_valid(!descriptor_has_section(descriptor, SECTION_ORIGINS) &&
                      !descriptor_has_section(descriptor, SECTION_TYPES),
                  "expected no origins or column types in statistics without a formula");
    descriptor_get_column_names(descriptor);
    ByteReader precision = descriptor_get_section(descriptor, SECTION_PRECISION);
    for (int j = 0; j < descriptor.column_count && precision.cursor != nullptr; j++)
        byte_reader_read_u8(&precision, PRECISION_LOG_FLOAT4);
    if (precision.cursor != precision.end)
        raise_corrupt_value(
            format_string("expected %d column precisions, found more", descriptor.column_count));
}

Stats *stored_stats_read(ByteReader in) {
    Stats *stats = stats_read(&in);
    const Stats *upgraded = stats_upgrade(stats);
    StatsDescriptor descriptor = stats_get_descriptor(upgraded);
    if (descriptor_has_formula(descriptor)) {
        require_valid(!descriptor_has_section(descriptor, SECTION_NAMES),
                      "expected a formula or column names, found both");
        level_dictionary_read(descriptor);
    } else {
        validate_array_schema(descriptor);
    }
    absorbed_groups_read(upgraded, true);
    return stats;
}

StoredModel model_store(const Model *model) {
    Bytes fit = {};
    model_write(model, &fit);
    return (StoredModel){byte_reader_create(fit.data, fit.size), model->design->stats};
}

Model *model_assemble(StoredModel stored) {
    return model_read(stored.fit, design_create_from_stats(stats_upgrade(stored.stats),
                                                           model_peek_intercept(stored.fit)));
}

void stored_model_write(StoredModel stored, Bytes *out) {
    bytes_put_sized(out, stored.fit.cursor, byte_reader_get_remaining_size(&stored.fit));
    stats_write(stored.stats, out);
}

StoredModel stored_model_read(ByteReader in) {
    StoredModel stored = {.fit = byte_reader_read_sized(&in)};
    stored.stats = stored_stats_read(in);
    model_assemble(stored);
    return stored;
}
