/* Orthogonal projections in float8. */
#pragma once

/*
 * Returns the `order` × `order` projection onto the orthogonal complement of the `vector_count`
 * linearly independent `vectors`, which are consecutive. Overwrites `vectors`.
 */
double *compute_complement_projection(double *vectors, int vector_count, int order);
