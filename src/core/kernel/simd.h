/* The vector type of the target instruction set, and double-double arithmetic on it. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "core/base/dd.h"

/*
 * Defining PORTABLE_LANES selects the portable code with that many lanes, so that the logic of a
 * wide variant can be tested on any CPU.
 */
#ifdef PORTABLE_LANES
constexpr int LANES = PORTABLE_LANES;
#elifdef __AVX512F__
#define SIMD_AVX512
constexpr int LANES = 8;
#elifdef __FMA__
#define SIMD_AVX2
constexpr int LANES = 4;
#else
constexpr int LANES = 2;
#endif

#if defined(SIMD_AVX512) || defined(SIMD_AVX2)
#include <immintrin.h>
#endif

typedef double Vector [[gnu::vector_size(LANES * sizeof(double)), gnu::aligned(8), gnu::may_alias]];
typedef int64_t VectorMask [[gnu::vector_size(LANES * sizeof(double))]];

/* Forced inlining makes a sanitized variant take 3 to 20 times as long to compile. */
#ifdef __SANITIZE_ADDRESS__
#define KERNEL_INLINE static inline
#else
#define KERNEL_INLINE [[gnu::always_inline]] static inline
#endif

/* Loads LANES doubles from `source`, which need not be aligned. */
KERNEL_INLINE Vector vector_load(const double *source) {
    return *(const Vector *)source;
}

/* Stores `value` to the LANES doubles at `target`, which need not be aligned. */
KERNEL_INLINE void vector_store(double *target, Vector value) {
    *(Vector *)target = value;
}

/* Loads min(lane_count, LANES) doubles from `source` and zeroes the other lanes; lane_count ≥ 1. */
KERNEL_INLINE Vector vector_load_partial(const double *source, int lane_count) {
    if (lane_count >= LANES)
        return vector_load(source);
#ifdef SIMD_AVX512
    return _mm512_maskz_loadu_pd((__mmask8)((1U << lane_count) - 1), source);
#elifdef SIMD_AVX2
    return _mm256_maskload_pd(source, (__m256i)((VectorMask){0, 1, 2, 3} < lane_count));
#else
    Vector result = {*source};
    for (int lane = 1; lane < LANES - 1 && lane < lane_count; lane++)
        result[lane] = source[lane];
    return result;
#endif
}

/* Stores the first min(lane_count, LANES) lanes of `value` to `target`; lane_count ≥ 1. */
KERNEL_INLINE void vector_store_partial(double *target, int lane_count, Vector value) {
    if (lane_count >= LANES) {
        vector_store(target, value);
        return;
    }
#ifdef SIMD_AVX512
    _mm512_mask_storeu_pd(target, (__mmask8)((1U << lane_count) - 1), value);
#elifdef SIMD_AVX2
    /* AVX2's masked store is microcoded on AMD's processors. */
    if (lane_count == 1)
        *target = value[0];
    else
        _mm_storeu_pd(target, _mm256_castpd256_pd128(value));
    if (lane_count == 3)
        target[2] = value[2];
#else
    *target = value[0];
    for (int lane = 1; lane < LANES - 1 && lane < lane_count; lane++)
        target[lane] = value[lane];
#endif
}

/*
 * Returns the vector whose lane k is lane indexes[k] of the concatenation of `left` and `right`. It
 * compiles to a shuffle if `indexes` is constant.
 */
KERNEL_INLINE Vector vector_permute(Vector left, Vector right, const int64_t *indexes) {
#ifdef SIMD_AVX512
    return _mm512_permutex2var_pd(left, _mm512_loadu_si512(indexes), right);
#else
    double result[LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        result[lane] =
            indexes[lane] < LANES ? left[indexes[lane] % LANES] : right[indexes[lane] % LANES];
    return vector_load(result);
#endif
}

/* Returns `value` in every lane. Subtracting zero, unlike adding it, preserves -0. */
KERNEL_INLINE Vector vector_broadcast(double value) {
    return value - (Vector){};
}

/* Returns a·b + c in each lane, with one rounding. */
KERNEL_INLINE Vector vector_fma(Vector a, Vector b, Vector c) {
#ifdef SIMD_AVX512
    return _mm512_fmadd_pd(a, b, c);
#elifdef SIMD_AVX2
    return _mm256_fmadd_pd(a, b, c);
#else
    Vector result = {};
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = fma(a[lane], b[lane], c[lane]);
    return result;
#endif
}

/* Returns the square root of each lane of `a`. */
KERNEL_INLINE Vector vector_sqrt(Vector a) {
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = sqrt(a[lane]);
    return a;
}

/* Returns `value` in the lanes where `mask` is all ones, and 0 where it is 0. */
KERNEL_INLINE Vector vector_apply_mask(VectorMask mask, Vector value) {
    return (Vector)(mask & (VectorMask)value);
}

/* Returns `value` with the lane of index `lane` taken from `source`. */
KERNEL_INLINE Vector vector_replace_lane(Vector value, int lane, Vector source) {
#ifdef SIMD_AVX512
    return _mm512_mask_mov_pd(value, (__mmask8)(1U << lane), source);
#elifdef SIMD_AVX2
    return _mm256_blendv_pd(value, source, (Vector)((VectorMask){0, 1, 2, 3} == lane));
#else
    double result[LANES];
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++)
        result[i] = i == lane ? source[i] : value[i];
    return vector_load(result);
#endif
}

/* A double-double in each lane. */
typedef struct DdVector {
    Vector hi;
    Vector lo;
} DdVector;

/* Returns `value` in every lane. */
KERNEL_INLINE DdVector dd_vector_broadcast(dd value) {
    return (DdVector){vector_broadcast(value.hi), vector_broadcast(value.lo)};
}

/* Returns a + b exactly, as the rounded sum and its rounding error. */
KERNEL_INLINE DdVector vector_two_sum(Vector a, Vector b) {
    Vector sum = a + b;
    Vector b_virtual = sum - a;
    return (DdVector){sum, (a - (sum - b_virtual)) + (b - b_virtual)};
}

/* Returns `a` with non-overlapping words. Exact if |a.hi| ≥ |a.lo|. */
KERNEL_INLINE DdVector dd_vector_normalize(DdVector a) {
    Vector sum = a.hi + a.lo;
    return (DdVector){sum, a.lo - (sum - a.hi)};
}

/* Returns a·b, not normalized. */
KERNEL_INLINE DdVector dd_vector_multiply(DdVector a, DdVector b) {
    Vector product = a.hi * b.hi;
    Vector error = vector_fma(a.hi, b.hi, -product);
    return (DdVector){product, vector_fma(a.lo, b.hi, vector_fma(a.hi, b.lo, error))};
}

/* Returns a + b, not normalized. */
KERNEL_INLINE DdVector dd_vector_add(DdVector a, DdVector b) {
    DdVector sum = vector_two_sum(a.hi, b.hi);
    return (DdVector){sum.hi, sum.lo + (a.lo + b.lo)};
}
