#include "core/stats/decay.h"

bool gram_decay(const GramView *gram, double factor) {
    size_t entry_count = get_triangle_size(gram->column_count);
    for (size_t i = 0; i < entry_count; i++) {
        dd entry = dd_mul_double((dd){gram->hi[i], gram->lo[i]}, factor);
        gram->hi[i] = entry.hi;
        gram->lo[i] = entry.lo;
    }
    for (size_t i = 0; i < entry_count && gram->compensation != nullptr; i++)
        gram->compensation[i] *= factor;
    /* Decaying weights have no likelihood, and some are 0. */
    gram->counts->log_weights = dd_from_double(0);

    bool has_cleared_column = false;
    for (int j = 0; j < gram->column_count; j++) {
        gram->merge_error_bound[j] *= factor;
        /* A column that is non-zero in every row is small because of its units, not its age. */
        if (gram_get(gram, j, j).hi < MIN_SQUARE && gram->nonzero_count[j] > 0 &&
            gram->nonzero_count[j] < (double)gram->counts->rows) {
            gram_clear_column(gram, j);
            gram->nonzero_count[j] = 0;
            has_cleared_column = true;
        }
    }
    return has_cleared_column;
}
