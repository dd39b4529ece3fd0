/* The row passes of a projection on fixed effects. Only kernels.c includes this file. */
#pragma once

#include "core/base/row.h"
#include "core/kernel/level_rows.h"
#include "core/kernel/simd.h"

/* Adds min(count, QUAD_COLUMNS) doubles of `source` to the first lanes of `target`; count ≥ 1. */
KERNEL_INLINE void add_partial_quad(Quad *target, const double *source, int count) {
    if (count >= QUAD_COLUMNS)
        *target += *(const Quad *)source;
    else
        *target += (Quad){source[0], count > 1 ? source[1] : 0, count > 2 ? source[2] : 0};
}

static void shift_rows(const Row *rows, const Quad *origins, const LevelRows *shifted) {
    size_t quad_count = shifted->quad_count;
    Quad *target = shifted->values;
    for (const Row *end = rows + shifted->row_count; rows < end; rows++, target += quad_count) {
        Row row = *rows;
        for (size_t q = 0; q < quad_count; q++) {
            int first = (int)q * QUAD_COLUMNS;
            Quad value = -origins[q];
            if (first < row.dense_count) {
                add_partial_quad(&value, row.values + first, row.dense_count - first);
                if (row.low != nullptr)
                    add_partial_quad(&value, row.low + first, row.dense_count - first);
            }
            target[q] = value;
        }
        for (int i = row.dense_count; i < row.entry_count; i++)
            ((double *)target)[row.columns[i]] += row.values[i];
    }
}

KERNEL_INLINE void add_quads_to_levels(LevelRows rows, size_t quad_count, Quad *sums) {
    for (size_t r = 0; r < (size_t)rows.row_count; r++) {
        Quad *sum = sums + rows.levels[r * rows.level_stride] * quad_count;
        double weight = rows.weights[r];
        for (size_t q = 0; q < quad_count; q++)
            sum[q] += weight * rows.values[r * quad_count + q];
    }
}

static void add_to_levels(const LevelRows *rows, Quad *sums, Quad *squares) {
    if (rows->quad_count == 2)
        add_quads_to_levels(*rows, 2, sums);
    else
        add_quads_to_levels(*rows, rows->quad_count, sums);
    for (size_t q = 0; q < rows->quad_count && squares != nullptr; q++) {
        Quad sum = {};
        for (size_t r = 0; r < (size_t)rows->row_count; r++) {
            Quad value = rows->values[r * rows->quad_count + q];
            sum += rows->weights[r] * value * value;
        }
        squares[q] += sum;
    }
}

KERNEL_INLINE void subtract_level_quads(LevelRows rows, size_t quad_count, const Quad *effects) {
    for (size_t r = 0; r < (size_t)rows.row_count; r++) {
        const Quad *effect = effects + rows.levels[r * rows.level_stride] * quad_count;
        for (size_t q = 0; q < quad_count; q++)
            rows.values[r * quad_count + q] -= effect[q];
    }
}

static void subtract_levels(const LevelRows *rows, const Quad *effects) {
    if (rows->quad_count == 2)
        subtract_level_quads(*rows, 2, effects);
    else
        subtract_level_quads(*rows, rows->quad_count, effects);
}
