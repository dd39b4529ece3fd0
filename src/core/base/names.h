/* Lookup of names in user input, with a fallback to normalized names. */
#pragma once

#include "core/base/dictionary.h"

/* The differences that a lookup ignores if no name matches exactly. */
typedef enum NameMatchMode { IGNORE_CASE, IGNORE_CASE_SPACES_AND_QUOTES } NameMatchMode;

typedef struct NameIndex NameIndex;

constexpr int AMBIGUOUS_NAME = -2;

/* Returns an empty index that normalizes names by `match_mode`. */
NameIndex *name_index_create(NameMatchMode match_mode);
/*
 * Maps `name` to `value`, which must be at least 0, in `index`. A name with two different values is
 * ambiguous. All names must be added before the first lookup.
 */
void name_index_add(NameIndex *index, const char *name, int value);
/*
 * Returns the value in `index` of the exact `name`, or else of the names that equal it after
 * normalization. Returns NOT_FOUND if there is no such value, and AMBIGUOUS_NAME for several.
 */
int name_index_find(NameIndex *index, const char *name);
/* As name_index_find, but the parts of `name` between `separator`s may be in any order. */
int name_index_find_permuted(NameIndex *index, const char *name, char separator);
/* Returns the name in `index` that `name` is probably a misspelling of, or null if none is close.
 */
const char *name_index_find_nearest(const NameIndex *index, const char *name);
/* Returns a hint for a `name` that is not in `index`: the nearest name, or the first few. */
const char *name_index_build_hint(const NameIndex *index, const char *name);
