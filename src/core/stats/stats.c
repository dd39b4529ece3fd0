#include "core/stats/stats.h"

#include <string.h>

#include "core/base/host.h"

void check_column_limits(int response_count, int predictor_count) {
    if (predictor_count > MAX_PREDICTORS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("%d predictors exceed the limit of %d",
                                             predictor_count, MAX_PREDICTORS),
                    .hint = "Use fewer columns. linreg_fit absorbs a category without dummies.");
    if (response_count > MAX_RESPONSES)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("%d responses exceed the limit of %d", response_count,
                                             MAX_RESPONSES),
                    .hint = "Split the responses over several calls.");
}

Stats *stats_create(StatsDescriptor descriptor) {
    if (descriptor.schema_size > MAX_SCHEMA_SIZE + SECTION_HEADER_SIZE)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("names and levels take %zu bytes, and the limit is %d",
                                             descriptor.schema_size, MAX_SCHEMA_SIZE),
                    .hint = "Use shorter names, or replace long labels with codes.");
    Stats header = {.version = FORMAT_VERSION,
                    .flags = (uint8_t)descriptor.flags,
                    .response_count = (uint16_t)descriptor.response_count,
                    .column_count = descriptor.column_count,
                    .schema_size = (int32_t)descriptor.schema_size};
    Stats *stats = host_alloc(stats_get_size(&header));
    *stats = header;
    if (descriptor.schema_size > 0)
        memcpy((char *)stats_get_descriptor(stats).schema, descriptor.schema,
               descriptor.schema_size);
    return stats;
}

Stats *stats_copy(const Stats *stats) {
    return memcpy(host_alloc(stats_get_size(stats)), stats, stats_get_size(stats));
}

Stats *stats_gather(const Stats *stats, StatsDescriptor descriptor, const int *columns) {
    Stats *gathered = stats_create(descriptor);
    GramView into = stats_get_gram(gathered);
    GramView from = stats_get_gram(stats);
    gram_gather(&into, &from, columns);
    return gathered;
}

StatsDescriptor descriptor_set_section(StatsDescriptor descriptor, SchemaSection tag,
                                       const void *data, size_t size) {
    ByteReader sections = descriptor.schema_size > 0
                              ? byte_reader_create(descriptor.schema, descriptor.schema_size)
                              : (ByteReader){};
    Bytes schema = section_replace(sections, tag, data, size);
    descriptor.schema = schema.data;
    descriptor.schema_size = schema.size;
    return descriptor;
}

const Precision *descriptor_get_precision(StatsDescriptor descriptor) {
    return (const Precision *)descriptor_get_section(descriptor, SECTION_PRECISION).cursor;
}

StatsDescriptor descriptor_set_precision(StatsDescriptor descriptor, const Precision *precision,
                                         int count) {
    bool has_coarse_precision = false;
    for (int i = 0; i < count; i++)
        has_coarse_precision |= precision[i] != PRECISION_FLOAT8;
    return descriptor_set_section(descriptor, SECTION_PRECISION, precision,
                                  has_coarse_precision ? (size_t)count : 0);
}
