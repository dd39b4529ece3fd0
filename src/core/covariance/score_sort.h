/* Sorts vectors by a key of three words, for groups too numerous to index an array. */
#pragma once

#include <stdint.h>

#include "core/base/record_sort.h"

constexpr int SCORE_KEY_WORDS = 3;

/* Keys are ordered by their first word, then their second, then their third. */
typedef struct ScoreKey {
    uint32_t words[SCORE_KEY_WORDS];
} ScoreKey;

/* Returns the key that sorts by `number` and then by `index`. */
ScoreKey create_number_sort_key(double number, uint32_t index);

typedef struct ScoreSort ScoreSort;

/* Returns an empty sort of vectors of `length` doubles. */
[[nodiscard]] ScoreSort *score_sort_create(int length);
/* Adds a copy of `vector` with `key` to `sort`. */
void score_sort_add(ScoreSort *sort, ScoreKey key, const double *vector);

/*
 * Moves `sort` to its next key, and stores that in `key`. Every vector of the previous key must
 * have been read. At the end, frees `sort` and returns false.
 */
bool score_sort_next_group(ScoreSort *sort, ScoreKey *key);
/* Copies the next vector of the current key of `sort` to `vector`, or returns false. */
bool score_sort_next_vector(ScoreSort *sort, double *vector);
/* Sets `sum` to the sum of the vectors of the current key of `sort`, and returns their count. */
int64_t score_sort_sum_group(ScoreSort *sort, double *sum);
