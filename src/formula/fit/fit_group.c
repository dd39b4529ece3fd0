#include "formula/fit/fit_group.h"

#include "core/fit/fit.h"
#include "formula/fit/instruments.h"
#include "formula/fit/labeled_effects.h"
#include "formula/fit/sample_statistics.h"
#include "formula/levels/layout.h"

static Model *record_weight_column(const FitPlan *plan, Model *model) {
    if (plan->weight_input != NO_INDEX)
        model_get_supplement(model)->weight_column =
            plan->columns.items[plan->encoder->inputs.columns[plan->weight_input]].name;
    return model;
}

static CovarianceOptions create_covariance_options(const FitPlan *plan, const KeyedTable *keyed) {
    CovarianceOptions options = {
        .type = plan->options.covariance_type,
        .cluster_count = plan->clusters.count,
        .serial = {.time_index = fit_plan_get_number_index(plan, plan->time_input),
                   .unit_key_index = plan->unit.count > 0 &&
                                             plan->options.covariance_type == COVARIANCE_NEWEY_WEST
                                         ? keyed->unit->key.key_index
                                         : NO_INDEX,
                   .lag_count = plan->options.lag_count}};
    for (int i = 0; i < plan->clusters.count; i++)
        options.clusters[i] = keyed->clusters[i].key;
    return options;
}

static Model *fit_encodable_rows(const StoredGroup *group, const Formula *formula) {
    const FitPlan *plan = group->plan;
    KeyedTable keyed = add_grouping_keys(group);
    uint32_t level_counts[MAX_FIXED_EFFECTS];
    int key_indexes[MAX_FIXED_EFFECTS];
    const char *names[MAX_FIXED_EFFECTS];
    for (int k = 0; k < plan->effects.count; k++) {
        level_counts[k] = keyed.effects[k].key.level_count;
        key_indexes[k] = keyed.effects[k].key.key_index;
        names[k] = keyed.effects[k].key.name;
    }
    EffectKeys keys =
        effect_keys_create((EffectSizes){plan->effects.count, level_counts}, key_indexes);
    FitResult result = fit_stored_rows(
        &(FitProblem){.rows = replay_rows(group, &keyed.table, formula, plan->term_roles),
                      .method = plan->options.method,
                      .term_roles = plan->term_roles,
                      .effects = plan->effects.count > 0 ? &keys : nullptr,
                      .effect_names = names,
                      .keeps_singletons = plan->options.keeps_singletons,
                      .max_iterations = plan->options.max_iterations,
                      .covariance = create_covariance_options(plan, &keyed)});
    if (keyed.is_copy)
        spool_close(keyed.table.spool);
    if (plan->effects.count > 0 && model_has_estimates(result.model))
        result.model->effects = label_effects(group, keyed.effects, &keys, &result.effects);
    return record_weight_column(plan, result.model);
}

/*
 * A row that is in no bin of a cut() is skipped before it can count for any level. As in R, it does
 * count for the sample parameters, which its bin can depend on.
 */
Model *fit_stored_group(const StoredGroup *group) {
    const FitPlan *plan = group->plan;
    const Formula *formula = create_sample_formula(group);
    if (!plan->can_skip_rows)
        return fit_encodable_rows(group, formula);
    const RowTable *table = &group->store->table;
    size_t size = sizeof(RowStore) + (size_t)table->key_count * sizeof(KeyColumn);
    RowStore *store = memcpy(host_alloc(size), group->store, size);
    store->table = row_table_create(store, table->number_count, table->key_count);
    copy_encodable_rows(replay_rows(group, table, formula, nullptr), &store->table);
    store->skipped_count += table->row_count - store->table.row_count;
    Model *model = fit_encodable_rows(
        &(StoredGroup){plan, store, group->formats, group->representatives}, formula);
    spool_close(store->table.spool);
    return model;
}

Model *fit_group_statistics(const FitPlan *plan, const Stats *stats) {
    if (plan->term_roles != nullptr)
        stats = stats_zero_instrumented_origins(stats, plan->term_roles);
    return record_weight_column(
        plan, fit_design(design_create_from_stats(stats, true), plan->term_roles).model);
}
