/* Double-double arithmetic on each element of arrays, for the expressions of formulas. */
#pragma once

#include "core/kernel/kernel.h"

/*
 * Replaces each of `count` elements of `left` with the result for it and the same element of
 * `right`. The arrays need no padding, and must be the same array or not overlap.
 */
typedef void ElementwiseOperation(DdArray left, DdArray right, int count);

/* The results have the same bits as those of dd.h. */
typedef struct ElementwiseKernels {
    ElementwiseOperation *add;
    ElementwiseOperation *subtract;
    ElementwiseOperation *multiply;
    ElementwiseOperation *divide;
} ElementwiseKernels;
