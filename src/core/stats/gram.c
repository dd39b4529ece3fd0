#include "core/stats/gram.h"

#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"
#include "core/kernel/kernel.h"

/* Errors relative to a sum of squares: of one double-double addition, and of a complete scan. */
constexpr double ADDITION_ERROR = 0x1p-106;
constexpr double SCAN_ERROR = 0x1p-98;

dd gram_multiply_combination(const GramView *gram, const dd *factors, int count, int column) {
    dd sum = {};
    for (int j = 0; j < count; j++)
        if (factors[j].hi != 0)
            sum = dd_add(sum, dd_mul(factors[j], gram_get(gram, j, column)));
    return sum;
}

bool gram_screen_row(const GramView *gram, const Row *row, UpdateSign sign) {
    bool is_summable = true;
    for (int i = 0; i < row->entry_count; i++)
        is_summable &= row->weight * row->values[i] * row->values[i] < MAX_SQUARE;
    if (is_summable)
        return true;

    bool is_finite = isfinite(row->weight);
    for (int i = 0; i < row->entry_count; i++)
        is_finite &= isfinite(row->values[i]) != 0;
    *(is_finite ? &gram->counts->overflowed : &gram->counts->non_finite) += sign;
    return false;
}

[[gnu::always_inline]] inline bool gram_update_sums(const GramView *gram, const Row *row,
                                                    UpdateSign sign) {
    if (!gram_screen_row(gram, row, sign))
        return false;
    kernels->add_row(gram, row, 0, sign);
    gram->counts->rows += sign;
    return true;
}

void gram_update(const GramView *gram, const Row *row, UpdateSign sign) {
    if (gram_update_sums(gram, row, sign) && row->weight != 1)
        gram->counts->log_weights =
            dd_add(gram->counts->log_weights, dd_from_double(sign * log(row->weight)));
}

void gram_clear_column(const GramView *gram, int column) {
    for (int j = 0; j < gram->column_count; j++) {
        gram_set(gram, column, j, dd_from_double(0));
        if (gram->compensation != nullptr)
            gram->compensation[get_triangle_index(column, j)] = 0;
    }
    gram->merge_error_bound[column] = 0;
    gram->absorbed[column] = 0;
    if (column == CONSTANT_COLUMN)
        gram->counts->log_weights = dd_from_double(0);
}

[[noreturn]] static void raise_invalid_subtraction(const char *reason) {
    RAISE_ERROR(ERROR_MISMATCH,
                .message = format_string("cannot subtract linreg_stats: %s", reason),
                .hint = "Subtract only the statistics of rows that the left operand includes.");
}

static void merge_count(int64_t *target, int64_t source, UpdateSign sign, const char *unit) {
    if (sign == UPDATE_SUBTRACT && source > *target)
        raise_invalid_subtraction(format_string("right operand has %lld %s, left operand has %lld",
                                                (long long)source, unit, (long long)*target));
    *target += sign * source;
    if (*target > MAX_ROWS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("statistics cannot have more than 2^53 %s", unit),
                    .hint = "Check that the same statistics are not merged repeatedly.");
}

static void merge_counts(RowCounts *target, const RowCounts *source, UpdateSign sign) {
    merge_count(&target->rows, source->rows, sign, "rows");
    merge_count(&target->skipped, source->skipped, sign, "skipped rows");
    merge_count(&target->non_finite, source->non_finite, sign, "non-finite rows");
    merge_count(&target->overflowed, source->overflowed, sign, "rows out of range");
    merge_count(&target->groups, source->groups, sign, "groups");
    target->log_weights = dd_add(target->log_weights, dd_scale(source->log_weights, sign));
}

void gram_check_remainder(const GramView *gram, int64_t subtracted_groups) {
    constexpr double MARGIN = 64;
    const RowCounts *counts = gram->counts;
    if (counts->groups > counts->rows)
        raise_invalid_subtraction(
            format_string("the result would have %lld groups and only %lld rows",
                          (long long)counts->groups, (long long)counts->rows));
    if (counts->groups == 0 && counts->rows > 0 && subtracted_groups > 0)
        raise_invalid_subtraction(format_string(
            "%lld rows would remain without a group, but linreg_within allows only whole groups",
            (long long)counts->rows));
    for (int j = 0; j < gram->column_count; j++) {
        double square = gram_get(gram, j, j).hi;
        double error_bound =
            MARGIN * (gram->merge_error_bound[j] + SCAN_ERROR * fabs(gram->absorbed[j]));
        bool is_empty = gram->nonzero_count[j] == 0;
        if (gram->nonzero_count[j] < 0 || gram->nonzero_count[j] > (double)counts->rows ||
            square < -error_bound || (is_empty && square > error_bound))
            raise_invalid_subtraction("right operand has values that left operand does not have");
        if (is_empty)
            gram_clear_column(gram, j);
    }
}

void gram_merge(const GramView *target, const GramView *source, const int *map, UpdateSign sign) {
    merge_counts(target->counts, source->counts, sign);
    if (source->counts->rows == 0)
        return;

    if (map == nullptr) {
        kernels->add_sums(target->hi, target->lo, source->hi, source->lo,
                          get_triangle_size(source->column_count), sign);
    } else {
        for (int i = 0; i < source->column_count; i++) {
            host_check_interrupts();
            for (int j = 0; j <= i; j++) {
                dd change = dd_scale(gram_get(source, i, j), sign);
                if (change.hi != 0)
                    gram_set(target, map[i], map[j],
                             dd_add(gram_get(target, map[i], map[j]), change));
            }
        }
    }

    for (int i = 0; i < source->column_count; i++) {
        int j = map == nullptr ? i : map[i];
        target->nonzero_count[j] += sign * source->nonzero_count[i];
        target->absorbed[j] += sign * source->absorbed[i];
        /* The rounding errors of subtracted rows remain in the sums. */
        double residual_error =
            sign == UPDATE_SUBTRACT ? SCAN_ERROR * fabs(gram_get_raw_square(source, i)) : 0;
        target->merge_error_bound[j] =
            (target->merge_error_bound[j] + source->merge_error_bound[i]) + residual_error +
            ADDITION_ERROR * fabs(gram_get_raw_square(target, j));
    }
}

void gram_gather(const GramView *target, const GramView *source, const int *columns) {
    *target->counts = *source->counts;
    for (int i = 0; i < target->column_count; i++) {
        bool is_present = columns[i] >= 0;
        for (int j = 0; j <= i; j++)
            gram_set(target, i, j,
                     is_present && columns[j] >= 0 ? gram_get(source, columns[i], columns[j])
                                                   : dd_from_double(0));
        target->nonzero_count[i] = is_present ? source->nonzero_count[columns[i]] : 0;
        target->merge_error_bound[i] = is_present ? source->merge_error_bound[columns[i]] : 0;
        target->absorbed[i] = is_present ? source->absorbed[columns[i]] : 0;
    }
}

void gram_copy(const GramView *target, const GramView *source) {
    size_t triangle_size = get_triangle_size(source->column_count) * sizeof(double);
    size_t vector_size = (size_t)source->column_count * sizeof(double);
    *target->counts = *source->counts;
    memcpy(target->hi, source->hi, triangle_size);
    memcpy(target->lo, source->lo, triangle_size);
    memcpy(target->nonzero_count, source->nonzero_count, vector_size);
    memcpy(target->merge_error_bound, source->merge_error_bound, vector_size);
    memcpy(target->absorbed, source->absorbed, vector_size);
}
