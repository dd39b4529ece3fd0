/* The operands of the kernels that sum dense rows by level, and subtract fixed effects from them.
 */
#pragma once

#include "core/kernel/cell_block.h"

typedef struct LevelRows {
    int row_count;
    size_t quad_count; /* per row, and per level */
    Quad *values;
    const double *weights;
    const uint32_t *levels; /* of one effect */
    size_t level_stride;    /* between rows */
} LevelRows;
