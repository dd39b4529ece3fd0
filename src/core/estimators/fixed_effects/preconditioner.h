/*
 * A block-diagonal preconditioner for the reduced system. The block of one effect is the Laplacian
 * of a graph on its levels, in which each group joins the levels that it has. The preconditioner
 * starts as the diagonal, and on request factors the blocks for which that saves work.
 */
#pragma once

#include "core/estimators/fixed_effects/cell_store.h"

typedef struct Preconditioner Preconditioner;

/* Returns the diagonal preconditioner of the finished `store`, which must outlive it. */
[[nodiscard]] Preconditioner *preconditioner_create(const CellStore *store);
/* Returns whether preconditioner_factor would change `preconditioner`. */
bool preconditioner_should_factor(const Preconditioner *preconditioner, double iteration_count);
/*
 * Replaces the diagonal with an approximate Cholesky factorization in each sparse block for which
 * that is cheaper than `iteration_count` more iterations with the diagonal.
 */
void preconditioner_factor(Preconditioner *preconditioner, double iteration_count);
/* Sets `result` to the inverse of `preconditioner` times `values`; `quad_count` is per unknown. */
void preconditioner_apply(const Preconditioner *preconditioner, const Quad *values, Quad *result,
                          int quad_count);
/* Frees `preconditioner`. */
void preconditioner_free(Preconditioner *preconditioner);
