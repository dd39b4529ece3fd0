/*
 * The mutable form of a Gram matrix in a long scan or a moving window. It buffers rows for the
 * vector kernel, grows when categories get new levels, and stores a third word per sum, so that its
 * error does not grow with the number of rows.
 */
#pragma once

#include <assert.h>
#include <string.h>

#include "core/base/prefetch.h"
#include "core/kernel/kernel.h"
#include "core/stats/gram.h"

/* Returns whether a group with `counts` has too few rows to justify a block buffer. */
static inline bool is_small_group(const RowCounts *counts) {
    constexpr int SMALL_GROUP_ROWS = 128;
    return counts->rows < SMALL_GROUP_ROWS;
}

typedef struct Accumulator {
    RowBlock block; /* `value` is null while the group is small */
    SparseBlock sparse;
    GramView gram;
    RowCounts counts;
    void *memory;           /* the allocation that contains the arrays of `gram` */
    void *block_memory;     /* the allocation that contains the arrays of `block` */
    void *sparse_memory;    /* the allocation that contains the partial sums of `sparse` */
    int capacity;           /* in columns */
    bool unbuffered;        /* prevents the allocation of `block` */
    bool has_partial_sums;  /* `sparse` may have sums that are not in `gram` */
    bool omits_log_weights; /* `counts` need not have them, because no likelihood is computed */
    int64_t updates_since_renormalization;
    /* Used only by accumulator_slide: */
    double *peak;                /* the maximum sum of squares that each column has had */
    double rounding_error_bound; /* bounds the rounding in the third word, relative to `peak` */
} Accumulator;

/* Creates an accumulator from a copy of `initial`. */
Accumulator *accumulator_create(const GramView *initial);
/* Frees `accumulator` and its matrix. */
void accumulator_free(Accumulator *accumulator);
/* Overwrites the matrix of `accumulator`, which has no buffered row, with `gram` of equal width. */
void accumulator_replace_gram(Accumulator *accumulator, const GramView *gram);

/* Appends zero columns to `accumulator` until it has `column_count`. */
void accumulator_widen(Accumulator *accumulator, int column_count);
/* Returns the matrix of all rows of `accumulator`, rounded to double-double. More may be added. */
const GramView *accumulator_get_gram(Accumulator *accumulator);

/*
 * Adds `row` to a window or removes it, according to `sign`. Returns false if the removed rows were
 * so much larger than the remaining ones that `accumulator` must be recomputed.
 */
[[nodiscard]] bool accumulator_slide(Accumulator *accumulator, const Row *row, UpdateSign sign);

/* Adds the buffered rows of `accumulator` to its matrix. */
void accumulator_flush(Accumulator *accumulator);

/* Returns whether `accumulator` has a block buffer, which the functions below require. */
static inline bool accumulator_has_block(const Accumulator *accumulator) {
    return accumulator->block.value != nullptr;
}

/*
 * Returns the next row of the block of `accumulator`. Writing the columns after the constant there
 * and calling accumulator_commit_row equals accumulator_add of a dense row without `low`.
 */
static inline double *accumulator_get_next_row(const Accumulator *accumulator) {
    return accumulator->block.value +
           (size_t)accumulator->block.row_count * accumulator->block.stride;
}

/* Adds the next row of the block of `accumulator`, with `weight`. */
static inline void accumulator_commit_row(Accumulator *accumulator, double weight) {
    RowBlock *block = &accumulator->block;
    if (block->weighted || weight != 1) {
        block->weighted = true;
        block->weight[block->row_count] = weight;
    }
    if (++block->row_count == BLOCK_ROWS)
        accumulator_flush(accumulator);
}

/*
 * Prefetches the next row of the block of `accumulator`. With many groups, that row has been
 * evicted from the cache since its last use, and a store that misses stalls all later stores.
 */
static inline void accumulator_prefetch_next_row(const Accumulator *accumulator) {
    constexpr size_t MAX_PREFETCHED_COLUMNS = 32;
    size_t stride = accumulator->block.stride;
    prefetch_bytes(accumulator_get_next_row(accumulator),
                   (stride < MAX_PREFETCHED_COLUMNS ? stride : MAX_PREFETCHED_COLUMNS) *
                       sizeof(double));
}

/* Copies `count` doubles from `source` to `target`. Short rows avoid a call. */
[[gnu::always_inline]] static inline void copy_dense_entries(double *target, const double *source,
                                                             int count) {
    constexpr int MAX_INLINE_COUNT = 8;
    if (count > MAX_INLINE_COUNT || count < 2) {
        memcpy(target, source, (size_t)count * sizeof(double));
    } else if (count >= 4) {
        memcpy(target, source, 4 * sizeof(double));
        memcpy(target + count - 4, source + count - 4, 4 * sizeof(double));
    } else {
        memcpy(target, source, 2 * sizeof(double));
        target[count - 1] = source[count - 1];
    }
}

/*
 * Appends rows to the block of an accumulator. It has copies of the block's fields, which stay in
 * registers over a run of rows. No other function may use the accumulator until block_cursor_close.
 */
typedef struct BlockCursor {
    Accumulator *accumulator;
    RowBlock block;
    int *columns;
    int sparse_width;
    int indicator_count;
} BlockCursor;

/* Returns a cursor at the end of the block of `accumulator`. */
[[gnu::always_inline]] static inline BlockCursor block_cursor_open(Accumulator *accumulator) {
    const SparseBlock *sparse = &accumulator->sparse;
    return (BlockCursor){accumulator, accumulator->block, sparse->columns, sparse->width,
                         sparse->indicator_count};
}

/* Returns whether `row` has the indicators that the block of `cursor` expects, and nothing else. */
[[gnu::always_inline]] static inline bool block_cursor_accepts(const BlockCursor *cursor,
                                                               const Row *row) {
    return row->entry_count == cursor->block.column_count + cursor->sparse_width &&
           row->indicator_count == cursor->sparse_width &&
           cursor->indicator_count == cursor->sparse_width;
}

/* Appends the dense entries, the indicators and the weight of `row` at `cursor`. */
[[gnu::always_inline]] static inline void block_cursor_append(BlockCursor *cursor, const Row *row) {
    RowBlock *block = &cursor->block;
    assert(row->dense_count == block->column_count);
    size_t start = (size_t)block->row_count * block->stride;
    copy_dense_entries(block->value + start, row->values, block->column_count);
    assert((row->low != nullptr) == (block->low != nullptr));
    if (row->low != nullptr)
        copy_dense_entries(block->low + start, row->low, block->column_count);
    const int *columns = row->columns;
    ptrdiff_t first_index = (ptrdiff_t)block->row_count * cursor->sparse_width;
    for (ptrdiff_t k = 0; k < cursor->indicator_count; k++)
        cursor->columns[first_index + k] = columns[block->column_count + k];
    if (row->weight != 1) {
        cursor->accumulator->block.weighted = true;
        block->weight[block->row_count] = row->weight;
    }
    if (__builtin_expect(++block->row_count == BLOCK_ROWS, false)) {
        cursor->accumulator->block.row_count = BLOCK_ROWS;
        accumulator_flush(cursor->accumulator);
        block->row_count = 0;
    }
}

/* Ends the use of `cursor`. */
[[gnu::always_inline]] static inline void block_cursor_close(const BlockCursor *cursor) {
    cursor->accumulator->block.row_count = cursor->block.row_count;
    accumulator_prefetch_next_row(cursor->accumulator);
}

/* accumulator_add for any `accumulator` and `row`. */
void accumulator_add_general_row(Accumulator *accumulator, const Row *row);

/*
 * Adds `row`. All rows of `accumulator` must agree in `dense_count` and in having `low`, and a
 * column that is among the indicators of one row must be so in every row that has it.
 */
[[gnu::always_inline]] static inline void accumulator_add(Accumulator *accumulator,
                                                          const Row *row) {
    BlockCursor cursor = block_cursor_open(accumulator);
    if (accumulator_has_block(accumulator) && block_cursor_accepts(&cursor, row)) {
        block_cursor_append(&cursor, row);
        block_cursor_close(&cursor);
    } else {
        accumulator_add_general_row(accumulator, row);
    }
}
