/*
 * V = (G - 1)/G · Σ d·dᵀ, where d is the change of the coefficients when a cluster is left out
 * (MacKinnon, Nielsen and Webb, 2023). In whitened coordinates d = -(I - A)⁻¹·s, where the cluster
 * has the score s and the cross products A = Σw·z·zᵀ.
 *
 * An eigenvector of A with eigenvalue 1 is a direction that only this cluster determines. It goes
 * to Model.unit_leverage_gram, so that an estimate that depends on it has no standard error.
 */
#include "core/covariance/jackknife.h"

#include <string.h>

#include "core/base/progress.h"
#include "core/covariance/score_sort.h"
#include "core/linalg/blas.h"
#include "core/linalg/dense_cholesky.h"
#include "core/linalg/eigen.h"

typedef struct Jackknife {
    int rank;
    double *complement; /* I - A */
    double *factor;
    double *score;
    double *vector;
    ScoreAccumulator *changes;
    ScoreAccumulator *unit_directions; /* nullptr until there is one */
} Jackknife;

/* Returns the vectors (√w·z, √w·e / σ) of `rows`, sorted by `key`. */
static ScoreSort *sort_rows(Model *model, StoredRows rows, GroupKey key) {
    int rank = model->ldl->rank;
    double scale = get_score_scale(model);
    ScoreSort *sort = score_sort_create(rank + 1);
    double *vector = NEW(double, get_padded_width(rank + 1));
    FOR_EACH_BATCH (batch, rows)
        for (int r = 0; r < batch.row_count; r++) {
            const Row *row = &batch.rows[r];
            model_whiten(model, row, vector);
            vector[rank] = row->values[RESPONSE_COLUMN] * scale;
            for (int k = 0; k <= rank; k++)
                vector[k] *= sqrt(row->weight);
            score_sort_add(sort,
                           (ScoreKey){{record_batch_get_keys(&batch.records, r)[key.key_index]}},
                           vector);
        }
    return sort;
}

/* Sets the score and the lower triangle, in column-major order, of the complement. */
static void sum_cluster(const Jackknife *jackknife, ScoreSort *sort) {
    int rank = jackknife->rank;
    const double *vector = jackknife->vector;
    memset(jackknife->complement, 0, (size_t)rank * (size_t)rank * sizeof(double));
    memset(jackknife->score, 0, (size_t)rank * sizeof(double));
    while (score_sort_next_vector(sort, jackknife->vector))
        for (int j = 0; j < rank; j++) {
            jackknife->score[j] += vector[j] * vector[rank];
            for (int i = j; i < rank; i++)
                jackknife->complement[j * rank + i] -= vector[i] * vector[j];
        }
    for (int j = 0; j < rank; j++)
        jackknife->complement[j * rank + j] += 1;
}

static bool solve_singular_cluster(Jackknife *jackknife, double *change) {
    constexpr double MIN_EIGENVALUE = 1e-10;
    int rank = jackknife->rank;
    double *values = jackknife->vector;
    if (!compute_eigenvectors(jackknife->complement, rank, values))
        return false;
    memset(change, 0, (size_t)rank * sizeof(double));
    for (int i = 0; i < rank; i++) {
        const double *direction = jackknife->complement + (ptrdiff_t)i * rank;
        if (values[i] > MIN_EIGENVALUE) {
            blas_add_multiple(rank, blas_dot(rank, direction, jackknife->score) / values[i],
                              direction, change);
            continue;
        }
        if (jackknife->unit_directions == nullptr)
            jackknife->unit_directions = score_accumulator_create(rank);
        memcpy(score_accumulator_get_buffer(jackknife->unit_directions), direction,
               (size_t)rank * sizeof(double));
        score_accumulator_add(jackknife->unit_directions, 1);
    }
    return true;
}

static bool add_cluster(Jackknife *jackknife) {
    constexpr double MIN_PIVOT = 1e-4;
    size_t rank = (size_t)jackknife->rank;
    double *change = score_accumulator_get_buffer(jackknife->changes);
    memcpy(jackknife->factor, jackknife->complement, rank * rank * sizeof(double));
    memcpy(change, jackknife->score, rank * sizeof(double));
    bool is_solved = dense_cholesky_solve(jackknife->factor, change, jackknife->rank, MIN_PIVOT) ||
                     solve_singular_cluster(jackknife, change);
    score_accumulator_add(jackknife->changes, 1);
    return is_solved;
}

void model_set_jackknife_covariance(Model *model, StoredRows rows, GroupKey key) {
    int rank = model_get_ldl(model)->rank;
    Jackknife jackknife = {.rank = rank,
                           .complement = NEW(double, rank *rank),
                           .factor = NEW(double, rank *rank),
                           .score = NEW(double, rank),
                           .vector = NEW(double, rank + 1),
                           .changes = score_accumulator_create(rank)};
    ScoreSort *sort = sort_rows(model, rows, key);
    bool is_solved = true;
    int64_t cluster_index = 0;
    for (ScoreKey cluster; score_sort_next_group(sort, &cluster); cluster_index++) {
        REPORT_PROGRESS("cluster jackknife: cluster %lld of %lld", (long long)cluster_index,
                        (long long)model->cluster_count);
        sum_cluster(&jackknife, sort);
        is_solved &= add_cluster(&jackknife);
    }
    double cluster_count = (double)model->cluster_count;
    if (jackknife.unit_directions != nullptr)
        model->unit_leverage_gram =
            sandwich_compute((Sandwich){.meat = jackknife.unit_directions, .factor = 1, .unit = 1});
    model->covariance = sandwich_compute((Sandwich){.meat = jackknife.changes,
                                                    .factor = (cluster_count - 1) / cluster_count,
                                                    .unit = model_get_sigma(model)});
    if (!is_solved || model->covariance == nullptr)
        model_discard_estimates(model, is_solved ? FIT_OUT_OF_RANGE : FIT_NOT_CONVERGED);
}
