/*
 * The cross products of a block of rows, to about 104 bits, in four operations each.
 *
 * A running sum h starts at a bias of three times the bound on any partial sum, which by
 * Cauchy-Schwarz is the product of the two columns' norms. Successive values of h are then within a
 * factor of two, so their difference is exact (Sterbenz), and a second fused multiply-add recovers
 * the rounding error of the first:
 *
 *     t = fma(a, b, h);  lo += fma(a, b, h - t);  h = t;
 */
#pragma once

#include <assert.h>

#include "core/kernel/kernel.h"
#include "core/kernel/rowwise.h"

/* The left operands w·x for LANES columns of a block, as double-doubles. */
typedef struct OperandPanel {
    alignas(64) double hi[BLOCK_ROWS][LANES];
    alignas(64) double lo[BLOCK_ROWS][LANES];
} OperandPanel;

/*
 * Sets the norm and the nonzero count of each column of `block`, applying its weights if
 * `weighted`. Returns false if a sum of squares is NaN or at least MAX_SQUARE.
 */
KERNEL_INLINE bool compute_column_norms(const RowBlock *block, bool weighted) {
    VectorMask in_range = ~(VectorMask){};
    for (int j = 0; j < block->column_count; j += LANES) {
        Vector squares[2] = {};
        VectorMask nonzero_count = {};
#pragma GCC unroll 2
        for (int r = 0; r < block->row_count; r++) {
            Vector x = vector_load(block->value + r * block->stride + j);
            Vector sum = vector_fma(x * (weighted ? block->weight[r] : 1), x, squares[0]);
            squares[0] = squares[1];
            squares[1] = sum;
            nonzero_count -= x != 0;
        }
        Vector total = squares[0] + squares[1];
        in_range &= total < MAX_SQUARE;
        vector_store(block->norm + j, vector_sqrt(total));
        vector_store(block->nonzero_count + j, __builtin_convertvector(nonzero_count, Vector));
    }
    for (int lane = 0; lane < LANES; lane++)
        if (in_range[lane] == 0)
            return false;
    return true;
}

/* Fills `panel` from the columns of `block` that start at `j`, with low words if `has_low`. */
KERNEL_INLINE void fill_panel(OperandPanel *panel, const RowBlock *block, int j, bool has_low) {
    for (int r = 0; r < block->row_count; r++) {
        size_t offset = r * block->stride + j;
        Vector weight = vector_broadcast(block->weight[r]);
        Vector x = vector_load(block->value + offset);
        Vector hi = weight * x;
        Vector lo = vector_fma(weight, x, -hi);
        vector_store(panel->hi[r], hi);
        vector_store(panel->lo[r],
                     has_low ? vector_fma(weight, vector_load(block->low + offset), lo) : lo);
    }
}

/* Running sums for `row_count` Gram matrix rows from row `i`, and LANES columns from column `j`. */
typedef struct Tile {
    int i;
    int j;
    int row_count;
    Vector h[LANES];
    Vector lo[LANES];
} Tile;

/* Returns the initial running sums for column `i` of `block` times the LANES columns from `j`. */
KERNEL_INLINE Vector compute_bias(const RowBlock *block, int i, int j) {
    constexpr double BIAS_FACTOR = 3.0625;
    return vector_load(block->norm + j) * (BIAS_FACTOR * block->norm[i]);
}

/*
 * Adds the products of row `r` of `block` to `tile`. The left operands come from `panel` if
 * `weighted`, and the operands include low words if `has_low`.
 */
KERNEL_INLINE void add_products(Tile *tile, const RowBlock *block, const OperandPanel *panel, int r,
                                bool weighted, bool has_low) {
    const double *row = block->value + r * block->stride;
    const double *left = weighted ? panel->hi[r] : row + tile->i;
    Vector b = vector_load(row + tile->j);
#pragma GCC unroll 8
    for (int k = 0; k < tile->row_count; k++) {
        Vector a = vector_broadcast(left[k]);
        Vector t = vector_fma(a, b, tile->h[k]);
        Vector rounding_error = vector_fma(a, b, tile->h[k] - t);
        if (weighted)
            rounding_error = vector_fma(vector_broadcast(panel->lo[r][k]), b, rounding_error);
        else if (has_low)
            rounding_error = vector_fma(
                vector_broadcast(block->low[r * block->stride + tile->i + k]), b, rounding_error);
        if (has_low)
            rounding_error = vector_fma(a, vector_load(block->low + r * block->stride + tile->j),
                                        rounding_error);
        tile->lo[k] += rounding_error;
        tile->h[k] = t;
    }
}

/*
 * Adds `tile`, minus its bias from `block`, to `gram`. If `on_diagonal`, skips the entries above
 * the diagonal.
 */
KERNEL_INLINE void flush_tile(const GramView *gram, const RowBlock *block, const Tile *tile,
                              bool on_diagonal) {
    size_t offset = get_triangle_size(tile->i) + (size_t)tile->j;
#pragma GCC unroll 8
    for (int k = 0; k < tile->row_count && tile->i + k < block->column_count; k++) {
        DdVector partial_sum = {tile->h[k] - compute_bias(block, tile->i + k, tile->j),
                                tile->lo[k]};
        add_to_sums(gram, offset, on_diagonal ? k + 1 : LANES, partial_sum, true);
        offset += (size_t)(tile->i + k + 1);
    }
}

/*
 * Adds to `gram` the products of `block` for the tile of `row_count` rows at (`i`, `j`). `panel`,
 * `weighted` and `has_low` are as for add_products.
 */
KERNEL_INLINE void add_tile(const GramView *gram, const RowBlock *block, const OperandPanel *panel,
                            int i, int j, int row_count, bool weighted, bool has_low) {
    Tile tile = {.i = i, .j = j, .row_count = row_count};
#pragma GCC unroll 8
    for (int k = 0; k < row_count; k++)
        tile.h[k] = compute_bias(block, i + k, j);
    /* Unrolled by two, so that h and t alternate registers without a move. */
    for (int r = 0; r + 1 < block->row_count; r += 2) {
        add_products(&tile, block, panel, r, weighted, has_low);
        add_products(&tile, block, panel, r + 1, weighted, has_low);
    }
    if (block->row_count % 2 != 0)
        add_products(&tile, block, panel, block->row_count - 1, weighted, has_low);
    if (j < i)
        flush_tile(gram, block, &tile, false);
    else
        flush_tile(gram, block, &tile, true);
}

/* Prefetches the entries of `gram` for the tile at (`i`, `j`), while its products are computed. */
KERNEL_INLINE void prefetch_tile(const GramView *gram, int i, int j) {
    for (int k = 0; k < LANES && i + k < gram->column_count; k++) {
        size_t offset = get_triangle_size(i + k) + (size_t)j + LANES - 1;
        __builtin_prefetch(gram->hi + offset, 1);
        __builtin_prefetch(gram->lo + offset, 1);
        __builtin_prefetch(gram->compensation + offset, 1);
    }
}

/*
 * add_block for constant `weighted` and `has_low`. `gram` and `block` are passed by value, because
 * a vector store may alias anything behind a pointer.
 */
KERNEL_INLINE bool add_block_specialized(GramView gram, RowBlock block, bool weighted,
                                         bool has_low) {
    constexpr int MAX_CACHED_WIDTH = 256;
    if (!compute_column_norms(&block, weighted))
        return false;

    OperandPanel panel;
    for (int i = 0; i < block.column_count; i += LANES) {
        vector_store(gram.nonzero_count + i,
                     vector_load(gram.nonzero_count + i) + vector_load(block.nonzero_count + i));
        if (weighted)
            fill_panel(&panel, &block, i, has_low);
        for (int j = 0; j <= i; j += LANES) {
            if (block.column_count > MAX_CACHED_WIDTH)
                prefetch_tile(&gram, i, j);
            if (block.column_count - i <= LANES / 2)
                add_tile(&gram, &block, &panel, i, j, LANES / 2, weighted, has_low);
            else if (block.column_count - i <= LANES * 3 / 4)
                add_tile(&gram, &block, &panel, i, j, LANES * 3 / 4, weighted, has_low);
            else
                add_tile(&gram, &block, &panel, i, j, LANES, weighted, has_low);
        }
    }
    return true;
}

/* Implements the kernel table's entry of this name; see kernel.h. */
static bool add_block(const GramView *gram, const RowBlock *block) {
    assert(gram->compensation != nullptr);
    assert(block->row_count <= BLOCK_ROWS && block->column_count <= gram->column_count);
    if (block->low != nullptr && block->weighted)
        return add_block_specialized(*gram, *block, true, true);
    if (block->low != nullptr)
        return add_block_specialized(*gram, *block, false, true);
    if (block->weighted)
        return add_block_specialized(*gram, *block, true, false);
    return add_block_specialized(*gram, *block, false, false);
}
