/*
 * The operands of the fixed-effects kernel. A cell is a combination of levels, with the total
 * weight of its rows. A group is the cells that have one level of the absorbed effect.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Four columns of one level. The width is the same in every kernel variant, because a wider vector
 * would only enlarge tables that are accessed at random.
 */
constexpr int QUAD_COLUMNS = 4;
typedef double Quad
    [[gnu::vector_size(QUAD_COLUMNS * sizeof(double)), gnu::aligned(8), gnu::may_alias]];

/* A panel is the columns that are solved together. One level's panel fills at most a cache line. */
constexpr int MAX_PANEL_QUADS = 2;
constexpr int MAX_BLOCK_CELLS = 1024;

typedef struct CellGroup {
    uint32_t level;      /* of the absorbed effect */
    uint32_t cell_count; /* in this block */
    double weight;       /* of those cells */
} CellGroup;

/* At most MAX_BLOCK_CELLS cells, group after group. */
typedef struct CellBlock {
    int group_count;
    int levels_per_cell;
    const CellGroup *groups;
    const double *weights;  /* nullptr if every weight is 1 */
    const uint32_t *levels; /* of the other effects, as indexes into their concatenated levels */
} CellBlock;

/* For a cell of weight w in group g, u is the sum of `input` over its levels. */
typedef enum CellOperation {
    CELLS_GATHER,  /* subtracts w·u from group_values[g] */
    CELLS_SCATTER, /* adds w·t to `output` at each level, where t = u + group_values[g] */
    CELLS_DEMEAN,  /* the same, where t = u minus the group's weighted mean of u */
} CellOperation;

typedef struct CellOperands {
    int quad_count; /* per level of `input` and `output` */
    const Quad *input;
    Quad *output;
    Quad *group_values;
    size_t group_stride;          /* in quads */
    Quad *scratch;                /* MAX_BLOCK_CELLS · quad_count */
    Quad energy[MAX_PANEL_QUADS]; /* w·t² of each cell is added to it */
} CellOperands;
