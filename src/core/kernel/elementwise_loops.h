/* The implementation of elementwise.h. The compiler vectorizes these loops. */
#pragma once

#include "core/kernel/elementwise.h"

#define DEFINE_ELEMENTWISE_OPERATION(name, operation)                                              \
    static void name(DdArray left, DdArray right, int count) {                                     \
        _Pragma("GCC ivdep") for (size_t i = 0; i < (size_t)count; i++)                            \
            dd_array_set(left, i, operation(dd_array_get(left, i), dd_array_get(right, i)));       \
    }
DEFINE_ELEMENTWISE_OPERATION(add_elements, dd_add)
DEFINE_ELEMENTWISE_OPERATION(subtract_elements, dd_sub)
DEFINE_ELEMENTWISE_OPERATION(multiply_elements, dd_mul)
DEFINE_ELEMENTWISE_OPERATION(divide_elements, dd_div)

static const ElementwiseKernels ELEMENTWISE_KERNELS = {
    .add = add_elements,
    .subtract = subtract_elements,
    .multiply = multiply_elements,
    .divide = divide_elements,
};
