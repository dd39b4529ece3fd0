/*
 * The LDL factorization of a run of mutually orthogonal predictors, such as the levels of one
 * category, in quadratic instead of cubic time.
 *
 * A row of the factorization is the regression of its column on the earlier predictors, which does
 * not depend on the order that they are eliminated in. A column of the block changes no other
 * column of the block, so those are eliminated first, from a small matrix of the remaining columns.
 * Each regression is then a Cholesky factorization in another pivot order, and as stable.
 */
#pragma once

#include "core/kernel/kernel.h"

typedef struct DiagonalBlock {
    DdArray triangle; /* as LdlFactorization.triangle */
    int start;        /* the first row */
    int end;          /* the row after the last; equal to `start` if there is no block */
    /* By row, set by the caller: a dependent row before the block, or a later one to leave as is.
     */
    bool *is_excluded;
    int outer_count;     /* the number of rows outside the block, which keep their order */
    DdArray products;    /* the original ones of each row of the block */
    DdArray reduced;     /* the padded triangle of the outer rows, after the eliminations so far */
    DdArray multipliers; /* by outer row, its negated coefficients on the eliminated rows */
    DdArray scratch;
} DiagonalBlock;

/*
 * Returns the longest block among the rows from `min_start` to `max_end` - 1 of `triangle`, which
 * has `row_count` rows and is not factorized yet. The block is empty unless it saves time.
 */
DiagonalBlock diagonal_block_create(DdArray triangle, int row_count, int min_start, int max_end);

/* Sets row `j` of `block` to its regression on the leading and the eliminated rows. */
void diagonal_block_regress(const DiagonalBlock *block, int j);

/* Makes the independent row `j` of `block` a regressor of the later rows. */
void diagonal_block_eliminate(const DiagonalBlock *block, int j);

/* Sets the rows after `block` as if all pivots so far had been eliminated, and frees `block`. */
void diagonal_block_finish(const DiagonalBlock *block);
