#include "core/stats/stats_merge.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"
#include "core/stats/column_names.h"

void raise_stats_mismatch(const char *difference, const char *detail, const char *hint) {
    RAISE_ERROR(ERROR_MISMATCH,
                .message = format_string("cannot combine statistics %s", difference),
                .detail = detail, .hint = hint);
}

static void check_same_names(StatsDescriptor a, StatsDescriptor b) {
    const char **a_names = descriptor_get_column_names(a);
    const char **b_names = descriptor_get_column_names(b);
    for (int j = 1; j < a.column_count; j++)
        if (strcmp(a_names[j], b_names[j]) != 0)
            raise_stats_mismatch(
                "whose names differ",
                format_string("One has \"%s\" where the other has \"%s\".", a_names[j], b_names[j]),
                "Give both the same names with linreg_named, or align them with linreg_subset.");
}

static void check_same_array_columns(StatsDescriptor a, StatsDescriptor b) {
    if (a.response_count != b.response_count)
        raise_stats_mismatch(
            format_string("of %d and of %d responses", a.response_count, b.response_count), nullptr,
            "The array y must have the same length in every row.");
    if (a.column_count != b.column_count)
        raise_stats_mismatch(
            format_string("of %d and of %d predictors", descriptor_get_predictor_count(a),
                          descriptor_get_predictor_count(b)),
            nullptr,
            "The array x must have the same length in every row. linreg_subset selects "
            "the columns that stored statistics share.");
    if (!byte_readers_are_equal(descriptor_get_section(a, SECTION_NAMES),
                                descriptor_get_section(b, SECTION_NAMES)))
        check_same_names(a, b);
}

void check_descriptors_compatible(StatsDescriptor a, StatsDescriptor b) {
    if (((a.flags ^ b.flags) & STATS_FREQUENCY) != 0)
        raise_stats_mismatch("with different kinds of weight",
                             "One has frequency weights and the other has precision weights.",
                             "Apply linreg_frequency to both, or to the merged statistics.");
    if (((a.flags ^ b.flags) & STATS_WITHIN) != 0)
        raise_stats_mismatch("centered by linreg_within with uncentered statistics", nullptr,
                             "Apply linreg_within to every group before merging.");
    if (a.column_count == 0 || b.column_count == 0)
        return;
    if (descriptor_has_formula(a) != descriptor_has_formula(b))
        raise_stats_mismatch("of a formula with statistics of arrays", nullptr,
                             "Compute both from a formula, or both from arrays.");
    if (!descriptor_has_formula(a))
        check_same_array_columns(a, b);
}

unsigned merge_flags(unsigned into, unsigned from, UpdateSign sign) {
    return into | from | (sign == UPDATE_SUBTRACT ? STATS_SUBTRACTED : 0);
}

bool can_merge_in_place(StatsDescriptor into, StatsDescriptor from, UpdateSign sign) {
    if (from.column_count == 0)
        return true;
    /* The schema lists absorbed groups, and a subtraction can remove levels of a formula. */
    if (((into.flags | from.flags) & STATS_WITHIN) != 0 ||
        (sign == UPDATE_SUBTRACT && descriptor_has_formula(into)))
        return false;
    from.flags = into.flags;
    return descriptors_equal(into, from);
}

void stats_merge_in_place(Stats *into, const Stats *from, UpdateSign sign) {
    assert(from->column_count == 0 || from->column_count == into->column_count);
    check_descriptors_compatible(stats_get_descriptor(into), stats_get_descriptor(from));
    GramView gram = stats_get_gram(into);
    GramView operand = stats_get_gram(from);
    gram_merge(&gram, &operand, nullptr, sign);
    if (sign == UPDATE_SUBTRACT && from->counts.rows > 0)
        gram_check_remainder(&gram, 0);
    into->flags = (uint8_t)merge_flags(into->flags, from->flags, sign);
}
