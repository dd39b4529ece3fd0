#include "core/stats/absorbed_groups.h"

#include "core/base/host.h"
#include "core/base/mix.h"

/* Format version 1 has no groups section. Its singletons are known only if every group is one. */
static AbsorbedGroups infer_singletons(const Stats *stats) {
    int64_t count = stats->counts.rows == stats->counts.groups ? stats->counts.groups : 0;
    bool has_unit_weights = count > 0 && stats->words[0] <= (double)count;
    return (AbsorbedGroups){.single_row_count = count,
                            .single_observation_count = has_unit_weights ? count : 0};
}

AbsorbedGroups absorbed_groups_read(const Stats *stats, bool with_fingerprints) {
    ByteReader in = descriptor_get_section(stats_get_descriptor(stats), SECTION_GROUPS);
    if (in.cursor == nullptr)
        return infer_singletons(stats);
    int64_t counts[2];
    byte_reader_read_words(&in, counts, COUNT_OF(counts));
    int64_t count = (int64_t)(byte_reader_get_remaining_size(&in) / sizeof(uint32_t));
    require_valid(
        (stats->flags & STATS_WITHIN) != 0 && 0 <= counts[1] && counts[1] <= counts[0] &&
            counts[0] <= stats->counts.groups && (count == 0 || count == stats->counts.groups) &&
            byte_reader_get_remaining_size(&in) % sizeof(uint32_t) == 0,
        "expected singleton and fingerprint counts consistent with the number of absorbed groups");
    AbsorbedGroups groups = {.single_row_count = counts[0], .single_observation_count = counts[1]};
    if (with_fingerprints) {
        groups.fingerprint_count = groups.capacity = count;
        groups.fingerprints = NEW(uint32_t, count);
        for (int64_t i = 0; i < count; i++)
            groups.fingerprints[i] = (uint32_t)byte_reader_read_u32(&in, INT32_MAX);
    }
    return groups;
}

static int compare_fingerprints(const void *left, const void *right) {
    host_check_interrupts();
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

static void sort_fingerprints(const AbsorbedGroups *groups) {
    if (groups->fingerprint_count > 1)
        host_sort(groups->fingerprints, (size_t)groups->fingerprint_count, sizeof(uint32_t),
                  compare_fingerprints);
}

[[gnu::noinline]] StatsDescriptor absorbed_groups_write(const AbsorbedGroups *groups,
                                                        StatsDescriptor descriptor) {
    Bytes section = {};
    bytes_put_words(&section,
                    (int64_t[]){groups->single_row_count, groups->single_observation_count}, 2);
    for (int64_t i = 0; i < groups->fingerprint_count; i++)
        bytes_put_u32(&section, groups->fingerprints[i]);
    return descriptor_set_section(descriptor, SECTION_GROUPS, section.data, section.size);
}

[[noreturn]] static void raise_partial_group(void) {
    RAISE_ERROR(
        ERROR_MISMATCH,
        .message = "cannot subtract part of a group from statistics centered by linreg_within",
        .detail = "A group of the right operand is not a group of the left operand.",
        .hint = "Subtract the rows from the group's own statistics, and then apply linreg_within.");
}

static void append_fingerprints(AbsorbedGroups *into, const AbsorbedGroups *from,
                                const void *owner) {
    int64_t count = into->fingerprint_count + from->fingerprint_count;
    if (count > into->capacity) {
        into->capacity = count + count / 2;
        if (into->fingerprints == nullptr)
            into->fingerprints = NEW_IN_CONTEXT_OF(owner, uint32_t, into->capacity);
        else
            RESIZE(into->fingerprints, into->capacity);
    }
    for (int64_t i = 0; i < from->fingerprint_count; i++)
        into->fingerprints[into->fingerprint_count++] = from->fingerprints[i];
}

static void remove_fingerprints(AbsorbedGroups *into, const AbsorbedGroups *from) {
    sort_fingerprints(into);
    sort_fingerprints(from);
    int64_t kept_count = 0;
    int64_t removed_count = 0;
    for (int64_t i = 0; i < into->fingerprint_count; i++) {
        if (removed_count < from->fingerprint_count &&
            into->fingerprints[i] == from->fingerprints[removed_count])
            removed_count++;
        else
            into->fingerprints[kept_count++] = into->fingerprints[i];
    }
    if (removed_count < from->fingerprint_count)
        raise_partial_group();
    into->fingerprint_count = kept_count;
}

static int64_t clamp_count(int64_t count, int64_t max_count) {
    count = count > max_count ? max_count : count;
    return count < 0 ? 0 : count;
}

void absorbed_groups_merge(AbsorbedGroups *into, int64_t group_count, const Stats *from,
                           UpdateSign sign, const void *owner) {
    /* Keeps the groups section well below MAX_SCHEMA_SIZE. */
    constexpr int64_t MAX_FINGERPRINTS = 10'000'000;
    AbsorbedGroups operand = absorbed_groups_read(from, true);
    int64_t merged_count = group_count + sign * from->counts.groups;
    if (into->fingerprint_count != group_count ||
        operand.fingerprint_count != from->counts.groups || merged_count > MAX_FINGERPRINTS)
        into->fingerprint_count = 0;
    else if (sign == UPDATE_ADD)
        append_fingerprints(into, &operand, owner);
    else
        remove_fingerprints(into, &operand);

    /* Version 1 operands undercount their singletons, so the results are clamped. */
    int64_t row_count = into->single_row_count + sign * operand.single_row_count;
    int64_t observation_count =
        into->single_observation_count + sign * operand.single_observation_count;
    into->single_row_count = clamp_count(row_count, merged_count);
    into->single_observation_count = clamp_count(observation_count, into->single_row_count);
}

int64_t stats_count_singletons(const Stats *stats) {
    AbsorbedGroups groups = absorbed_groups_read(stats, false);
    return (stats->flags & STATS_FREQUENCY) != 0 ? groups.single_observation_count
                                                 : groups.single_row_count;
}

/*
 * Hashes the row count and the leading 32 bits of each sum of squares, which do not depend on the
 * order of the rows. The hashes are added, so the order of the columns does not matter either.
 */
static uint32_t compute_fingerprint(const GramView *gram) {
    uint64_t total = mix_bits((uint64_t)gram->counts->rows);
    for (int j = 0; j < gram->column_count; j++) {
        double square = gram_get(gram, j, j).hi;
        uint64_t bits;
        memcpy(&bits, &square, sizeof bits);
        if (square > gram->merge_error_bound[j])
            total += mix_bits((bits >> 32 << 1) + (j == RESPONSE_COLUMN));
    }
    return (uint32_t)(total >> 33);
}

/* Σw(a - ā)(b - b̄) = Σwab - ā·Σwb. */
Stats *stats_center(const Stats *stats, const GramView *unshifted) {
    if ((stats->flags & STATS_WITHIN) != 0 || stats->counts.rows == 0) {
        Stats *copy = stats_copy(stats);
        copy->flags |= STATS_WITHIN;
        return copy;
    }
    GramView raw = stats_get_gram(stats);
    dd weight = gram_get(&raw, CONSTANT_COLUMN, CONSTANT_COLUMN);
    bool is_single_row = stats->counts.rows == 1;
    AbsorbedGroups group = {.single_row_count = is_single_row,
                            .single_observation_count = is_single_row && weight.hi <= 1,
                            .fingerprint_count = 1,
                            .fingerprints = &(uint32_t){compute_fingerprint(unshifted)}};
    Stats *centered = stats_create(absorbed_groups_write(&group, stats_get_descriptor(stats)));
    GramView gram = stats_get_gram(centered);
    gram_copy(&gram, &raw);
    for (int i = 1; i < gram.column_count; i++) {
        dd mean = dd_div(gram_get(&raw, i, CONSTANT_COLUMN), weight);
        for (int j = 1; j <= i; j++) {
            dd between = dd_mul(mean, gram_get(&raw, j, CONSTANT_COLUMN));
            gram_set(&gram, i, j, dd_sub(gram_get(&raw, i, j), between));
            if (j == i)
                gram.absorbed[i] = between.hi;
        }
        gram_set(&gram, i, CONSTANT_COLUMN, dd_from_double(0));
        double error = sqrt(raw.merge_error_bound[i]) +
                       fabs(mean.hi) * sqrt(raw.merge_error_bound[CONSTANT_COLUMN]);
        gram.merge_error_bound[i] = error * error;
    }
    centered->flags |= STATS_WITHIN;
    centered->counts.groups = 1;
    return centered;
}
