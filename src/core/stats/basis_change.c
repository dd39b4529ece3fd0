#include "core/stats/basis_change.h"

#include <assert.h>

#include "core/base/host.h"

static bool is_identity(const BasisChange *change, int column) {
    const BasisEntry *entry = &change->entries[change->start[column]];
    return change->start[column + 1] == change->start[column] + 1 && entry->factor.hi == 1;
}

static dd combine_columns(const BasisChange *change, int column, const dd *values) {
    dd sum = {};
    for (int e = change->start[column]; e < change->start[column + 1]; e++)
        sum = dd_add(sum, dd_mul(change->entries[e].factor, values[change->entries[e].column]));
    return sum;
}

/*
 * Sets the error bound and the absorbed sum of `column` in `into`. The triangle inequality
 * overstates the error of a shift by up to a factor of 3 per degree when both origins lie within
 * the data. That factor is divided out, so the bound grows only under cancellation.
 *
 * Returns whether all digits cancel, as for a variable that equals its new origin in every row.
 */
static bool transform_error_bounds(const BasisChange *change, int column, const GramView *into,
                                   const GramView *from) {
    constexpr double STORAGE_ERROR = 0x1p-104;
    constexpr double CANCELLATION_LIMIT = 0x1p-48;
    double error = 0;
    double absorbed_norm = 0;
    double norm = 0;
    for (int e = change->start[column]; e < change->start[column + 1]; e++) {
        int source = change->entries[e].column;
        double factor = fabs(change->entries[e].factor.hi);
        error += factor * sqrt(from->merge_error_bound[source] +
                               STORAGE_ERROR * fabs(gram_get_raw_square(from, source)));
        norm += factor * sqrt(fabs(gram_get_raw_square(from, source)));
        absorbed_norm += factor * sqrt(fabs(from->absorbed[source]));
    }
    into->merge_error_bound[column] = squared(error / pow(3, change->degree[column]));
    into->absorbed[column] = squared(absorbed_norm);
    return error <= CANCELLATION_LIMIT * norm && isfinite(norm) &&
           fabs(gram_get(into, column, column).hi) + into->absorbed[column] <= squared(4 * error);
}

void basis_change_apply(const BasisChange *change, const GramView *into, const GramView *from,
                        bool is_centered) {
    assert(into->hi != from->hi);
    gram_copy(into, from);
    dd *products = NEW(dd, change->column_count); /* of one new column with each old column */
    for (int i = 0; i < change->column_count; i++) {
        if (is_identity(change, i))
            continue;
        host_check_interrupts();
        for (int j = 0; j < change->column_count; j++)
            products[j] = dd_from_double(0);
        for (int e = change->start[i]; e < change->start[i + 1]; e++) {
            BasisEntry entry = change->entries[e];
            for (int j = 0;
                 j < change->column_count && !(is_centered && entry.column == CONSTANT_COLUMN); j++)
                products[j] =
                    dd_add(products[j], dd_mul(entry.factor, gram_get(from, entry.column, j)));
        }
        for (int j = 0; j < change->column_count; j++)
            if (j <= i || is_identity(change, j))
                gram_set(into, i, j, combine_columns(change, j, products));
    }
    for (int i = 0; i < change->column_count; i++)
        if (!is_identity(change, i) && transform_error_bounds(change, i, into, from))
            gram_clear_column(into, i);
    host_free(products);
}
