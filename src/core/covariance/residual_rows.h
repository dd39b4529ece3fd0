/* What the covariances of linreg_fit share: rows whose response is their residual. */
#pragma once

#include "core/covariance/sandwich.h"
#include "core/model/norms.h"
#include "core/model/stored_rows.h"

/* A column that groups the rows. */
typedef struct GroupKey {
    const char *name;
    int key_index;        /* among the keys of a record */
    uint32_t level_count; /* some levels may have no rows */
} GroupKey;

/* Returns what the scores of `model` are multiplied by to keep their squares in range: 1/σ, or 0.
 */
static inline double get_score_scale(Model *model) {
    double sigma = model_get_sigma(model);
    return sigma > 0 ? 1 / sigma : 0;
}

/* Sets `score` to scale·w·e·z for `row` under `model`. `score` is as for model_whiten. */
static inline void compute_row_score(Model *model, const Row *row, double scale, double *score) {
    double multiplier = row->weight * (row->values[RESPONSE_COLUMN] * scale);
    model_whiten(model, row, score);
    for (int k = 0; k < model->ldl->rank; k++)
        score[k] *= multiplier;
}
