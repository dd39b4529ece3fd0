#include "core/linalg/approximate_cholesky.h"

#include <assert.h>
#include <string.h>

#include "core/base/compare.h"
#include "core/base/host.h"
#include "core/base/mix.h"

/* Edges are numbered from 1. */
constexpr uint32_t NO_EDGE = 0;

/*
 * Before the factorization, `ends` are the two vertices. During it, an edge is in the list of the
 * end that is eliminated first, or in the free list.
 */
typedef struct Edge {
    union {
        uint32_t ends[2];
        struct {
            uint32_t neighbor;
            uint32_t next;
        };
    };
    double weight;
} Edge;

/* A column of the unit lower triangular factor, negated, with its pivot. */
typedef struct FactorColumn {
    uint32_t vertex;
    uint32_t entry_count;
    double inverse_pivot; /* 0 for a zero pivot */
    Neighbor *entries;    /* nullptr if there are none */
} FactorColumn;

struct ApproximateCholesky {
    uint32_t vertex_count;
    FactorColumn *columns; /* in elimination order */

    Edge *edges;
    size_t edge_capacity;
    uint32_t edge_count;
    uint64_t random_index;
    /* During the factorization: */
    uint32_t *ranks; /* by vertex: its index in `columns` */
    uint32_t *first_edges;
    uint32_t first_free_edge;
};

ApproximateCholesky *approximate_cholesky_create(uint32_t vertex_count, size_t edge_capacity) {
    assert(edge_capacity <= MAX_GRAPH_EDGES);
    ApproximateCholesky *factor = NEW(ApproximateCholesky, 1);
    *factor = (ApproximateCholesky){.vertex_count = vertex_count,
                                    .columns = NEW(FactorColumn, vertex_count),
                                    .edges = NEW(Edge, edge_capacity + 1),
                                    .edge_capacity = edge_capacity};
    return factor;
}

/* Moves edge `index` from the form with `ends` to the list of its earlier end. */
static void link_edge(ApproximateCholesky *factor, uint32_t index) {
    Edge *edge = &factor->edges[index];
    bool is_reversed = factor->ranks[edge->ends[0]] > factor->ranks[edge->ends[1]];
    uint32_t *first_edge = &factor->first_edges[edge->ends[is_reversed]];
    edge->neighbor = edge->ends[!is_reversed];
    edge->next = *first_edge;
    *first_edge = index;
}

static void add_edge(ApproximateCholesky *factor, uint32_t a, uint32_t b, double weight) {
    if (weight == 0)
        return;
    bool is_factoring = factor->ranks != nullptr;
    uint32_t index = is_factoring ? factor->first_free_edge : ++factor->edge_count;
    assert(index != NO_EDGE && index <= factor->edge_capacity);
    factor->first_free_edge = factor->edges[index].next;
    factor->edges[index] = (Edge){.ends = {a, b}, .weight = weight};
    if (is_factoring)
        link_edge(factor, index);
}

static int compare_neighbors(const void *left, const void *right) {
    const Neighbor *a = left;
    const Neighbor *b = right;
    host_check_interrupts();
    return a->weight != b->weight ? COMPARE_NUMBERS(b->weight, a->weight)
                                  : COMPARE_NUMBERS(a->vertex, b->vertex);
}

/*
 * Joins each of `neighbors` to one heavier neighbor, drawn in proportion to its weight, so that the
 * expected result is the clique with weights w_i·w_j / `pivot`. Replaces the weights with their
 * cumulative sums.
 */
static void sample_clique(ApproximateCholesky *factor, Neighbor *neighbors, size_t count,
                          double pivot) {
    host_sort(neighbors, count, sizeof(Neighbor), compare_neighbors);
    for (size_t i = 1; i < count; i++) {
        double heavier_weight = neighbors[i - 1].weight;
        double target = hash_to_uniform(++factor->random_index) * heavier_weight;
        size_t drawn = 0;
        for (size_t range = i; range > 1; range -= range / 2)
            drawn += neighbors[drawn + range / 2 - 1].weight <= target ? range / 2 : 0;
        add_edge(factor, neighbors[i].vertex, neighbors[drawn].vertex,
                 neighbors[i].weight * (heavier_weight / pivot));
        neighbors[i].weight += heavier_weight;
    }
}

static double sum_weights(const Neighbor *neighbors, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += neighbors[i].weight;
    return sum;
}

void approximate_cholesky_add_star(ApproximateCholesky *factor, Neighbor *neighbors, size_t count) {
    sample_clique(factor, neighbors, count, sum_weights(neighbors, count));
}

/* Until the factorization, entry_count is the degree. Ties are in a pseudorandom order. */
static int compare_columns(const void *left, const void *right) {
    const FactorColumn *a = left;
    const FactorColumn *b = right;
    host_check_interrupts();
    return a->entry_count != b->entry_count
               ? COMPARE_NUMBERS(a->entry_count, b->entry_count)
               : COMPARE_NUMBERS(mix_bits(a->vertex), mix_bits(b->vertex));
}

/* Orders the vertices by ascending degree, and builds their edge lists. */
static void order_vertices(ApproximateCholesky *factor) {
    for (uint32_t vertex = 0; vertex < factor->vertex_count; vertex++)
        factor->columns[vertex].vertex = vertex;
    for (uint32_t index = 1; index <= factor->edge_count; index++) {
        host_check_interrupts();
        for (int end = 0; end < 2; end++)
            factor->columns[factor->edges[index].ends[end]].entry_count++;
    }
    host_sort(factor->columns, factor->vertex_count, sizeof(FactorColumn), compare_columns);

    factor->ranks = NEW(uint32_t, factor->vertex_count);
    factor->first_edges = NEW(uint32_t, factor->vertex_count);
    for (uint32_t rank = 0; rank < factor->vertex_count; rank++)
        factor->ranks[factor->columns[rank].vertex] = rank;
    for (uint32_t index = 1; index <= factor->edge_count; index++) {
        host_check_interrupts();
        link_edge(factor, index);
    }
}

/*
 * Frees the edges of `vertex`, stores its distinct neighbors in `neighbors`, and returns their
 * count. `weights` is zero for every vertex, on entry and on return.
 */
static uint32_t remove_edges(ApproximateCholesky *factor, uint32_t vertex, Neighbor *neighbors,
                             double *weights) {
    uint32_t count = 0;
    for (uint32_t index = factor->first_edges[vertex], next; index != NO_EDGE; index = next) {
        host_check_interrupts();
        Edge *edge = &factor->edges[index];
        if (weights[edge->neighbor] == 0)
            neighbors[count++].vertex = edge->neighbor;
        weights[edge->neighbor] += edge->weight;
        next = edge->next;
        edge->next = factor->first_free_edge;
        factor->first_free_edge = index;
    }
    for (uint32_t i = 0; i < count; i++) {
        neighbors[i].weight = weights[neighbors[i].vertex];
        weights[neighbors[i].vertex] = 0;
    }
    return count;
}

/* A pivot is a sum of positive terms, so a singular component ends with an exact zero. */
void approximate_cholesky_factor(ApproximateCholesky *factor, const double *diagonal,
                                 const double *pivot_shifts) {
    uint32_t vertex_count = factor->vertex_count;
    order_vertices(factor);
    Neighbor *neighbors = NEW(Neighbor, vertex_count);
    double *weights = NEW(double, vertex_count);
    double *excess = memcpy(NEW(double, vertex_count), diagonal, vertex_count * sizeof(double));
    for (FactorColumn *column = factor->columns; column < factor->columns + vertex_count;
         column++) {
        uint32_t vertex = column->vertex;
        uint32_t count = column->entry_count = remove_edges(factor, vertex, neighbors, weights);
        double pivot = sum_weights(neighbors, count) + excess[vertex];
        column->inverse_pivot = pivot > 0 ? 1 / (pivot + pivot_shifts[vertex]) : 0;
        if (count == 0)
            continue;
        column->entries = NEW(Neighbor, count);
        for (uint32_t i = 0; i < count; i++) {
            column->entries[i] = (Neighbor){neighbors[i].vertex, neighbors[i].weight / pivot};
            excess[neighbors[i].vertex] += column->entries[i].weight * excess[vertex];
        }
        sample_clique(factor, neighbors, count, pivot);
    }
    host_free(excess);
    host_free(weights);
    host_free(neighbors);
    host_free(factor->first_edges);
    host_free(factor->ranks);
    host_free(factor->edges);
}

[[gnu::always_inline]] static inline void substitute(const ApproximateCholesky *factor,
                                                     Quad *values, size_t quad_count) {
    for (uint32_t rank = 0; rank < factor->vertex_count; rank++) {
        host_check_interrupts();
        FactorColumn column = factor->columns[rank];
        Quad value[MAX_PANEL_QUADS];
        for (size_t q = 0; q < quad_count; q++)
            value[q] = values[column.vertex * quad_count + q];
        for (const Neighbor *entry = column.entries; column.entry_count-- > 0; entry++)
            for (size_t q = 0; q < quad_count; q++)
                values[entry->vertex * quad_count + q] += entry->weight * value[q];
    }
    for (uint32_t rank = factor->vertex_count; rank-- > 0;) {
        host_check_interrupts();
        FactorColumn column = factor->columns[rank];
        Quad value[MAX_PANEL_QUADS];
        for (size_t q = 0; q < quad_count; q++)
            value[q] = values[column.vertex * quad_count + q] * column.inverse_pivot;
        for (const Neighbor *entry = column.entries; column.entry_count-- > 0; entry++)
            for (size_t q = 0; q < quad_count; q++)
                value[q] += entry->weight * values[entry->vertex * quad_count + q];
        for (size_t q = 0; q < quad_count; q++)
            values[column.vertex * quad_count + q] = value[q];
    }
}

void approximate_cholesky_solve(const ApproximateCholesky *factor, Quad *values, int quad_count) {
    if (quad_count == 1)
        substitute(factor, values, 1);
    else
        substitute(factor, values, MAX_PANEL_QUADS);
}

void approximate_cholesky_free(ApproximateCholesky *factor) {
    for (uint32_t rank = factor->vertex_count; rank-- > 0;)
        if (factor->columns[rank].entries != nullptr)
            host_free(factor->columns[rank].entries);
    host_free(factor->columns);
    host_free(factor);
}
