#include "core/model/degrees_of_freedom.h"

#include "core/stats/absorbed_groups.h"

double model_get_observation_count(const Model *model) {
    return method_has_link(model->method) ? model->supplement->observation_count
                                          : design_get_observation_count(model->design);
}

double model_get_parameter_count(const Model *model) {
    return (double)(model_get_rank(model) - model->constraints.count +
                    design_get_absorbed_count(model->design));
}

double model_get_residual_df(const Model *model) {
    double observation_count = get_method_info(model->method)->has_decay
                                   ? model->decay.effective_row_count
                                   : model_get_observation_count(model);
    double df = observation_count - model_get_parameter_count(model);
    return df > 0 ? df : 0;
}

double model_get_test_df(const Model *model) {
    if (method_has_link(model->method))
        return INFINITY;
    if (model->supplement != nullptr && model->supplement->test_df > 0)
        return model->supplement->test_df;
    if (get_covariance_info(model->covariance_type)->has_clusters && model->cluster_count > 0)
        return (double)(model->cluster_count - 1);
    return model_get_residual_df(model);
}

double compute_cluster_factor(double cluster_count, double observation_count,
                              double parameter_count) {
    return cluster_count / (cluster_count - 1) *
           ((observation_count - 1) / (observation_count - parameter_count));
}

static double compute_nested_cluster_factor(const Model *model) {
    const Design *design = model->design;
    /* A singleton is fitted exactly by its group's mean, so it is not counted. */
    double observation_count =
        design_get_observation_count(design) - (double)stats_count_singletons(design->stats);
    /* Fixed effects are nested in the clusters, so they count as one intercept. */
    int parameter_count = model_get_rank(model) + (design_get_absorbed_count(design) > 0);
    return compute_cluster_factor((double)model->cluster_count, observation_count, parameter_count);
}

double model_get_small_sample_factor(const Model *model) {
    const CovarianceInfo *info = get_covariance_info(model->covariance_type);
    if (info->has_clusters)
        return compute_nested_cluster_factor(model);
    if (info->has_df_correction)
        return model_get_observation_count(model) / model_get_residual_df(model);
    return 1;
}
