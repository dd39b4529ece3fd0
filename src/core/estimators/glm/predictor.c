#include "core/estimators/glm/predictor.h"

#include <string.h>

#include "core/base/host.h"

static size_t get_level_count(const GlmRows *rows) {
    return rows->keys != nullptr ? effect_keys_get_level_count(rows->keys) : 0;
}

Predictor predictor_create(const GlmRows *rows) {
    return (Predictor){NEW(dd, rows->gram->column_count),
                       rows->keys != nullptr ? NEW(double, get_level_count(rows)) : nullptr};
}

void predictor_free(Predictor predictor) {
    host_free(predictor.coef);
    if (predictor.effects != nullptr)
        host_free(predictor.effects);
}

void predictor_add(const GlmRows *rows, Predictor result, Predictor base, double factor,
                   Predictor step) {
    for (int j = 0; j < rows->gram->column_count; j++)
        result.coef[j] = dd_add(base.coef[j], dd_mul_double(step.coef[j], factor));
    for (size_t level = 0; level < get_level_count(rows); level++)
        result.effects[level] = base.effects[level] + factor * step.effects[level];
}

void predictor_evaluate(const GlmRows *rows, Predictor predictor, const StoredBatch *batch,
                        double *values) {
    kernels->compute_dot_products(batch->rows, batch->row_count, predictor.coef, values);
    for (int k = 0; rows->keys != nullptr && k < rows->keys->sizes.effect_count; k++) {
        const double *effects = predictor.effects + rows->keys->first_levels[k];
        const uint32_t *level =
            record_batch_get_keys(&batch->records, 0) + rows->keys->key_indexes[k];
        size_t stride = batch->records.table->record_size / sizeof *level;
        for (int r = 0; r < batch->row_count; r++, level += stride)
            values[r] += effects[*level];
    }
}

void predictor_assign(const GlmRows *rows, Predictor predictor, const Model *model,
                      const Projection *projection) {
    model_scatter_coefficients(model, predictor.coef);
    if (projection == nullptr)
        return;
    memset(predictor.effects, 0, get_level_count(rows) * sizeof(double));
    dd *residual = model_create_residual_combination(model);
    predictor.coef[CONSTANT_COLUMN] = projection_combine(projection, residual, predictor.effects);
    host_free(residual);
}
