/* Products with the dummy matrix of fixed effects. Only kernels.c includes this file. */
#pragma once

#include "core/base/prefetch.h"
#include "core/kernel/cell_block.h"
#include "core/kernel/simd.h"

/* The loop bounds that are compile-time constants in each specialization. */
typedef struct CellShape {
    int quad_count;
    int levels_per_cell;
    bool weighted;
} CellShape;

/* Sets `sum` to the sum of the rows of `input` that `levels` selects. */
KERNEL_INLINE void sum_cell_levels(CellShape shape, const Quad *input, const uint32_t *levels,
                                   Quad *sum) {
    for (int q = 0; q < shape.quad_count; q++)
        sum[q] = input[(size_t)levels[0] * shape.quad_count + q];
    for (int k = 1; k < shape.levels_per_cell; k++)
        for (int q = 0; q < shape.quad_count; q++)
            sum[q] += input[(size_t)levels[k] * shape.quad_count + q];
}

KERNEL_INLINE void apply_shaped_cells(const CellBlock *block, CellOperation operation,
                                      CellOperands *operands, CellShape shape) {
    const Quad *input = operands->input;
    Quad *output = operands->output;
    Quad *cell_values = operands->scratch;
    const double *weights = block->weights;
    const uint32_t *levels = block->levels;
    Quad energy[MAX_PANEL_QUADS] = {};
    for (int g = 0; g < block->group_count; g++) {
        CellGroup group = block->groups[g];
        Quad sum[MAX_PANEL_QUADS] = {};
        for (size_t i = 0; i < group.cell_count; i++) {
            Quad value[MAX_PANEL_QUADS];
            const uint32_t *cell_levels = levels + i * shape.levels_per_cell;
            sum_cell_levels(shape, input, cell_levels, value);
            for (int k = 0; k < shape.levels_per_cell; k++)
                prefetch_bytes(output + (size_t)cell_levels[k] * shape.quad_count, 1);
            for (int q = 0; q < shape.quad_count; q++) {
                cell_values[i * shape.quad_count + q] = value[q];
                sum[q] += (shape.weighted ? weights[i] : 1) * value[q];
            }
        }

        Quad *group_value = operands->group_values + group.level * operands->group_stride;
        Quad offset[MAX_PANEL_QUADS] = {};
        for (int q = 0; q < shape.quad_count; q++) {
            if (operation == CELLS_GATHER)
                group_value[q] -= sum[q];
            else if (operation == CELLS_SCATTER)
                offset[q] = group_value[q];
            else
                offset[q] = sum[q] / -group.weight;
        }

        for (size_t i = 0; i < group.cell_count && operation != CELLS_GATHER; i++) {
            Quad product[MAX_PANEL_QUADS];
            for (int q = 0; q < shape.quad_count; q++) {
                Quad value = cell_values[i * shape.quad_count + q] + offset[q];
                product[q] = (shape.weighted ? weights[i] : 1) * value;
                energy[q] += product[q] * value;
            }
            for (int k = 0; k < shape.levels_per_cell; k++) {
                Quad *target =
                    output + (size_t)levels[i * shape.levels_per_cell + k] * shape.quad_count;
                for (int q = 0; q < shape.quad_count; q++)
                    target[q] += product[q];
            }
        }
        levels += (size_t)group.cell_count * shape.levels_per_cell;
        if (shape.weighted)
            weights += group.cell_count;
    }
    for (int q = 0; q < shape.quad_count; q++)
        operands->energy[q] += energy[q];
}

KERNEL_INLINE void dispatch_levels_per_cell(const CellBlock *block, CellOperation operation,
                                            CellOperands *operands, int quad_count, bool weighted) {
    if (block->levels_per_cell == 1)
        apply_shaped_cells(block, operation, operands, (CellShape){quad_count, 1, weighted});
    else if (block->levels_per_cell == 2)
        apply_shaped_cells(block, operation, operands, (CellShape){quad_count, 2, weighted});
    else
        apply_shaped_cells(block, operation, operands,
                           (CellShape){quad_count, block->levels_per_cell, weighted});
}

static void apply_cells(const CellBlock *block, CellOperation operation, CellOperands *operands) {
    static_assert(MAX_PANEL_QUADS == 2);
    bool weighted = block->weights != nullptr;
    if (operands->quad_count == 1 && weighted)
        dispatch_levels_per_cell(block, operation, operands, 1, true);
    else if (operands->quad_count == 1)
        dispatch_levels_per_cell(block, operation, operands, 1, false);
    else if (weighted)
        dispatch_levels_per_cell(block, operation, operands, 2, true);
    else
        dispatch_levels_per_cell(block, operation, operands, 2, false);
}
