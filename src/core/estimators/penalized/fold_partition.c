/*
 * Training statistics are built by addition only, because subtracting a fold from the total would
 * not remove that fold's rounding error. The range of folds is bisected recursively, and each half
 * stores the sum of the folds outside it, so K folds need K·log K merges and log K stored sums.
 */
#include "core/estimators/penalized/fold_partition.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/host.h"

constexpr int MAX_BISECTION_DEPTH = 32;

typedef struct FoldSortKey {
    int64_t order;
    int input_index;
} FoldSortKey;

/* The folds with indexes in [first, end). */
typedef struct FoldRange {
    int first;
    int end;
    Stats *training_sum; /* of the folds that every fold in the range is trained on, or null */
} FoldRange;

struct Folds {
    const FoldMethods *methods;
    int count;
    FoldSortKey *keys;   /* ascending */
    const Stats **stats; /* in the order of `keys` */
    bool is_sequential;
    bool has_intercept;
    const Design *total;
    int *coefficient_by_column; /* of `total`; 0 for a column without a coefficient */
    int next_index;
    int depth;
    FoldRange ranges[MAX_BISECTION_DEPTH]; /* each is a half of the previous one */
};

/* Returns `base`, which may be null, plus the folds in [first, end), in the arena of `folds`. */
static Stats *sum_folds(const Folds *folds, const Stats *base, int first, int end) {
    assert(first < end);
    if (base == nullptr)
        base = folds->stats[first++];
    Stats *sum = folds->methods->sum_stats(base, folds->stats + first, end - first);
    Stats *copy =
        memcpy(host_alloc_in_context_of(folds, stats_get_size(sum)), sum, stats_get_size(sum));
    host_free(sum);
    return copy;
}

static int compare_fold_keys(const void *left, const void *right) {
    const FoldSortKey *a = left;
    const FoldSortKey *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return a->input_index - b->input_index;
}

static void check_folds(const int64_t *order, int count) {
    if (count < 2)
        RAISE_ERROR(
            ERROR_INVALID_ARGUMENT,
            .message = format_string("cross-validation needs at least 2 folds, not %d", count),
            .hint =
                "Make the folds with ARRAY(SELECT linreg_stats(y, x) FROM t GROUP BY id % 10).");
    if (order == nullptr)
        return;
    for (int i = 1; i < count; i++)
        if (order[i] != order[0])
            return;
    RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                .message = format_string("fold_order is %lld for every fold", (long long)order[0]),
                .hint = "Give at least two distinct values: each fold is tested on a fit to the "
                        "folds with an earlier fold_order.");
}

Folds *folds_partition(const FoldMethods *methods, const Stats *const *stats, const int64_t *order,
                       int count, bool intercept) {
    check_folds(order, count);
    Folds *folds = NEW(Folds, 1);
    *folds = (Folds){.methods = methods,
                     .keys = NEW(FoldSortKey, count),
                     .stats = NEW(const Stats *, count),
                     .is_sequential = order != nullptr,
                     .has_intercept = intercept};
    for (int i = 0; i < count; i++)
        if (stats[i] != nullptr)
            folds->keys[folds->count++] = (FoldSortKey){order != nullptr ? order[i] : 0, i};
    if (folds->count == 0)
        return nullptr;
    qsort(folds->keys, (size_t)folds->count, sizeof(FoldSortKey), compare_fold_keys);
    for (int i = 0; i < folds->count; i++)
        folds->stats[i] = stats[folds->keys[i].input_index];
    folds->ranges[0].end = folds->is_sequential ? 0 : folds->count;

    const Design *total =
        methods->create_design(sum_folds(folds, nullptr, 0, folds->count), intercept);
    folds->total = total;
    folds->coefficient_by_column = NEW(int, total->stats->column_count);
    for (int j = 1; j < total->coefficient_count; j++)
        if (total->columns[j] != NO_COLUMN)
            folds->coefficient_by_column[total->columns[j]] = j;
    return folds;
}

const Design *folds_get_design(const Folds *folds) {
    return folds->total;
}

/* `fold_index` must increase from call to call, here and in sum_earlier_folds. */
static const Stats *sum_other_folds(Folds *folds, int fold_index) {
    while (folds->ranges[folds->depth].end <= fold_index)
        host_free(folds->ranges[folds->depth--].training_sum);
    FoldRange *range = &folds->ranges[folds->depth];
    for (; range->end - range->first > 1; range++, folds->depth++) {
        assert(folds->depth + 1 < MAX_BISECTION_DEPTH);
        int middle = range->first + (range->end - range->first) / 2;
        if (fold_index < middle)
            range[1] = (FoldRange){range->first, middle,
                                   sum_folds(folds, range->training_sum, middle, range->end)};
        else
            range[1] = (FoldRange){middle, range->end,
                                   sum_folds(folds, range->training_sum, range->first, middle)};
    }
    return range->training_sum;
}

static const Stats *sum_earlier_folds(Folds *folds, int fold_index) {
    FoldRange *range = &folds->ranges[0];
    if (folds->keys[fold_index].order != folds->keys[range->first].order) {
        Stats *previous_sum = range->training_sum;
        range->training_sum = sum_folds(folds, previous_sum, range->first, fold_index);
        range->first = fold_index;
        if (previous_sum != nullptr)
            host_free(previous_sum);
    }
    return range->training_sum;
}

/* Returns the column of folds->total for `column` of `aligned`. Either may be NO_COLUMN. */
static int get_total_column(const Folds *folds, AlignedStats aligned, int column) {
    if (column != NO_COLUMN && aligned.column_map != nullptr)
        column = aligned.column_map[column];
    return column >= 0 && column < folds->total->stats->column_count ? column : NO_COLUMN;
}

/*
 * The training folds determine the coefficients, as in a fit to their rows: a level that does not
 * occur in them has no coefficient, and their first level is the reference.
 */
static TrainTestSplit create_split(const Folds *folds, AlignedStats training,
                                   AlignedStats held_out) {
    int total_column_count = folds->total->stats->column_count;
    int *held_out_columns = NEW(int, total_column_count);
    for (int j = 0; j < total_column_count; j++)
        held_out_columns[j] = NO_COLUMN;
    for (int j = 0; j < held_out.stats->column_count; j++) {
        int column = get_total_column(folds, held_out, j);
        if (column != NO_COLUMN)
            held_out_columns[column] = j;
    }

    const Design *training_design =
        folds->methods->create_design(training.stats, folds->has_intercept);
    int coefficient_count = training_design->coefficient_count;
    Design *held_out_design =
        design_create(held_out.stats, coefficient_count, training_design->has_intercept);
    /* The held-out design is evaluated and never fitted, so its columns may be zero. */
    held_out_design->may_be_zero =
        folds->methods->create_design(held_out.stats, folds->has_intercept)->may_be_zero;
    int *total_indexes = NEW(int, coefficient_count);
    for (int j = 1; j < coefficient_count; j++) {
        int column = get_total_column(folds, training, training_design->columns[j]);
        held_out_design->columns[j] = column != NO_COLUMN ? held_out_columns[column] : NO_COLUMN;
        total_indexes[j] = column != NO_COLUMN ? folds->coefficient_by_column[column] : 0;
    }
    return (TrainTestSplit){training_design, held_out_design, total_indexes};
}

bool folds_next(Folds *folds, TrainTestSplit *split) {
    while (folds->next_index < folds->count) {
        int fold_index = folds->next_index++;
        const Stats *held_out = folds->stats[fold_index];
        const Stats *training = folds->is_sequential ? sum_earlier_folds(folds, fold_index)
                                                     : sum_other_folds(folds, fold_index);
        if (training != nullptr && training->column_count > 0 && held_out->column_count > 0) {
            const Stats *total = folds->total->stats;
            *split = create_split(folds, folds->methods->align_stats(training, total),
                                  folds->methods->align_stats(held_out, total));
            return true;
        }
    }
    return false;
}
