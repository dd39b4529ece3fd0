#include "core/linalg/diagonal_block.h"

#include <string.h>

#include "core/base/host.h"

static int get_size(const DiagonalBlock *block) {
    return block->end - block->start;
}

/* Returns the row of the factorization that is the outer row `outer_index` of `block`. */
static int get_outer_row(const DiagonalBlock *block, int outer_index) {
    return outer_index < block->start ? outer_index : outer_index + get_size(block);
}

/* Returns the products of row `j` of `block`: with each outer row, and then with itself. */
static DdArray get_products(const DiagonalBlock *block, int j) {
    return dd_array_slice(block->products,
                          (size_t)(j - block->start) * get_padded_width(block->outer_count + 1));
}

static DdArray get_multipliers(const DiagonalBlock *block, int outer_index) {
    return dd_array_slice(block->multipliers,
                          (size_t)outer_index * get_padded_width(get_size(block)));
}

static DdArray get_triangle_row(DdArray triangle, int i) {
    return dd_array_slice(triangle, get_padded_row_offset(i));
}

static dd get_entry(DdArray triangle, int i, int j) {
    return dd_array_get(get_triangle_row(triangle, i), (size_t)j);
}

/* A row costs about start³ products with the block, and size² without it. */
static DiagonalBlock find_block(DdArray triangle, int min_start, int max_end) {
    constexpr int MIN_SIZE = 32;
    DiagonalBlock best = {};
    if (max_end < MIN_SIZE)
        return best;
    for (int i = min_start, start = min_start; i < max_end; i++) {
        int first_zero = i;
        while (first_zero > start && get_entry(triangle, i, first_zero - 1).hi == 0)
            first_zero--;
        start = first_zero;
        int64_t size = i + 1 - start;
        if (size >= MIN_SIZE && size > get_size(&best) &&
            2 * (int64_t)start * start * start <= size * size)
            best = (DiagonalBlock){.triangle = triangle, .start = start, .end = i + 1};
    }
    return best;
}

DiagonalBlock diagonal_block_create(DdArray triangle, int row_count, int min_start, int max_end) {
    DiagonalBlock block = find_block(triangle, min_start, max_end);
    int size = get_size(&block);
    if (size == 0)
        return block;
    int outer_count = block.outer_count = row_count - size;
    block.is_excluded = NEW(bool, row_count);
    block.products = dd_array_create((size_t)size * get_padded_width(outer_count + 1));
    block.reduced = dd_array_create(get_padded_row_offset(outer_count + 1));
    block.multipliers = dd_array_create((size_t)outer_count * get_padded_width(size));
    block.scratch =
        dd_array_create(get_padded_row_offset(block.start + 1) + get_padded_width(row_count));
    for (int a = 0; a < outer_count; a++) {
        int i = get_outer_row(&block, a);
        for (int b = 0; b <= a; b++)
            dd_array_set(get_triangle_row(block.reduced, a), (size_t)b,
                         get_entry(triangle, i, get_outer_row(&block, b)));
        for (int j = block.start; j < block.end; j++)
            dd_array_set(get_products(&block, j), (size_t)a,
                         i < j ? get_entry(triangle, j, i) : get_entry(triangle, i, j));
    }
    for (int j = block.start; j < block.end; j++)
        dd_array_set(get_products(&block, j), (size_t)outer_count, get_entry(triangle, j, j));
    return block;
}

/* Returns scratch space of `block` for one padded row of the factorization. */
static DdArray get_scratch_row(const DiagonalBlock *block) {
    return get_triangle_row(block->scratch, block->start + 1);
}

/* Eliminates the independent rows before `block` from `triangle` of `row_count` rows.
 */
static void eliminate_leading_rows(const DiagonalBlock *block, DdArray triangle, int row_count) {
    for (int j = 0; j < block->start; j++) {
        if (!block->is_excluded[j] && get_triangle_row(triangle, j).hi[j] > 0)
            kernels->eliminate_pivot(triangle, row_count, j, get_scratch_row(block));
        else
            for (int i = j + 1; i < row_count; i++)
                dd_array_set(get_triangle_row(triangle, i), (size_t)j, dd_from_double(0));
    }
}

/*
 * Sets the entries of `row` up to the first `count` columns of `block`. `leading` has those before
 * the block. `own_multipliers` are those of the row itself, or null if it is in the block.
 */
static void back_substitute(const DiagonalBlock *block, DdArray row, DdArray leading,
                            const DdArray *own_multipliers, int count) {
    DdArray sum = get_scratch_row(block);
    memset(sum.hi, 0, get_padded_width(count) * sizeof(double));
    memset(sum.lo, 0, get_padded_width(count) * sizeof(double));
    if (own_multipliers != nullptr)
        dd_array_copy(sum, *own_multipliers, (size_t)count);
    for (int a = 0; a < block->start; a++)
        kernels->add_multiple(sum, dd_array_get(leading, (size_t)a), get_multipliers(block, a),
                              count);
    dd_array_copy(row, leading, (size_t)block->start);
    dd_array_copy(dd_array_slice(row, (size_t)block->start), sum, (size_t)count);
}

void diagonal_block_regress(const DiagonalBlock *block, int j) {
    size_t leading_count = (size_t)block->start;
    DdArray products = get_products(block, j);
    DdArray last_row = get_triangle_row(block->scratch, block->start);
    dd_array_copy(block->scratch, block->reduced, get_padded_row_offset(block->start + 1));
    dd_array_copy(last_row, products, leading_count);
    dd_array_set(last_row, leading_count, dd_array_get(products, (size_t)block->outer_count));
    eliminate_leading_rows(block, block->scratch, block->start + 1);
    DdArray row = get_triangle_row(block->triangle, j);
    back_substitute(block, row, last_row, nullptr, j - block->start);
    dd_array_set(row, (size_t)j, dd_array_get(last_row, leading_count));
}

void diagonal_block_eliminate(const DiagonalBlock *block, int j) {
    DdArray products = get_products(block, j);
    dd diagonal = dd_array_get(products, (size_t)block->outer_count);
    for (int a = 0; a < block->outer_count; a++) {
        if (products.hi[a] == 0)
            continue;
        dd multiplier = dd_neg(dd_div(dd_array_get(products, (size_t)a), diagonal));
        dd_array_set(get_multipliers(block, a), (size_t)(j - block->start), multiplier);
        kernels->add_multiple(get_triangle_row(block->reduced, a), multiplier, products, a + 1);
    }
}

void diagonal_block_finish(const DiagonalBlock *block) {
    eliminate_leading_rows(block, block->reduced, block->outer_count);
    for (int a = block->start; a < block->outer_count; a++) {
        int i = get_outer_row(block, a);
        if (block->is_excluded[i])
            continue;
        host_check_interrupts();
        DdArray row = get_triangle_row(block->triangle, i);
        DdArray reduced_row = get_triangle_row(block->reduced, a);
        DdArray multipliers = get_multipliers(block, a);
        back_substitute(block, row, reduced_row, &multipliers, get_size(block));
        dd_array_copy(dd_array_slice(row, (size_t)block->end),
                      dd_array_slice(reduced_row, (size_t)block->start),
                      (size_t)(i + 1 - block->end));
    }
    host_free(block->scratch.hi);
    host_free(block->multipliers.hi);
    host_free(block->reduced.hi);
    host_free(block->products.hi);
    host_free(block->is_excluded);
}
