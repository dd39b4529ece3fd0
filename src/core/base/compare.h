/* The order of numbers, for sorting. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Returns -1, 0 or 1 if `a` is below, equal to or above `b`. Evaluates each of them twice. */
#define COMPARE_NUMBERS(a, b) (((a) > (b)) - ((a) < (b)))

constexpr uint64_t SIGN_BIT = UINT64_C(1) << 63;

/* Maps `number` to an integer with the same ordering, in which -0 precedes 0. */
static inline uint64_t encode_ordered_bits(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits ^ (-(bits >> 63) | SIGN_BIT);
}

/* Returns the number that encode_ordered_bits maps to `bits`. */
static inline double decode_ordered_bits(uint64_t bits) {
    double number;
    bits = (bits & SIGN_BIT) != 0 ? bits ^ SIGN_BIT : ~bits;
    memcpy(&number, &bits, sizeof number);
    return number;
}
