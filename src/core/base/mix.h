/* A hash of 64-bit integers that is the same on every platform, so that results can be stored. */
#pragma once

#include <stdint.h>

/* Returns output number `index` of SplitMix64 (Steele, Lea and Flood, 2014). */
static inline uint64_t mix_bits(uint64_t index) {
    uint64_t bits = index * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Returns a pseudorandom number in [0, 1) that depends only on `index`. */
static inline double hash_to_uniform(uint64_t index) {
    return (double)(int64_t)(mix_bits(index) >> 11) * 0x1p-53;
}
