#include "formula/statistics/mergeable.h"

#include <string.h>

#include "formula/levels/level_dictionary.h"
#include "formula/terms/deparse.h"

void check_mergeable(StatsDescriptor a, StatsDescriptor b) {
    check_descriptors_compatible(a, b);
    if (!descriptor_has_formula(a) || !descriptor_has_formula(b) || have_same_formula(a, b))
        return;
    const Formula *first = level_dictionary_read(a)->formula;
    const Formula *second = level_dictionary_read(b)->formula;
    bool has_same_text = strcmp(first->text, second->text) == 0;
    raise_stats_mismatch(
        "of different formulas",
        format_string("One is %s and the other is %s.",
                      has_same_text ? formula_deparse(first) : first->text,
                      has_same_text ? formula_deparse(second) : second->text),
        "Use one formula, over columns of the same names, types and array lengths, and in "
        "one time zone.");
}
