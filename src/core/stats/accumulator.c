#include "core/stats/accumulator.h"

#include <assert.h>
#include <string.h>

#include "core/base/host.h"

/* Moves `used` elements of `*array` to `*next`, which advances by `count` in whole vectors. */
static void move_array(double **array, size_t used, size_t count, double **next) {
    if (used > 0)
        memcpy(*next, *array, used * sizeof(double));
    *array = *next;
    *next += get_padded_width((int)count);
}

static void reserve_columns(Accumulator *accumulator, int capacity) {
    GramView *gram = &accumulator->gram;
    double **triangles[] = {&gram->hi, &gram->lo, &gram->compensation};
    double **vectors[] = {&gram->nonzero_count, &gram->merge_error_bound, &gram->absorbed,
                          &accumulator->peak};
    size_t count = COUNT_OF(triangles) * get_padded_width((int)get_triangle_size(capacity)) +
                   COUNT_OF(vectors) * get_padded_width(capacity);
    void *memory = host_alloc_in_context_of(accumulator, count * sizeof(double) + VECTOR_SIZE);
    double *next = align_to_vector(memory);
    for (size_t i = 0; i < COUNT_OF(triangles); i++)
        move_array(triangles[i], get_triangle_size(gram->column_count), get_triangle_size(capacity),
                   &next);
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        move_array(vectors[i], (size_t)gram->column_count, (size_t)capacity, &next);
    if (accumulator->memory != nullptr)
        host_free(accumulator->memory);
    accumulator->memory = memory;
    accumulator->capacity = capacity;
}

void accumulator_widen(Accumulator *accumulator, int column_count) {
    if (column_count > accumulator->capacity || accumulator->memory == nullptr)
        reserve_columns(accumulator, column_count + accumulator->gram.column_count / 4);
    accumulator->gram.column_count = column_count;
}

Accumulator *accumulator_create(const GramView *initial) {
    Accumulator *accumulator = NEW(Accumulator, 1);
    accumulator->gram.counts = &accumulator->counts;
    accumulator_widen(accumulator, initial->column_count);
    gram_copy(&accumulator->gram, initial);
    accumulator->sparse.has_integer_counts = initial->counts->rows == 0;
    return accumulator;
}

void accumulator_free(Accumulator *accumulator) {
    void *allocations[] = {accumulator->memory, accumulator->block_memory,
                           accumulator->sparse_memory, accumulator->sparse.columns, accumulator};
    for (size_t i = 0; i < COUNT_OF(allocations); i++)
        if (allocations[i] != nullptr)
            host_free(allocations[i]);
}

void accumulator_replace_gram(Accumulator *accumulator, const GramView *gram) {
    assert(accumulator->block.row_count == 0 &&
           gram->column_count == accumulator->gram.column_count);
    gram_copy(&accumulator->gram, gram);
    memset(accumulator->gram.compensation, 0,
           get_triangle_size(gram->column_count) * sizeof(double));
}

static void clear_weights(RowBlock *block) {
    for (int r = 0; r < BLOCK_ROWS; r++)
        block->weight[r] = 1;
    block->weighted = false;
}

static void allocate_block(Accumulator *accumulator, const Row *row) {
    /* A long stride is an odd number of cache lines, to spread a column over all cache sets. */
    size_t line_count = get_padded_width(row->dense_count) / MAX_LANES;
    size_t stride = (line_count < 8 ? line_count : line_count | 1) * MAX_LANES;
    size_t plane_size = BLOCK_ROWS * stride;
    size_t plane_count = row->low != nullptr ? 2 : 1;
    size_t count = plane_count * plane_size + 2 * stride + BLOCK_ROWS;
    accumulator->block_memory = NEW_IN_CONTEXT_OF(accumulator, double, count + MAX_LANES);
    double *memory = align_to_vector(accumulator->block_memory);
    accumulator->block = (RowBlock){.column_count = row->dense_count,
                                    .stride = stride,
                                    .value = memory,
                                    .low = row->low != nullptr ? memory + plane_size : nullptr,
                                    .norm = memory + plane_count * plane_size,
                                    .nonzero_count = memory + plane_count * plane_size + stride,
                                    .weight = memory + plane_count * plane_size + 2 * stride};
    for (size_t r = 0; r < BLOCK_ROWS; r++)
        memory[r * stride + CONSTANT_COLUMN] = 1;
    clear_weights(&accumulator->block);
}

static void renormalize_gram(Accumulator *accumulator) {
    kernels->renormalize_sums(&accumulator->gram);
    accumulator->updates_since_renormalization = 0;
}

/* The low words grow with each update. The interval grows with the width, to amortize the cost. */
static void count_update(Accumulator *accumulator) {
    constexpr int64_t INTERVAL = 1024;
    if (++accumulator->updates_since_renormalization >
        INTERVAL + (int64_t)get_triangle_size(accumulator->gram.column_count) / 8)
        renormalize_gram(accumulator);
}

/* Takes one logarithm of each run of `weights` whose product neither overflows nor underflows. */
static double sum_logarithms(const double *weights, int count) {
    double sum = 0;
    double product = 1;
    for (int r = 0; r < count; r++) {
        double next = product * weights[r];
        if (next > 0x1p-900 && next < 0x1p900) {
            product = next;
        } else {
            sum += log(product) + log(weights[r]);
            product = 1;
        }
    }
    return sum + log(product);
}

static int get_sparse_entry_count(const SparseBlock *sparse, int row_index) {
    return sparse->width > sparse->indicator_count ? sparse->entry_counts[row_index]
                                                   : sparse->indicator_count;
}

[[gnu::noinline]] static void add_block_row_by_row(Accumulator *accumulator) {
    const RowBlock *block = &accumulator->block;
    const SparseBlock *sparse = &accumulator->sparse;
    int dense_count = block->column_count;
    DdArray entries = dd_array_create((size_t)dense_count + (size_t)sparse->width);
    int *columns = NEW(int, dense_count + sparse->width);
    for (int r = 0; r < block->row_count; r++) {
        size_t start = (size_t)r * block->stride;
        memcpy(entries.hi, block->value + start, (size_t)dense_count * sizeof(double));
        if (block->low != nullptr)
            memcpy(entries.lo, block->low + start, (size_t)dense_count * sizeof(double));
        Row row = {.entry_count = dense_count,
                   .dense_count = dense_count,
                   .values = entries.hi,
                   .low = entries.lo,
                   .columns = columns,
                   .weight = block->weight[r]};
        for (int k = 0; k < get_sparse_entry_count(sparse, r); k++) {
            int index = r * sparse->width + k;
            columns[row.entry_count] = sparse->columns[index];
            dd_array_set(entries, (size_t)row.entry_count++,
                         k < sparse->indicator_count ? dd_from_double(1) : sparse->values[index]);
        }
        gram_update(&accumulator->gram, &row, UPDATE_ADD);
    }
    host_free(columns);
    host_free(entries.hi);
}

/* Gives every sparse column of `accumulator` its partial sums. */
static void reserve_partial_sums(Accumulator *accumulator) {
    SparseBlock *sparse = &accumulator->sparse;
    if (accumulator->block.column_count + sparse->capacity >= accumulator->gram.column_count)
        return;
    int capacity = accumulator->capacity - accumulator->block.column_count;
    size_t word_count = 2 * accumulator->block.stride;
    void *memory = host_alloc_in_context_of(
        accumulator,
        (size_t)capacity * (word_count * sizeof(double) + sizeof(PendingRows)) + VECTOR_SIZE);
    double *sums = align_to_vector(memory);
    PendingRows *pending = (PendingRows *)(sums + (size_t)capacity * word_count);
    if (accumulator->sparse_memory != nullptr) {
        memcpy(sums, sparse->sums, (size_t)sparse->capacity * word_count * sizeof(double));
        memcpy(pending, sparse->pending, (size_t)sparse->capacity * sizeof(PendingRows));
        host_free(accumulator->sparse_memory);
    }
    accumulator->sparse_memory = memory;
    sparse->capacity = capacity;
    sparse->sums = sums;
    sparse->pending = pending;
}

void accumulator_flush(Accumulator *accumulator) {
    RowBlock *block = &accumulator->block;
    RowCounts *counts = &accumulator->counts;
    host_check_interrupts();
    accumulator->sparse.has_integer_counts &= !block->weighted;
    if (kernels->add_block(&accumulator->gram, block)) {
        if (accumulator->sparse.width > 0) {
            reserve_partial_sums(accumulator);
            kernels->add_sparse_block(&accumulator->gram, block, &accumulator->sparse);
            accumulator->has_partial_sums = true;
        }
        counts->rows += block->row_count;
        if (block->weighted && !accumulator->omits_log_weights)
            counts->log_weights =
                dd_add(counts->log_weights,
                       dd_from_double(sum_logarithms(block->weight, block->row_count)));
    } else {
        add_block_row_by_row(accumulator);
    }
    block->row_count = 0;
    if (block->weighted)
        clear_weights(block);
    count_update(accumulator);
}

/* Empties the block of `accumulator`, and lays out its sparse entries so that `row` fits. */
static void reshape_sparse_block(Accumulator *accumulator, const Row *row) {
    if (accumulator->block.row_count > 0)
        accumulator_flush(accumulator);
    SparseBlock *sparse = &accumulator->sparse;
    kernels->flush_sparse_sums(&accumulator->gram, &accumulator->block, sparse);
    for (int i = 0; i < sparse->capacity; i++)
        sparse->pending[i].has_values = false;

    int width = row->entry_count - row->dense_count;
    size_t entry_count = (size_t)BLOCK_ROWS * (size_t)width;
    bool has_values = width > row->indicator_count;
    int *columns = host_alloc_in_context_of(
        accumulator, entry_count * sizeof(int) +
                         (has_values ? BLOCK_ROWS * sizeof(int) + entry_count * sizeof(dd) : 0));
    if (sparse->columns != nullptr)
        host_free(sparse->columns);
    sparse->width = width;
    sparse->indicator_count = row->indicator_count;
    sparse->columns = columns;
    sparse->entry_counts = has_values ? columns + entry_count : nullptr;
    sparse->values = has_values ? (dd *)(sparse->entry_counts + BLOCK_ROWS) : nullptr;
}

/* Writes the nonzero sparse entries of `row` after its indicators to the block's next row. */
static void buffer_sparse_values(Accumulator *accumulator, const Row *row) {
    const SparseBlock *sparse = &accumulator->sparse;
    int start = accumulator->block.row_count * sparse->width;
    int count = row->indicator_count;
    for (int i = row->dense_count + row->indicator_count; i < row->entry_count; i++) {
        sparse->columns[start + count] = row->columns[i];
        sparse->values[start + count] = row_get_entry(row, i);
        count += row->values[i] != 0;
    }
    sparse->entry_counts[accumulator->block.row_count] = count;
}

void accumulator_add_general_row(Accumulator *accumulator, const Row *row) {
    if (!accumulator_has_block(accumulator)) {
        if (is_small_group(&accumulator->counts) || accumulator->unbuffered) {
            accumulator->sparse.has_integer_counts &= row->weight == 1;
            if (accumulator->omits_log_weights)
                gram_update_sums(&accumulator->gram, row, UPDATE_ADD);
            else
                gram_update(&accumulator->gram, row, UPDATE_ADD);
            count_update(accumulator);
            return;
        }
        allocate_block(accumulator, row);
    }

    /* The kernel checks the range of the dense columns only. */
    if (!gram_screen_row(&accumulator->gram, row, UPDATE_ADD))
        return;
    const SparseBlock *sparse = &accumulator->sparse;
    if (row->indicator_count != sparse->indicator_count ||
        row->entry_count - row->dense_count > sparse->width)
        reshape_sparse_block(accumulator, row);
    if (sparse->width > sparse->indicator_count)
        buffer_sparse_values(accumulator, row);
    BlockCursor cursor = block_cursor_open(accumulator);
    block_cursor_append(&cursor, row);
    block_cursor_close(&cursor);
}

const GramView *accumulator_get_gram(Accumulator *accumulator) {
    if (accumulator->block.row_count > 0)
        accumulator_flush(accumulator);
    /* The caller may merge other rows into the matrix. */
    accumulator->sparse.has_integer_counts = false;
    if (accumulator->has_partial_sums) {
        kernels->flush_sparse_sums(&accumulator->gram, &accumulator->block, &accumulator->sparse);
        accumulator->has_partial_sums = false;
        accumulator->updates_since_renormalization++;
    }
    if (accumulator->updates_since_renormalization > 0)
        renormalize_gram(accumulator);
    return &accumulator->gram;
}

/*
 * Subtracting a row uses the same products as adding it, so only the third word's rounding error
 * remains: about 2^-159 of the peak, times the square of the updates since the last
 * renormalization. The window is as accurate as a new scan while that total is below 2^-102 of the
 * current sum.
 */
bool accumulator_slide(Accumulator *accumulator, const Row *row, UpdateSign sign) {
    constexpr double MAX_ERROR_RATIO = 0x1p57;
    const GramView *gram = &accumulator->gram;
    accumulator->sparse.has_integer_counts = false;
    gram_update(gram, row, sign);
    count_update(accumulator);
    double update_count = (double)accumulator->updates_since_renormalization + 1;
    accumulator->rounding_error_bound += update_count * update_count;

    bool is_accurate = true;
    for (int i = 0; i < row->entry_count; i++) {
        int column = row_get_column(row, i);
        size_t index = get_triangle_index(column, column);
        double square = gram->hi[index] + gram->lo[index];
        double *peak = &accumulator->peak[column];
        if (sign == UPDATE_ADD) {
            *peak = square > *peak ? square : *peak;
        } else if (gram->nonzero_count[column] > 0) {
            is_accurate &= *peak * (accumulator->rounding_error_bound / MAX_ERROR_RATIO) <= square;
        } else if (row->values[i] != 0) {
            gram_clear_column(gram, column);
            *peak = 0;
        }
    }
    return is_accurate;
}
