/*
 * The meat is the sum, over each nonempty set S of the cluster columns, of (-1)^(|S| + 1) times the
 * meat that is clustered by the combinations of S (Cameron, Gelbach and Miller, 2011).
 */
#include "core/covariance/multiway.h"

#include <assert.h>
#include <string.h>

#include "core/base/duplicate_filter.h"
#include "core/base/mix.h"
#include "core/base/progress.h"
#include "core/covariance/repair.h"
#include "core/covariance/score_sort.h"
#include "core/stats/accumulator.h"

/* The scores of the clusters of one set of columns: in an array, or else in a sort. */
typedef struct Clustering {
    int key_count;
    GroupKey keys[MAX_CLUSTER_KEYS];
    size_t cluster_count;
    size_t width; /* the padded column count */
    void *memory; /* the allocation that contains `sums` */
    double *sums; /* by cluster: the high words of Σw·e·x, then the low words */
    ScoreSort *sort;
    DuplicateFilter filter; /* a row that is alone in its cluster skips the sort */
    ScoreAccumulator *meat;
} Clustering;

static uint64_t hash_cluster(const Clustering *clustering, const uint32_t *keys) {
    uint64_t hash = 0;
    for (int i = 0; i < clustering->key_count; i++)
        hash = mix_bits(hash + keys[clustering->keys[i].key_index] + 1);
    return hash;
}

static DuplicateFilter find_repeated_clusters(const Clustering *clustering, const RowTable *table) {
    DuplicateFilter filter = duplicate_filter_create(table->row_count, spool_get_memory_limit());
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);)
        for (int r = 0; r < records.row_count; r++)
            duplicate_filter_add(filter,
                                 hash_cluster(clustering, record_batch_get_keys(&records, r)));
    return filter;
}

static Clustering clustering_create(const Model *model, const RowTable *table, const GroupKey *keys,
                                    unsigned subset) {
    /* The levels of one column may take more than work_mem. Combinations can grow with the rows. */
    constexpr double MAX_ARRAY_SIZE = 256 << 20;
    Clustering clustering = {.width = get_padded_width(model->design->gram.column_count),
                             .meat = score_accumulator_create(model->ldl->rank)};
    double cluster_count = 1;
    for (int i = 0; subset >> i != 0; i++)
        if ((subset >> i & 1) != 0) {
            clustering.keys[clustering.key_count++] = keys[i];
            cluster_count *= keys[i].level_count;
        }
    double size = cluster_count * (double)(2 * clustering.width * sizeof(double));
    if (size <= fmin((double)spool_get_memory_limit(), MAX_ARRAY_SIZE) ||
        (clustering.key_count == 1 && size <= MAX_ARRAY_SIZE)) {
        clustering.cluster_count = (size_t)cluster_count;
        clustering.memory =
            NEW(double, clustering.cluster_count * 2 * clustering.width + MAX_LANES);
        clustering.sums = align_to_vector(clustering.memory);
    } else {
        clustering.sort = score_sort_create(model->ldl->rank);
        clustering.filter = find_repeated_clusters(&clustering, table);
    }
    return clustering;
}

static DdArray get_cluster_sum(const Clustering *clustering, size_t cluster) {
    assert(clustering->sums != nullptr);
    double *sum = clustering->sums + cluster * 2 * clustering->width;
    return (DdArray){sum, sum + clustering->width};
}

static DdArray find_cluster_sum(const Clustering *clustering, const uint32_t *keys) {
    size_t cluster = 0;
    for (int i = 0; i < clustering->key_count; i++)
        cluster = cluster * clustering->keys[i].level_count + keys[clustering->keys[i].key_index];
    return get_cluster_sum(clustering, cluster);
}

/* `dense` has the dense entries of `row`, padded with zeros. */
static void add_to_array(DdArray sum, const Row *row, DdArray dense, double multiplier) {
    kernels->add_multiple(sum, dd_from_double(multiplier), dense, row->dense_count);
    for (int i = row->dense_count; i < row->entry_count; i++) {
        size_t column = (size_t)row->columns[i];
        dd_array_set(
            sum, column,
            dd_add(dd_array_get(sum, column), dd_mul_double(row_get_entry(row, i), multiplier)));
    }
}

static void add_to_sort(const Clustering *clustering, const uint32_t *keys, const double *score,
                        int rank) {
    if (!duplicate_filter_may_repeat(clustering->filter, hash_cluster(clustering, keys))) {
        memcpy(score_accumulator_get_buffer(clustering->meat), score,
               (size_t)rank * sizeof(double));
        score_accumulator_add(clustering->meat, 1);
        return;
    }
    ScoreKey key = {};
    for (int i = 0; i < clustering->key_count; i++)
        key.words[i] = keys[clustering->keys[i].key_index];
    score_sort_add(clustering->sort, key, score);
}

static void sum_scores(Model *model, StoredRows rows, const Clustering *clusterings, int count) {
    double scale = get_score_scale(model);
    size_t width = clusterings[0].width;
    DdArray dense_rows = dd_array_create(RECORD_BATCH_ROWS * width);
    double *score = model_allocate_whitened(model);
    bool has_sort = false;
    for (int i = 0; i < count; i++)
        has_sort |= clusterings[i].sort != nullptr;
    int64_t row_count = 0;
    FOR_EACH_BATCH (batch, rows) {
        /* A separate loop, because a vector load stalls just after scalar stores. */
        for (int r = 0; r < batch.row_count; r++) {
            const Row *row = &batch.rows[r];
            DdArray dense = dd_array_slice(dense_rows, (size_t)r * width);
            copy_dense_entries(dense.hi, row->values, row->dense_count);
            if (row->low != nullptr)
                copy_dense_entries(dense.lo, row->low, row->dense_count);
            dense.hi[RESPONSE_COLUMN] = 0;
            for (int i = 0; i < count; i++) {
                if (clusterings[i].sort != nullptr)
                    continue;
                DdArray sum =
                    find_cluster_sum(&clusterings[i], record_batch_get_keys(&batch.records, r));
                __builtin_prefetch(sum.hi, 1);
                __builtin_prefetch(sum.lo, 1);
            }
        }
        for (int r = 0; r < batch.row_count; r++) {
            const Row *row = &batch.rows[r];
            const uint32_t *keys = record_batch_get_keys(&batch.records, r);
            if (has_sort)
                compute_row_score(model, row, scale, score);
            for (const Clustering *clustering = clusterings; clustering < clusterings + count;
                 clustering++)
                if (clustering->sort != nullptr)
                    add_to_sort(clustering, keys, score, model->ldl->rank);
                else
                    add_to_array(find_cluster_sum(clustering, keys), row,
                                 dd_array_slice(dense_rows, (size_t)r * width),
                                 row->weight * (row->values[RESPONSE_COLUMN] * scale));
        }
        row_count += batch.row_count;
        REPORT_PROGRESS("cluster scores: row %lld of %lld", (long long)row_count,
                        (long long)rows.table->row_count);
    }
    host_free(dense_rows.hi);
}

/* Returns the meat of `clustering`, whose sums it frees. */
static ScoreAccumulator *compute_meat(Model *model, const Clustering *clustering) {
    ScoreAccumulator *meat = clustering->meat;
    if (clustering->sort != nullptr) {
        host_free(clustering->filter.words);
        for (ScoreKey key; score_sort_next_group(clustering->sort, &key);) {
            score_sort_sum_group(clustering->sort, score_accumulator_get_buffer(meat));
            score_accumulator_add(meat, 1);
        }
        return meat;
    }
    int column_count = model->design->gram.column_count;
    for (size_t cluster = 0; cluster < clustering->cluster_count; cluster++) {
        host_check_interrupts();
        Row row = view_as_dense_row(get_cluster_sum(clustering, cluster), column_count);
        model_whiten(model, &row, score_accumulator_get_buffer(meat));
        score_accumulator_add(meat, 1);
    }
    host_free(clustering->memory);
    return meat;
}

void model_set_multiway_covariance(Model *model, StoredRows rows, const GroupKey *keys,
                                   int key_count, double factor) {
    int rank = model_get_ldl(model)->rank;
    Clustering clusterings[(1 << MAX_CLUSTER_KEYS) - 1] = {};
    int count = (1 << key_count) - 1;
    for (int i = 0; i < count; i++)
        clusterings[i] = clustering_create(model, rows.table, keys, (unsigned)i + 1);
    sum_scores(model, rows, clusterings, count);

    double *covariance = NEW(double, rank *rank);
    bool is_in_range = true;
    for (int i = 0; i < count; i++) {
        double *term = sandwich_compute((Sandwich){.meat = compute_meat(model, &clusterings[i]),
                                                   .factor = factor,
                                                   .unit = model_get_sigma(model)});
        is_in_range &= term != nullptr;
        for (int j = 0; j < rank * rank && term != nullptr; j++)
            covariance[j] += clusterings[i].key_count % 2 != 0 ? term[j] : -term[j];
    }
    model->covariance = covariance;
    if (!is_in_range)
        model_discard_estimates(model, FIT_OUT_OF_RANGE);
    else if (key_count > 1 && model_repair_covariance(model))
        metric_list_add(&model_get_supplement(model)->metrics, METRIC_COVARIANCE_REPAIRED, nullptr,
                        1);
}
