/* TimescaleDB's ChunkAppend: an Append that excludes chunks by conditions like `time > now()`. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/* Returns whether `path` is a ChunkAppend. */
bool is_chunk_append(const Path *path);

/* Returns an unordered copy of the ChunkAppend `original` with `subpaths` that compute `target`. */
Path *copy_chunk_append(CustomPath *original, List *subpaths, PathTarget *target);
