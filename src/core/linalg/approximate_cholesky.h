/*
 * A sparse approximate factorization of a graph Laplacian, for use as a preconditioner (Kyng and
 * Sachdeva, 2016, with the sampling of Gao, Kyng and Spielman, 2023). Eliminating a vertex joins
 * its neighbors by a random tree in place of a clique, so the number of edges never grows. The
 * random sequence is fixed.
 */
#pragma once

#include "core/kernel/cell_block.h"

typedef struct Neighbor {
    uint32_t vertex;
    double weight; /* positive */
} Neighbor;

typedef struct ApproximateCholesky ApproximateCholesky;

/* The largest `edge_capacity`, for which the edges still fit in one allocation. */
constexpr size_t MAX_GRAPH_EDGES = 1 << 25;

/* Returns a graph of `vertex_count` vertices, to which `edge_capacity` edges can be added. */
[[nodiscard]] ApproximateCholesky *approximate_cholesky_create(uint32_t vertex_count,
                                                               size_t edge_capacity);
/*
 * Adds the `count` - 1 edges that replace an eliminated vertex with the distinct `neighbors`, which
 * it reorders.
 */
void approximate_cholesky_add_star(ApproximateCholesky *factor, Neighbor *neighbors, size_t count);
/*
 * Factors the Laplacian of the graph plus the diagonal matrix `diagonal`. The positive pivot of a
 * vertex is increased by its element of `pivot_shifts`. Both arrays have an element per vertex.
 */
void approximate_cholesky_factor(ApproximateCholesky *factor, const double *diagonal,
                                 const double *pivot_shifts);
/*
 * Multiplies `values`, with `quad_count` quads per vertex, by a generalized inverse of the factored
 * matrix. A vertex with a zero pivot, the last of a singular component, gets 0.
 */
void approximate_cholesky_solve(const ApproximateCholesky *factor, Quad *values, int quad_count);
/* Frees `factor`, which must have been factored. */
void approximate_cholesky_free(ApproximateCholesky *factor);
