/*
 * Double-double arithmetic: a value is hi + lo, with about 106 bits. The algorithms are those
 * analyzed by Joldes, Muller and Popescu (2017). They need -ffp-contract=off.
 */
#pragma once

#include <math.h>

typedef struct dd {
    double hi;
    double lo;
} dd;

/* Returns value². */
static inline double squared(double value) {
    return value * value;
}

/* Returns `value` with a low word of 0. */
static inline dd dd_from_double(double value) {
    return (dd){value, 0};
}

/* Returns the nearest double to `value`, which need not be normalized. */
static inline double dd_round(dd value) {
    return value.hi + value.lo;
}

/* Returns a + b exactly. */
static inline dd two_sum(double a, double b) {
    double sum = a + b;
    double rounded_b = sum - a;
    return (dd){sum, (a - (sum - rounded_b)) + (b - rounded_b)};
}

/* Returns a + b, exactly if |a| ≥ |b|. */
static inline dd fast_two_sum(double a, double b) {
    double sum = a + b;
    return (dd){sum, b - (sum - a)};
}

/* Returns a·b, exactly unless it overflows or underflows. */
static inline dd two_product(double a, double b) {
    double product = a * b;
    return (dd){product, fma(a, b, -product)};
}

/* Returns -a. */
static inline dd dd_neg(dd a) {
    return (dd){-a.hi, -a.lo};
}

/* Returns a·factor. `factor` must be a power of two or its negative. */
static inline dd dd_scale(dd a, double factor) {
    return (dd){a.hi * factor, a.lo * factor};
}

/* Returns a + b, with a small relative error even if they cancel. */
static inline dd dd_add(dd a, dd b) {
    dd high = two_sum(a.hi, b.hi);
    dd low = two_sum(a.lo, b.lo);
    dd sum = fast_two_sum(high.hi, high.lo + low.hi);
    return fast_two_sum(sum.hi, sum.lo + low.lo);
}

/* Returns total + term, not normalized: the low word accumulates the rounding errors. */
[[gnu::always_inline]] static inline dd dd_accumulate(dd total, dd term) {
    dd sum = two_sum(total.hi, term.hi);
    return (dd){sum.hi, total.lo + (sum.lo + term.lo)};
}

/* Returns a - b, with a small relative error even if they cancel. */
static inline dd dd_sub(dd a, dd b) {
    return dd_add(a, dd_neg(b));
}

/* Returns a·b, for a double `b`. */
static inline dd dd_mul_double(dd a, double b) {
    dd product = two_product(a.hi, b);
    return fast_two_sum(product.hi, fma(a.lo, b, product.lo));
}

/* Returns a·b. */
static inline dd dd_mul(dd a, dd b) {
    dd product = two_product(a.hi, b.hi);
    return fast_two_sum(product.hi, product.lo + fma(a.lo, b.hi, a.hi * b.lo));
}

/* Returns a / b. */
static inline dd dd_div(dd a, dd b) {
    double quotient = a.hi / b.hi;
    dd product = dd_mul_double(b, quotient);
    return fast_two_sum(quotient, ((a.hi - product.hi) + (a.lo - product.lo)) / b.hi);
}

/* Returns the square root of `a`, or NaN if `a` is negative. */
static inline dd dd_sqrt(dd a) {
    double root = sqrt(a.hi);
    if (root == 0)
        return dd_from_double(0);
    return fast_two_sum(root, (fma(-root, root, a.hi) + a.lo) / (2 * root));
}
