/* Every variant of the elementwise kernels must give the same bits as the scalar code of dd.h. */
#include "core/kernel/elementwise.h"
#include "unit/unit.h"

static DdArray draw_elements(int count) {
    DdArray array = {NEW(double, count), NEW(double, count)};
    for (size_t i = 0; i < (size_t)count; i++)
        dd_array_set(array, i, two_product(draw_uniform(-1e3, 1e3), draw_uniform(0.5, 1)));
    return array;
}

static void check_operation(ElementwiseOperation *operation, dd (*reference)(dd, dd), int count) {
    DdArray left = draw_elements(count);
    DdArray right = draw_elements(count);
    dd *expected = NEW(dd, count);
    for (size_t i = 0; i < (size_t)count; i++)
        expected[i] = reference(dd_array_get(left, i), dd_array_get(right, i));
    operation(left, right, count);
    for (int i = 0; i < count; i++)
        CHECK(left.hi[i] == expected[i].hi && left.lo[i] == expected[i].lo,
              "element %d of %d: expected %a + %a, found %a + %a", i, count, expected[i].hi,
              expected[i].lo, left.hi[i], left.lo[i]);
}

UNIT_TEST(elementwise_kernels_equal_scalar_arithmetic) {
    for (KernelVariant variant = KERNEL_AVX512; variant <= KERNEL_PORTABLE; variant++) {
        const KernelTable *table = get_kernel_table(variant);
        for (int count = 1; table != nullptr && count <= 20; count++) {
            check_operation(table->elementwise->add, dd_add, count);
            check_operation(table->elementwise->subtract, dd_sub, count);
            check_operation(table->elementwise->multiply, dd_mul, count);
            check_operation(table->elementwise->divide, dd_div, count);
        }
    }
}
