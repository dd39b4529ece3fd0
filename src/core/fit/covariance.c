#include "core/fit/covariance.h"

#include <string.h>

#include "core/base/progress.h"
#include "core/covariance/jackknife.h"
#include "core/covariance/robust.h"
#include "core/model/degrees_of_freedom.h"

/* Returns the sum of the weights of `rows` in each level of the only effect of `keys`. */
static double *sum_level_weights(StoredRows rows, const EffectKeys *keys) {
    double *weights = NEW(double, effect_keys_get_level_count(keys));
    FOR_EACH_BATCH (batch, rows)
        for (int r = 0; r < batch.row_count; r++)
            weights[effect_keys_get_level(keys, &batch.records, r, 0)] += batch.rows[r].weight;
    return weights;
}

/* One fixed effect adds w / (the weight of the level) to the leverage of a row. */
static void compute_robust_covariance(Model *model, const FitProblem *problem, StoredRows rows) {
    CovarianceType type = problem->covariance.type;
    bool needs_leverage = get_covariance_info(type)->leverage_exponent > 0;
    const double *level_weights = needs_leverage && problem->effects != nullptr
                                      ? sum_level_weights(rows, problem->effects)
                                      : nullptr;
    /* With a link, the model does not know that a factor of each weight is a frequency. */
    bool has_frequencies = (rows.encoding->flags & STATS_FREQUENCY) != 0;
    bool has_implicit_frequencies = has_frequencies && method_has_link(model->method);
    RobustState *robust = robust_create(model, type, model_get_sigma(model));
    int64_t row_count = 0;
    FOR_EACH_BATCH (batch, rows) {
        for (int r = 0; r < batch.row_count; r++) {
            const Row *row = &batch.rows[r];
            double frequency = has_frequencies ? get_stored_weight(rows, &batch, r) : 1;
            double residual = row->values[RESPONSE_COLUMN];
            double leverage = needs_leverage ? model_compute_leverage(model, row) : 0;
            if (has_implicit_frequencies) {
                residual /= sqrt(frequency);
                leverage /= frequency;
            }
            if (level_weights != nullptr)
                leverage +=
                    row->weight / frequency /
                    level_weights[effect_keys_get_level(problem->effects, &batch.records, r, 0)];
            robust_add_row(robust, model, row, residual, round_unit_leverage(leverage, 0));
        }
        row_count += batch.row_count;
        REPORT_PROGRESS("robust errors: row %lld of %lld", (long long)row_count,
                        (long long)rows.table->row_count);
    }
    robust_apply(robust, model);
}

/* How the clusters lie in the rows, and relative to the fixed effects. */
typedef struct ClusterStructure {
    int64_t min_count; /* of clusters with rows, over the cluster columns */
    bool *is_nested;   /* by effect: some cluster column is constant within each of its levels */
} ClusterStructure;

/* Returns the number of clusters of `key` in `table`, and updates `is_nested`. */
static int64_t scan_clusters(const RowTable *table, GroupKey key, const EffectKeys *effects,
                             bool *is_nested) {
    int effect_count = effects != nullptr ? effects->sizes.effect_count : 0;
    bool *has_rows = NEW(bool, key.level_count);
    bool *is_crossed = NEW(bool, effect_count);
    /* By level: its cluster plus 1, or 0 until it has a row. */
    uint32_t *clusters =
        NEW(uint32_t, effects != nullptr ? effect_keys_get_level_count(effects) : 0);
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);) {
        for (int r = 0; r < records.row_count; r++)
            has_rows[record_batch_get_keys(&records, r)[key.key_index]] = true;
        for (int k = 0; k < effect_count; k++)
            for (int r = 0; r < records.row_count && !is_crossed[k] &&
                            effects->key_indexes[k] != key.key_index;
                 r++) {
                uint32_t cluster = record_batch_get_keys(&records, r)[key.key_index] + 1;
                uint32_t *known = &clusters[effect_keys_get_level(effects, &records, r, k)];
                is_crossed[k] = *known != 0 && *known != cluster;
                *known = cluster;
            }
    }
    for (int k = 0; k < effect_count; k++)
        is_nested[k] |= !is_crossed[k];
    int64_t cluster_count = 0;
    for (uint32_t cluster = 0; cluster < key.level_count; cluster++)
        cluster_count += has_rows[cluster];
    host_free(has_rows);
    host_free(clusters);
    return cluster_count;
}

static ClusterStructure compute_cluster_structure(Model *model, const FitProblem *problem,
                                                  const RowTable *table) {
    ClusterStructure structure = {.min_count = INT64_MAX,
                                  .is_nested = NEW(bool, MAX_FIXED_EFFECTS)};
    for (int i = 0; i < problem->covariance.cluster_count; i++) {
        GroupKey key = problem->covariance.clusters[i];
        int64_t count = scan_clusters(table, key, problem->effects, structure.is_nested);
        metric_list_add(&model_get_supplement(model)->metrics, METRIC_CLUSTERS, key.name,
                        (double)count);
        structure.min_count = count < structure.min_count ? count : structure.min_count;
    }
    return structure;
}

static void require_nested_effects(const FitProblem *problem, const bool *is_nested) {
    for (int k = 0; problem->effects != nullptr && k < problem->effects->sizes.effect_count; k++)
        if (!is_nested[k])
            RAISE_ERROR(
                ERROR_UNSUPPORTED,
                .message =
                    format_string("CR3 needs fixed effects that are nested in the clusters, "
                                  "and a level of \"%s\" is in several clusters of \"%s\"",
                                  problem->effect_names[k], problem->covariance.clusters[0].name),
                .hint =
                    "Move that effect to the terms, as a factor(), or use \"vcov\": \"cluster\".");
}

static void compute_cluster_covariance(Model *model, const FitProblem *problem, StoredRows rows,
                                       const EffectStructure *effects) {
    const CovarianceOptions *options = &problem->covariance;
    ClusterStructure clusters = compute_cluster_structure(model, problem, rows.table);
    if (options->type == COVARIANCE_JACKKNIFE)
        require_nested_effects(problem, clusters.is_nested);
    model->cluster_count = clusters.min_count;
    double observation_count = model_get_observation_count(model);
    /* Effects that are nested in the clusters cost no degrees of freedom but one intercept. */
    double parameter_count =
        model_get_rank(model) +
        (effects != nullptr ? (double)count_effect_parameters(effects, clusters.is_nested) : 0);
    if (clusters.min_count < 2 || observation_count <= parameter_count)
        model->status = get_worse_status(model->status, FIT_NO_RESIDUAL_DF);
    else if (options->type == COVARIANCE_JACKKNIFE)
        model_set_jackknife_covariance(model, rows, options->clusters[0]);
    else
        model_set_multiway_covariance(
            model, rows, options->clusters, options->cluster_count,
            compute_cluster_factor((double)clusters.min_count, observation_count, parameter_count));
}

void fit_covariance(Model *model, const FitProblem *problem, StoredRows rows,
                    const EffectStructure *structure) {
    const CovarianceInfo *info = get_covariance_info(problem->covariance.type);
    model_reset_covariance(model, problem->covariance.type);
    if (!info->has_matrix || !get_status_info(model->status)->allows_covariance)
        return;
    if (model_get_residual_df(model) == 0)
        model->status = get_worse_status(model->status, FIT_NO_RESIDUAL_DF);
    else if (info->has_clusters)
        compute_cluster_covariance(model, problem, rows, structure);
    else if (info->has_lags)
        model_set_serial_covariance(model, rows, problem->covariance.serial);
    else
        compute_robust_covariance(model, problem, rows);
}
