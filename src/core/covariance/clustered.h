/* The cluster-robust covariance, computed from the statistics of each cluster. */
#pragma once

#include "core/model/model.h"

typedef struct ClusterScores ClusterScores;

/* Returns whether `cluster` has a row that is not a singleton of the fixed effects. */
bool is_informative_cluster(const Stats *cluster);

/*
 * Marks `model`, a least-squares fit to the merged statistics of `cluster_count` informative
 * clusters, as clustered. Returns nullptr if it can have no standard errors. Otherwise the caller
 * must add every informative cluster, and then call cluster_scores_finish.
 */
ClusterScores *cluster_scores_create(Model *model, int64_t cluster_count);
/*
 * Adds the score of `cluster` to `scores`. Column j of `cluster` is column column_map[j] of the
 * model's statistics, or absent from them if that is -1. A null `column_map` is the identity.
 */
void cluster_scores_add(ClusterScores *scores, const GramView *cluster, const int *column_map);
/* Sets the covariance of the model of `scores`. */
void cluster_scores_finish(ClusterScores *scores);
