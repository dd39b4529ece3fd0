/*
 * The CR1 estimator of Liang and Zeger (1986), with the usual small-sample factor:
 *
 *     V = G/(G - 1) · (N - 1)/(N - K) · (XᵀWX)⁻¹ (Σ s·sᵀ) (XᵀWX)⁻¹
 *
 * The score of a cluster, s = XᵀWy - XᵀWX·coef, needs only its cross products.
 */
#include "core/covariance/clustered.h"

#include "core/base/host.h"
#include "core/covariance/sandwich.h"
#include "core/model/norms.h"
#include "core/stats/absorbed_groups.h"

struct ClusterScores {
    Model *model;
    double scale;      /* a power of two that keeps the squares of the scores in range */
    dd *residual_coef; /* by column: the linear combination scale·(y - x·coef) */
    ScoreAccumulator *meat;
    /* Scratch arrays, indexed by the columns that the cluster and the model share: */
    int *cluster_columns;
    int *model_columns;
    DdArray gram_row;
    DdArray score;
};

bool is_informative_cluster(const Stats *cluster) {
    return cluster->counts.rows > stats_count_singletons(cluster);
}

ClusterScores *cluster_scores_create(Model *model, int64_t cluster_count) {
    model_reset_covariance(model, COVARIANCE_CLUSTERED);
    model->cluster_count = cluster_count;
    if (cluster_count < 2)
        model->status = get_worse_status(model->status, FIT_NO_RESIDUAL_DF);
    if (!get_status_info(model->status)->allows_covariance)
        return nullptr;

    const Design *design = model->design;
    const LdlFactorization *ldl = model_get_ldl(model);
    int column_count = design->gram.column_count;
    double scale = ldl->rows[ldl->predictor_count + model->response_index].scale;
    ClusterScores *scores = NEW(ClusterScores, 1);
    *scores = (ClusterScores){.model = model,
                              .scale = scale,
                              .residual_coef = model_create_residual_combination(model),
                              .meat = score_accumulator_create(ldl->rank),
                              .cluster_columns = NEW(int, column_count),
                              .model_columns = NEW(int, column_count),
                              .gram_row = dd_array_create((size_t)column_count),
                              .score = dd_array_create((size_t)column_count)};
    for (int j = 0; j < column_count; j++)
        scores->residual_coef[j] = dd_scale(scores->residual_coef[j], scale);
    return scores;
}

/* Fills the column arrays of `scores` for `cluster` and `column_map`, and returns their length. */
static int find_shared_columns(ClusterScores *scores, const GramView *cluster,
                               const int *column_map) {
    int model_column_count = scores->model->design->gram.column_count;
    int count = 0;
    for (int j = 0; j < cluster->column_count && count < model_column_count; j++) {
        int model_column = column_map != nullptr ? column_map[j] : j;
        scores->cluster_columns[count] = j;
        scores->model_columns[count] = model_column;
        count += model_column >= 0 && model_column < model_column_count;
    }
    return count;
}

void cluster_scores_add(ClusterScores *scores, const GramView *cluster, const int *column_map) {
    host_check_interrupts();
    const int *columns = scores->cluster_columns;
    int column_count = find_shared_columns(scores, cluster, column_map);
    Row row = {.entry_count = column_count,
               .values = scores->gram_row.hi,
               .low = scores->gram_row.lo,
               .columns = scores->model_columns};
    for (int i = 0; i < column_count; i++) {
        for (int j = 0; j < column_count; j++)
            dd_array_set(scores->gram_row, (size_t)j, gram_get(cluster, columns[i], columns[j]));
        dd_array_set(scores->score, (size_t)i,
                     kernels->compute_dot_product(&row, scores->residual_coef));
    }

    row.values = scores->score.hi;
    row.low = scores->score.lo;
    model_whiten(scores->model, &row, score_accumulator_get_buffer(scores->meat));
    score_accumulator_add(scores->meat, 1);
}

void cluster_scores_finish(ClusterScores *scores) {
    /* The scores of a perfect fit are only rounding error. */
    double factor = model_get_sigma(scores->model) == 0 ? 0 : 1;
    model_set_covariance(
        scores->model,
        (Sandwich){.meat = scores->meat, .factor = factor, .unit = 1 / scores->scale});
}
