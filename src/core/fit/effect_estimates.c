#include "core/fit/effect_estimates.h"

#include <string.h>

#include "core/base/host.h"
#include "core/base/mix.h"
#include "core/model/coefficients.h"
#include "core/model/estimability.h"

/* The effects absorb the difference between the columns about the origins and those about zero. */
static void compute_reported_effects(EffectEstimates *effects, Model *model, const EffectKeys *keys,
                                     const Projection *projection) {
    const Design *design = model->design;
    const BasisChange *unshift = design->unshift;
    dd *difference = NEW(dd, design->gram.column_count);
    model_scatter_coefficients(model, difference);
    for (int j = 0; j < design->coefficient_count; j++) {
        if (model->coefficient_status[j] != COEFFICIENT_ESTIMATED)
            continue;
        dd coef = model_get_coefficient(model, j);
        for (int k = unshift->start[design->columns[j]]; k < unshift->start[design->columns[j] + 1];
             k++) {
            dd *entry = &difference[unshift->entries[k].column];
            *entry = dd_sub(*entry, dd_mul(coef, unshift->entries[k].factor));
        }
    }
    size_t level_count = effect_keys_get_level_count(keys);
    effects->reported =
        memcpy(NEW(double, level_count), effects->estimates, level_count * sizeof(double));
    dd constant =
        dd_add(effects->constant, projection_combine(projection, difference, effects->reported));
    for (uint32_t level = 0; level < keys->first_levels[1]; level++)
        effects->reported[level] += constant.hi;
}

/* Adds to `sum` a random multiple of `vector`, whose typical magnitude in a row is about 1. */
static void add_null_vector(dd *sum, const NullVector *vector, uint64_t seed, const Design *design,
                            const Projection *projection) {
    /* Keeps the rounding errors of the fitted rows well below the tolerance. */
    constexpr double ERROR_MARGIN = 64 / NULL_VECTOR_TOLERANCE;
    double scale = 0;
    for (int j = FIRST_PREDICTOR_COLUMN; j < design->gram.column_count; j++)
        scale += fabs(vector->coefficients[j].hi) * projection_get_spread(projection, j);
    scale = fmax(scale, ERROR_MARGIN * vector->error / sqrt(design_get_weight_sum(design).hi));
    double factor = (1 + hash_to_uniform(seed)) / (scale > 0 ? scale : 1);
    for (int j = FIRST_PREDICTOR_COLUMN; j < design->gram.column_count; j++)
        sum[j] = dd_add(sum[j], dd_mul_double(vector->coefficients[j], factor));
}

static void compute_null_vector(EffectEstimates *effects, Model *model, const EffectKeys *keys,
                                const Projection *projection) {
    int column_count = model->design->gram.column_count;
    double *values = NEW(double, effect_keys_get_level_count(keys));
    const NullVector *vectors;
    int vector_count = model_get_null_vectors(model, &vectors);
    if (!projection_add_null_vector(projection, values) && vector_count == 0) {
        host_free(values);
        return;
    }
    dd *coef = NEW(dd, column_count);
    for (int i = 0; i < vector_count; i++)
        add_null_vector(coef, &vectors[i], (uint64_t)i + 1, model->design, projection);
    /* The effects explain all of row·coef, so the negated combination cancels it. */
    dd constant = projection_combine(projection, coef, values);
    for (int j = FIRST_PREDICTOR_COLUMN; j < column_count; j++)
        coef[j] = dd_neg(coef[j]);
    coef[CONSTANT_COLUMN] = constant;
    effects->null_values = values;
    effects->null_coef = coef;
}

void complete_effect_estimates(EffectEstimates *effects, Model *model, const EffectKeys *keys,
                               const Projection *projection) {
    if (model->design->unshift != nullptr)
        compute_reported_effects(effects, model, keys, projection);
    compute_null_vector(effects, model, keys, projection);
}
