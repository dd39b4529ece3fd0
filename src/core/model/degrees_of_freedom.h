/* The degrees of freedom of a model. design.h has the counts that they derive from. */
#pragma once

#include "core/model/model.h"

/* Returns the row count of `model`, or the sum of its weights if they are frequencies. */
double model_get_observation_count(const Model *model);
/* Returns the number of estimates and absorbed effects of `model`, minus its constraints. */
double model_get_parameter_count(const Model *model);
/* Returns the residual degrees of freedom of `model`, or 0 if they would be negative. */
double model_get_residual_df(const Model *model);
/* Returns the degrees of freedom of the tests and confidence intervals of `model`. They are
 * infinite, for z statistics, if it has a link. */
double model_get_test_df(const Model *model);
/* Returns G/(G - 1)·(N - 1)/(N - K) for the arguments G, N and K. */
double compute_cluster_factor(double cluster_count, double observation_count,
                              double parameter_count);
/*
 * Returns the factor by which the covariance type of `model` corrects its sandwich for the degrees
 * of freedom: G/(G - 1)·(N - 1)/(N - K) with G clusters, N/(N - K) for HC1, and otherwise 1.
 */
double model_get_small_sample_factor(const Model *model);
