/*
 * Temporary files that a parallel worker writes and its leader reads, even after the worker has
 * exited. The leader deletes them when its transaction ends, whether or not it has read them.
 */
#pragma once

#include "pg/support/pg.h"

#include "storage/buffile.h"

typedef struct SharedFileName {
    FileSet directory;
    char name[32];
} SharedFileName;

/* Creates a file, and sets its `name`. It must be closed before it is opened. */
BufFile *shared_file_create(SharedFileName *name);
/* Opens the file with `name` for reading. It may be opened more than once. */
BufFile *shared_file_open(const SharedFileName *name);

/* Makes every parallel query of this process delete the files of its workers. */
void install_shared_file_hooks(void);
