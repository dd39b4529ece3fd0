/* Derives a fuzz target's choices from the hash of its input. */
#pragma once

#include <stdint.h>

/* Returns an index below `count`, and removes the bits that it used from `*random_bits`. */
static inline int draw_index(uint32_t *random_bits, int count) {
    int index = (int)(*random_bits % (uint32_t)count);
    *random_bits /= (uint32_t)count;
    return index;
}
