/* The portable form of statistics, as docs/format.md specifies it. */
#include "core/stats/stats.h"

#include "core/base/host.h"

constexpr size_t ROW_COUNT_WORDS = sizeof(RowCounts) / sizeof(uint64_t);

constexpr char SECTION_CROSS_PRODUCTS = 'C';

static void write_column_counts(const Stats *stats, Bytes *out) {
    bytes_put_u8(out, stats->flags);
    bytes_put_u32(out, stats->response_count);
    bytes_put_u32(out, (uint32_t)stats->column_count);
}

void stats_write_sums(const Stats *stats, Bytes *out) {
    bytes_put_words(out, &stats->counts, ROW_COUNT_WORDS);
    bytes_put_words(out, stats->words, stats_get_word_count(stats->column_count));
}

void stats_write(const Stats *stats, Bytes *out) {
    StatsDescriptor descriptor = stats_get_descriptor(stats);
    bytes_put_u8(out, stats->version);
    if (stats->version == 1) {
        write_column_counts(stats, out);
        bytes_put_sized(out, descriptor.schema, descriptor.schema_size);
        stats_write_sums(stats, out);
        return;
    }
    size_t section = section_begin(out, SECTION_CROSS_PRODUCTS);
    write_column_counts(stats, out);
    stats_write_sums(stats, out);
    section_end(out, section);
    bytes_put(out, descriptor.schema, descriptor.schema_size);
}

int read_format_version(ByteReader *in) {
    int version = byte_reader_read_u8(in, UINT8_MAX);
    if (version < 1 || version > FORMAT_VERSION)
        RAISE_ERROR(ERROR_CORRUPT_VALUE,
                    .message = format_string(
                        "linreg value has the unknown format version %d, expected 1 to %d", version,
                        FORMAT_VERSION),
                    .hint = "If a newer linreg wrote it, upgrade this one.");
    return version;
}

/* A version 1 schema is one section without its size. */
[[gnu::noinline]] Stats *stats_upgrade_version_1(const Stats *stats) {
    StatsDescriptor descriptor = stats_get_descriptor(stats);
    if (descriptor.schema_size > 0) {
        Bytes schema = {};
        section_write(&schema, descriptor.schema[0], descriptor.schema + 1,
                      descriptor.schema_size - 1);
        descriptor.schema = schema.data;
        descriptor.schema_size = schema.size;
    }
    Stats *upgraded = stats_create(descriptor);
    GramView into = stats_get_gram(upgraded);
    GramView from = stats_get_gram(stats);
    gram_copy(&into, &from);
    return upgraded;
}

static bool is_valid_row_count(int64_t count) {
    return count >= 0 && count <= MAX_ROWS;
}

/*
 * Validates the counts only. A subtraction can leave the sums inconsistent and an overflow can make
 * them infinite; such values must still be restored, and a fit reports them in its status.
 */
static void check_counts(const Stats *stats) {
    const RowCounts *counts = &stats->counts;
    require_valid(is_valid_row_count(counts->rows) && is_valid_row_count(counts->skipped) &&
                      is_valid_row_count(counts->non_finite) &&
                      is_valid_row_count(counts->overflowed) && is_valid_row_count(counts->groups),
                  "expected row counts between 0 and the row limit");
    int64_t max_group_count = (stats->flags & STATS_WITHIN) != 0 ? counts->rows : 0;
    if (counts->groups > max_group_count)
        raise_corrupt_value(format_string("expected at most %lld absorbed groups, found %lld",
                                          (long long)max_group_count, (long long)counts->groups));

    GramView gram = stats_get_gram(stats);
    double row_count = (double)counts->rows;
    double constant_count = gram.column_count == 0 ? 0 : gram.nonzero_count[CONSTANT_COLUMN];
    if (constant_count != row_count)
        raise_corrupt_value(format_string("expected %.0f rows in the constant column, found %g",
                                          row_count, constant_count));
    for (int j = 0; j < gram.column_count; j++) {
        double nonzero_count = gram.nonzero_count[j];
        if (!(nonzero_count >= 0 && nonzero_count <= row_count &&
              nonzero_count == floor(nonzero_count)))
            raise_corrupt_value(format_string(
                "expected an integer from 0 to %.0f as the non-zero count of column %d, found %g",
                row_count, j, nonzero_count));
        if (gram.merge_error_bound[j] < 0)
            raise_corrupt_value(
                format_string("expected a non-negative error bound for column %d, found %g", j,
                              gram.merge_error_bound[j]));
    }
}

void stats_read_sums(Stats *stats, ByteReader *in) {
    byte_reader_read_words(in, &stats->counts, ROW_COUNT_WORDS);
    byte_reader_read_words(in, stats->words, stats_get_word_count(stats->column_count));
    check_counts(stats);
}

static StatsDescriptor read_column_counts(ByteReader *in) {
    StatsDescriptor descriptor = {};
    descriptor.flags = (unsigned)byte_reader_read_u8(in, STATS_ALL_FLAGS);
    descriptor.response_count = byte_reader_read_u32(in, MAX_RESPONSES);
    descriptor.column_count = byte_reader_read_u32(in, MAX_COLUMNS);
    return descriptor;
}

static void check_column_counts(StatsDescriptor descriptor) {
    if (descriptor.column_count == 0) {
        require_valid(descriptor.response_count == 0 && descriptor.schema_size == 0,
                      "expected no response and no schema in statistics without columns");
        return;
    }
    int predictor_count = descriptor_get_predictor_count(descriptor);
    if (descriptor.response_count == 0 || predictor_count < 0 || predictor_count > MAX_PREDICTORS)
        raise_corrupt_value(
            format_string("expected at least 1 response and 0 to %d predictors, found %d and %d",
                          MAX_PREDICTORS, descriptor.response_count, predictor_count));
}

/* Consumes all of `in`. */
static Stats *read_sums(ByteReader *in, StatsDescriptor descriptor) {
    check_column_counts(descriptor);
    size_t size =
        (ROW_COUNT_WORDS + stats_get_word_count(descriptor.column_count)) * sizeof(double);
    ByteReader sums = byte_reader_create(byte_reader_read(in, size), size);
    if (byte_reader_get_remaining_size(in) != 0)
        raise_corrupt_value(format_string("expected no bytes after the sums, found %zu",
                                          byte_reader_get_remaining_size(in)));
    Stats *stats = stats_create(descriptor);
    stats_read_sums(stats, &sums);
    return stats;
}

static Stats *read_version_1(ByteReader *in) {
    StatsDescriptor descriptor = read_column_counts(in);
    descriptor.schema_size = (size_t)byte_reader_read_u32(in, MAX_SCHEMA_SIZE);
    descriptor.schema = byte_reader_read(in, descriptor.schema_size);
    require_valid(descriptor.schema_size == 0 || descriptor.schema[0] == SECTION_FORMULA ||
                      descriptor.schema[0] == SECTION_NAMES,
                  "expected a formula or column names as the schema of format version 1");
    Stats *stats = read_sums(in, descriptor);
    stats->version = 1;
    return stats;
}

Stats *stats_read(ByteReader *in) {
    if (read_format_version(in) == 1)
        return read_version_1(in);
    ByteReader sections = sections_validate(*in, "CFNOPTW");
    in->cursor = in->end;
    ByteReader cross_products = section_find(sections, SECTION_CROSS_PRODUCTS);
    require_valid(cross_products.cursor != nullptr,
                  "expected a cross-products section, found none");
    StatsDescriptor descriptor = read_column_counts(&cross_products);
    descriptor.schema = cross_products.end;
    descriptor.schema_size = (size_t)(sections.end - cross_products.end);
    return read_sums(&cross_products, descriptor);
}
