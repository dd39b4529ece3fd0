#include "formula/terms/bins.h"

#include <string.h>

#include "core/base/bytes.h"

enum { CUT_OPERAND, CUT_BREAKS, CUT_LABELS, CUT_INCLUDE_LOWEST, CUT_RIGHT };

const Parameter CUT_PARAMETERS[] = {
    [CUT_OPERAND] = {.name = "x"},
    [CUT_BREAKS] = {"breaks", PARAMETER_VALUES, .alias = "bins"},
    [CUT_LABELS] = {"labels", PARAMETER_TEXTS, .is_optional = true},
    [CUT_INCLUDE_LOWEST] = {"include.lowest", PARAMETER_NUMBER, .is_optional = true,
                            .alias = "include_lowest"},
    [CUT_RIGHT] = {"right", PARAMETER_NUMBER, .is_optional = true},
    {},
};

typedef struct Bins {
    int count;
    const double *breaks; /* `count` + 1, ascending */
    bool is_right_closed;
    bool closes_both_ends; /* of the whole range */
} Bins;

static bool includes_lower_break(const Bins *bins, int bin) {
    return !bins->is_right_closed || (bins->closes_both_ends && bin == 0);
}

static bool includes_upper_break(const Bins *bins, int bin) {
    return bins->is_right_closed || (bins->closes_both_ends && bin == bins->count - 1);
}

/* Returns break `value` as it was written, if that was as a date or a time. */
static const char *get_break_text(const Argument *unsorted, double value) {
    for (int i = 0; i < unsorted->count && unsorted->texts != nullptr; i++)
        if (unsorted->numbers[i] == value && unsorted->texts[i] != nullptr)
            return unsorted->texts[i];
    return format_constant(value);
}

static void set_default_labels(FormulaCall *call, const Bins *bins, const Argument *unsorted) {
    const char **labels = NEW(const char *, bins->count);
    for (int bin = 0; bin < bins->count; bin++)
        labels[bin] = format_string("%c%s,%s%c", includes_lower_break(bins, bin) ? '[' : '(',
                                    get_break_text(unsorted, bins->breaks[bin]),
                                    get_break_text(unsorted, bins->breaks[bin + 1]),
                                    includes_upper_break(bins, bin) ? ']' : ')');
    /* The stored source has the breaks as numbers, so it needs the labels of other breaks. */
    call->arguments[CUT_LABELS] =
        (Argument){.count = unsorted->texts != nullptr ? bins->count : 0, .texts = labels};
}

static void check_labels(const FormulaCall *call, int bin_count) {
    const Argument *labels = &call->arguments[CUT_LABELS];
    Dictionary *distinct = dictionary_create(call->state);
    for (int i = 0; i < labels->count; i++)
        dictionary_intern(distinct, labels->texts[i], strlen(labels->texts[i]));
    if (labels->count != bin_count || distinct->count != bin_count)
        raise_invalid_argument(call, CUT_LABELS,
                               format_string("%d distinct texts, one for each bin", bin_count));
    dictionary_free(distinct);
}

void bind_cut(FormulaCall *call) {
    Argument unsorted = call->arguments[CUT_BREAKS];
    if (unsorted.count < 2)
        raise_invalid_argument(call, CUT_BREAKS, "a list of at least two limits, not a bin count");
    set_numbers_argument(call, CUT_BREAKS, unsorted.numbers, unsorted.count);
    sort_argument(&call->arguments[CUT_BREAKS]);
    Bins *bins = NEW(Bins, 1);
    *bins = (Bins){.count = unsorted.count - 1,
                   .breaks = call->arguments[CUT_BREAKS].numbers,
                   .is_right_closed = get_flag_argument(call, CUT_RIGHT, true),
                   .closes_both_ends = get_flag_argument(call, CUT_INCLUDE_LOWEST, false)};
    call->state = bins;
    for (int bin = 0; bin < bins->count; bin++)
        if (bins->breaks[bin] == bins->breaks[bin + 1])
            raise_invalid_argument(
                call, CUT_BREAKS,
                format_string("distinct, found %s twice", format_constant(bins->breaks[bin])));
    if (call->arguments[CUT_LABELS].count > 0)
        check_labels(call, bins->count);
    else
        set_default_labels(call, bins, &unsorted);
    call->labels = call->arguments[CUT_LABELS].texts;
}

static double find_bin(const Bins *bins, double value) {
    int bin = count_bounds_up_to(bins->breaks, bins->count + 1, value) - 1;
    if (bin < 0)
        return isnan(value) ? NAN : NO_BIN;
    if (value == bins->breaks[bin] && (bin == bins->count || !includes_lower_break(bins, bin)))
        return bin > 0 && includes_upper_break(bins, bin - 1) ? bin - 1 : NO_BIN;
    return bin < bins->count ? bin : NO_BIN;
}

void evaluate_cut(Operands operands, const void *state) {
    for (size_t r = 0; r < (size_t)operands.row_count; r++)
        dd_array_set(operands.slots, r, dd_from_double(find_bin(state, operands.slots.hi[r])));
}

const char *build_cut_sql(const void *state, int) {
    const Bins *bins = state;
    Bytes sql = {};
    bytes_printf(&sql, "CASE WHEN $1 %s %s THEN NULL",
                 includes_lower_break(bins, 0) ? "<" : "<=", format_sql_number(bins->breaks[0]));
    for (int bin = 0; bin < bins->count; bin++)
        bytes_printf(&sql, " WHEN $1 %s %s THEN %s", includes_upper_break(bins, bin) ? "<=" : "<",
                     format_sql_number(bins->breaks[bin + 1]), format_sql_number(bin));
    bytes_put_text(&sql, " END");
    return sql.data;
}

void evaluate_membership(Operands operands, const void *state) {
    const Argument *members = state;
    for (size_t r = 0; r < (size_t)operands.row_count; r++) {
        double value = operands.slots.hi[r];
        int count =
            members->count > 0 ? count_bounds_up_to(members->numbers, members->count, value) : 0;
        bool is_member = count > 0 && members->numbers[count - 1] == value;
        dd_array_set(operands.slots, r, dd_from_double(isnan(value) ? NAN : (double)is_member));
    }
}

const char *build_membership_sql(const void *state, int) {
    const Argument *members = state;
    Bytes sql = {};
    bytes_put_text(&sql, "($1 = ANY (ARRAY[");
    for (int i = 0; i < members->count; i++)
        bytes_printf(&sql, "%s%s", i > 0 ? ", " : "", format_sql_number(members->numbers[i]));
    bytes_put_text(&sql, "]::float8[]))::int::float8");
    return sql.data;
}
