/* The layout of a linreg_stats value in memory and on disk: one flat allocation. */
#pragma once

#include <string.h>

#include "core/base/sections.h"
#include "core/stats/gram.h"

constexpr uint8_t FORMAT_VERSION = 2;

typedef enum StatsFlag {
    STATS_WEIGHTED = 1,
    STATS_FREQUENCY = 2,
    STATS_WITHIN = 4,
    STATS_SUBTRACTED = 8,
    STATS_ALL_FLAGS = 15,
} StatsFlag;

/* The tags of a schema's sections. The schema of unnamed float8 arrays is empty. */
typedef enum SchemaSection : char {
    SECTION_FORMULA = 'F',
    SECTION_NAMES = 'N',
    SECTION_ORIGINS = 'O',
    SECTION_PRECISION = 'P',
    SECTION_TYPES = 'T',
    SECTION_GROUPS = 'W',
} SchemaSection;

/* The rounding of a column's inputs, from finest to coarsest. The values are stored. */
typedef enum Precision : uint8_t {
    PRECISION_FLOAT8,
    PRECISION_FLOAT4,
    PRECISION_LOG_FLOAT4, /* the logarithm of a real, whose error is absolute */
} Precision;

/* Returns whichever of `a` and `b` has the larger rounding error. */
static inline Precision get_coarser_precision(Precision a, Precision b) {
    return a > b ? a : b;
}

constexpr int MAX_SCHEMA_SIZE = 64 << 20;

typedef struct Stats {
    uint32_t varlena_header; /* reserved for the host's length word */
    uint8_t version;
    uint8_t flags;
    uint16_t response_count;
    int32_t column_count; /* 0 until the first row determines it */
    int32_t schema_size;
    RowCounts counts;
    double words[]; /* the arrays of stats_get_gram, followed by the schema's bytes */
} Stats;

static_assert(sizeof(Stats) == 72, "the layout is stored, so it cannot change");

/* The metadata of statistics: everything except the row counts and the sums. */
typedef struct StatsDescriptor {
    unsigned flags;
    int response_count;
    int column_count;
    const char *schema;
    size_t schema_size;
} StatsDescriptor;

/* Returns the length of Stats.words for `column_count` columns, excluding the schema. */
static inline size_t stats_get_word_count(int column_count) {
    return 2 * get_triangle_size(column_count) + 3 * (size_t)column_count;
}

/* Returns the size of `stats` in bytes, including the header and the schema. */
static inline size_t stats_get_size(const Stats *stats) {
    return sizeof(Stats) + stats_get_word_count(stats->column_count) * sizeof(double) +
           (size_t)stats->schema_size;
}

/* Returns a view of the sums of `stats`. Writes through the view modify `stats`. */
static inline GramView stats_get_gram(const Stats *stats) {
    double *hi = (double *)stats->words;
    double *lo = hi + get_triangle_size(stats->column_count);
    double *nonzero_count = lo + get_triangle_size(stats->column_count);
    return (GramView){.column_count = stats->column_count,
                      .counts = (RowCounts *)&stats->counts,
                      .hi = hi,
                      .lo = lo,
                      .nonzero_count = nonzero_count,
                      .merge_error_bound = nonzero_count + stats->column_count,
                      .absorbed = nonzero_count + 2 * (size_t)stats->column_count};
}

/* Returns the descriptor of `stats`. Its schema points into `stats`. */
static inline StatsDescriptor stats_get_descriptor(const Stats *stats) {
    return (StatsDescriptor){
        stats->flags, stats->response_count, stats->column_count,
        (const char *)(stats->words + stats_get_word_count(stats->column_count)),
        (size_t)stats->schema_size};
}

/* Returns the contents of section `tag` of `descriptor`, or a zeroed reader if it is absent. */
static inline ByteReader descriptor_get_section(StatsDescriptor descriptor, SchemaSection tag) {
    return descriptor.schema_size == 0
               ? (ByteReader){}
               : section_find(byte_reader_create(descriptor.schema, descriptor.schema_size), tag);
}

/* Returns whether the schema of `descriptor` has the section `tag`. */
static inline bool descriptor_has_section(StatsDescriptor descriptor, SchemaSection tag) {
    return descriptor_get_section(descriptor, tag).cursor != nullptr;
}

/* Returns whether `descriptor` comes from a formula, whose section is always the first. */
static inline bool descriptor_has_formula(StatsDescriptor descriptor) {
    return descriptor.schema_size > 0 && descriptor.schema[0] == SECTION_FORMULA;
}

/*
 * Returns `descriptor` with a newly allocated schema in which section `tag` holds the `size` bytes
 * at `data`. A `size` of 0 removes the section.
 */
StatsDescriptor descriptor_set_section(StatsDescriptor descriptor, SchemaSection tag,
                                       const void *data, size_t size);

/*
 * Returns the precision of each array column or formula variable of `descriptor`, or null if all
 * are PRECISION_FLOAT8.
 */
const Precision *descriptor_get_precision(StatsDescriptor descriptor);
/*
 * Returns `descriptor` with the `count` elements of `precision` as its precision section. The
 * section is omitted if all are PRECISION_FLOAT8.
 */
StatsDescriptor descriptor_set_precision(StatsDescriptor descriptor, const Precision *precision,
                                         int count);

/* Returns whether `a` and `b` have the same flags, counts and schema bytes. */
[[gnu::always_inline]] static inline bool descriptors_equal(StatsDescriptor a, StatsDescriptor b) {
    return a.flags == b.flags && a.column_count == b.column_count &&
           a.response_count == b.response_count && a.schema_size == b.schema_size &&
           (a.schema_size == 0 || memcmp(a.schema, b.schema, a.schema_size) == 0);
}

/* Returns the number of columns of `descriptor` other than the constant and the responses. */
static inline int descriptor_get_predictor_count(StatsDescriptor descriptor) {
    return descriptor.column_count == 0 ? 0
                                        : descriptor.column_count - 1 - descriptor.response_count;
}

/* Returns statistics of no rows with a copy of `descriptor`. Enforces MAX_SCHEMA_SIZE. */
Stats *stats_create(StatsDescriptor descriptor);
/* Returns a copy of `stats` in the current arena. */
Stats *stats_copy(const Stats *stats);
/* Returns statistics with `descriptor` whose column j is column columns[j] of `stats`. */
Stats *stats_gather(const Stats *stats, StatsDescriptor descriptor, const int *columns);

/* Raises an error if `response_count` > MAX_RESPONSES or `predictor_count` > MAX_PREDICTORS. */
void check_column_limits(int response_count, int predictor_count);

/* Appends the portable form of `stats` to `out`, in the format version of `stats`. */
void stats_write(const Stats *stats, Bytes *out);
/*
 * Consumes all of `in` and returns statistics in the format version that it has. Validates
 * everything except the contents of the schema's sections.
 */
Stats *stats_read(ByteReader *in);
/* Appends the row counts and the sums of `stats` to `out`, without the descriptor. */
void stats_write_sums(const Stats *stats, Bytes *out);
/* Sets `stats` from the output of stats_write_sums in `in`, and validates the counts. */
void stats_read_sums(Stats *stats, ByteReader *in);
/* Reads a version byte from `in`. Raises an error unless it is between 1 and FORMAT_VERSION. */
int read_format_version(ByteReader *in);

/* Returns a copy of `stats`, which must have format version 1, in the current version. */
Stats *stats_upgrade_version_1(const Stats *stats);

/*
 * Returns `stats` if it has the current format version, and otherwise a copy that does. Only
 * stats_write accepts an older version.
 */
static inline Stats *stats_upgrade(const Stats *stats) {
    return stats->version == FORMAT_VERSION ? (Stats *)stats : stats_upgrade_version_1(stats);
}
