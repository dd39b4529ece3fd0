/* The linear predictor of a generalized linear model, or a step between two of them. */
#pragma once

#include "core/estimators/fixed_effects/projection.h"
#include "core/model/model.h"

/* The rows of a generalized linear model. */
typedef struct GlmRows {
    StoredRows encoded;
    Link link;
    const GramView *gram;             /* of the encoded rows */
    const EffectKeys *keys;           /* nullptr without fixed effects */
    const EffectStructure *structure; /* likewise */
} GlmRows;

typedef struct Predictor {
    dd *coef;        /* by column; with fixed effects, that of the constant is their constant */
    double *effects; /* by level; nullptr without fixed effects */
} Predictor;

/* Returns a zero predictor for `rows`. */
Predictor predictor_create(const GlmRows *rows);
/* Frees the arrays of `predictor`. */
void predictor_free(Predictor predictor);
/* Sets `result`, which may be `base`, to base + factor·step. All are predictors for `rows`. */
void predictor_add(const GlmRows *rows, Predictor result, Predictor base, double factor,
                   Predictor step);

/* Sets `target` to `source`. Both are predictors for `rows`. */
static inline void predictor_copy(const GlmRows *rows, Predictor target, Predictor source) {
    predictor_add(rows, target, source, 0, source);
}

/* Sets `values` to `predictor` at each row of `batch` of `rows`, without the offsets. */
void predictor_evaluate(const GlmRows *rows, Predictor predictor, const StoredBatch *batch,
                        double *values);

/*
 * Sets `predictor` to the fitted values of `model`, a least-squares fit to `rows` with some
 * response. With fixed effects, it was fitted to the residuals of `projection`.
 */
void predictor_assign(const GlmRows *rows, Predictor predictor, const Model *model,
                      const Projection *projection);
