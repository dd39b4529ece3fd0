#include "formula/export/sql_text.h"

#include <string.h>

/* A long sum is split into groups, because SQL's parser recurses once for each operator. */
constexpr int SUMMANDS_PER_GROUP = 100;

void check_export_size(size_t size) {
    constexpr size_t MAX_EXPORT_SIZE = 16 << 20;
    host_check_interrupts();
    if (size > MAX_EXPORT_SIZE)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the model is too large to export: its SQL exceeds "
                                             "the limit of %zu bytes",
                                             MAX_EXPORT_SIZE),
                    .hint = "Use linreg_predict, or store linreg_coefficients in a table.");
}

const char *format_level_key(const SqlWriter *writer, const char *name, ColumnType type) {
    /* Text has no cast, since that of an enum is not immutable. */
    static const char *const AFFIXES[LAST_COLUMN_TYPE + 1][2] = {
        [TYPE_CITEXT] = {"lower(", "::text)"},
        [TYPE_DATE] = {"", "::date"},
        [TYPE_TIMESTAMP] = {"", "::timestamp"},
        [TYPE_TIMESTAMPTZ] = {"(", "::timestamptz AT TIME ZONE 'UTC')"},
        [TYPE_TIME] = {"date_part('epoch', ", "::time)"},
        [TYPE_INTERVAL] = {"date_part('epoch', ", "::interval)"},
        [TYPE_MONEY] = {"", "::numeric"},
        [TYPE_PADDED_TEXT] = {"", "::bpchar"},
    };
    const char *column = writer->get_column(writer->context, name, type);
    return type <= LAST_COLUMN_TYPE && AFFIXES[type][0] != nullptr
               ? format_string("%s%s%s", AFFIXES[type][0], column, AFFIXES[type][1])
               : column;
}

const char *format_level_literal(const SqlWriter *writer, const char *label, ColumnType type) {
    /* An integer of this many digits has the same value in every numeric type. */
    constexpr size_t MAX_EXACT_DIGITS = 7;
    const char *digits = label + (label[0] == '-');
    size_t digit_count = strspn(digits, "0123456789");
    bool is_small_integer =
        digit_count > 0 && digit_count <= MAX_EXACT_DIGITS && digits[digit_count] == '\0';
    return type == TYPE_NUMBER && is_small_integer ? label
                                                   : writer->quote_literal(writer->context, label);
}

static const char *format_finite_number(double value) {
    if (!isfinite(value))
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message = "the model cannot be exported: a constant is out of float8's range",
                    .hint = "Change the units of the columns, and fit again.");
    return format_number(value + 0.0);
}

/* Shorter literals come first, which sorts integers by value. */
static int compare_entries(const void *left, const void *right) {
    const char **a = ((const LookupEntry *)left)->literals;
    const char **b = ((const LookupEntry *)right)->literals;
    for (; *a != nullptr; a++, b++) {
        bool are_integers = **a >= '0' && **a <= '9' && **b >= '0' && **b <= '9';
        int order = are_integers ? (int)strlen(*a) - (int)strlen(*b) : 0;
        if (order == 0)
            order = strcmp(*a, *b);
        if (order != 0)
            return order;
    }
    return 0;
}

/* Appends the CASE of key `depth` over the entries from `first` to `end`. */
static void append_case(Bytes *out, const Lookup *lookup, int depth, const LookupEntry *first,
                        const LookupEntry *end) {
    bytes_printf(out, "CASE %s", lookup->keys[depth]);
    for (const LookupEntry *entry = first, *next; entry < end; entry = next) {
        next = entry + 1;
        while (next < end && strcmp(next->literals[depth], entry->literals[depth]) == 0)
            next++;
        bytes_printf(out, " WHEN %s THEN ", entry->literals[depth]);
        if (lookup->keys[depth + 1] != nullptr)
            append_case(out, lookup, depth + 1, entry, next);
        else
            bytes_printf(out, "%s%s", format_finite_number(entry->value),
                         entry == first ? "::float8" : "");
        check_export_size(out->size);
    }
    bytes_put_text(out, lookup->defaults_to_zero ? " ELSE 0 END" : " END");
}

const char *format_lookup(Lookup lookup) {
    if (lookup.entry_count == 0)
        return lookup.defaults_to_zero ? "0::float8" : "NULL::float8";
    host_sort(lookup.entries, (size_t)lookup.entry_count, sizeof(LookupEntry), compare_entries);
    Bytes out = {};
    append_case(&out, &lookup, 0, lookup.entries, lookup.entries + lookup.entry_count);
    return out.data;
}

void sql_sum_add(SqlSum *sum, double coefficient, const char *factor) {
    bool starts_group = sum->summand_count % SUMMANDS_PER_GROUP == 0;
    if (starts_group && sum->summand_count > 0)
        bytes_put_text(&sum->text,
                       sum->summand_count > SUMMANDS_PER_GROUP ? ")\n  + (" : "\n  + (");
    if (starts_group)
        bytes_put_text(&sum->text, coefficient < 0 ? "-" : "");
    else
        bytes_put_text(&sum->text, coefficient < 0 ? "\n  - " : "\n  + ");
    const char *magnitude = format_finite_number(fabs(coefficient));
    if (factor == nullptr)
        bytes_printf(&sum->text, "%s::float8", magnitude);
    /* SQL's unary minus binds more tightly than ^, so it must not precede `factor`. */
    else if (coefficient == 1 || (coefficient == -1 && !starts_group))
        bytes_put_text(&sum->text, factor);
    else
        bytes_printf(&sum->text, "%s * %s", magnitude, factor);
    sum->summand_count++;
    check_export_size(sum->text.size);
}

const char *sql_sum_finish(SqlSum *sum) {
    if (sum->summand_count == 0)
        sql_sum_add(sum, 0, nullptr);
    if (sum->summand_count > SUMMANDS_PER_GROUP)
        bytes_put_text(&sum->text, ")");
    return sum->text.data;
}
