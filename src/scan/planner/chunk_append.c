#include "scan/planner/chunk_append.h"

#include <dlfcn.h>

#include "nodes/extensible.h"

typedef Path *(*CopyFunction)(CustomPath *original, List *subpaths, PathTarget *target);

/*
 * The path has private fields, so only TimescaleDB can copy it. PostgreSQL loads libraries with
 * RTLD_GLOBAL. Versions before 2.12 do not export the function, and before 2.14 it ignores
 * `target`.
 */
static CopyFunction find_copy_function(void) {
    return (CopyFunction)dlsym(RTLD_DEFAULT, "ts_chunk_append_path_copy");
}

bool is_chunk_append(const Path *path) {
    return IsA(path, CustomPath) &&
           strcmp(((const CustomPath *)path)->methods->CustomName, "ChunkAppend") == 0 &&
           find_copy_function() != nullptr;
}

Path *copy_chunk_append(CustomPath *original, List *subpaths, PathTarget *target) {
    Path *path = find_copy_function()(original, subpaths, target);
    path->pathtarget = target;
    path->pathkeys = NIL;
    path->startup_cost = subpaths != NIL ? ((Path *)linitial(subpaths))->startup_cost : 0;
    return path;
}
