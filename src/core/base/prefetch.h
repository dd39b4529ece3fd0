/* Software prefetching. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Prefetches `size` bytes from `start` for reading. The address need not be valid. */
[[gnu::always_inline]] static inline void prefetch_bytes(const void *start, size_t size) {
    constexpr size_t CACHE_LINE_SIZE = 64;
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const void *)((uintptr_t)start + offset));
}
