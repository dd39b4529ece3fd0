/*
 * A SharedFileSet would need the dynamic shared memory of the query, in which an aggregate's
 * support functions cannot register a cleanup for the leader. So all processes of a query use a
 * FileSet that is named after the leader, and the leader records it before any worker starts.
 */
#include "pg/support/shared_files.h"

#include <fcntl.h>

#include "access/parallel.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "storage/proc.h"
#include "utils/memutils.h"

static ExecutorStart_hook_type previous_start_hook;
/* The FileSets that this transaction may have files in. They differ in their tablespaces. */
static List *used_directories;

static FileSet get_directory(void) {
    FileSet directory = {};
    FileSetInit(&directory);
    directory.creator_pid = IsParallelWorker() ? MyProc->lockGroupLeader->pid : MyProcPid;
    directory.number = UINT32_MAX; /* FileSetInit counts modulo INT_MAX */
    return directory;
}

static void record_directory(FileSet directory) {
    const ListCell *cell;
    foreach (cell, used_directories)
        if (memcmp(lfirst(cell), &directory, sizeof directory) == 0)
            return;
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    used_directories =
        lappend(used_directories, memcpy(palloc(sizeof directory), &directory, sizeof directory));
    MemoryContextSwitchTo(caller);
}

/* The workers have exited before any of these events. */
static void delete_directories(XactEvent event, void *) {
    if (event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT && event != XACT_EVENT_PREPARE)
        return;
    const List *directories = used_directories;
    used_directories = NIL;
    const ListCell *cell;
    foreach (cell, directories)
        FileSetDeleteAll(lfirst(cell));
}

static void start_executor(QueryDesc *query, int flags) {
    if (query->plannedstmt->parallelModeNeeded && !IsParallelWorker())
        record_directory(get_directory());
    if (previous_start_hook != nullptr)
        previous_start_hook(query, flags);
    else
        standard_ExecutorStart(query, flags);
}

void install_shared_file_hooks(void) {
    previous_start_hook = ExecutorStart_hook;
    ExecutorStart_hook = start_executor;
    RegisterXactCallback(delete_directories, nullptr);
}

BufFile *shared_file_create(SharedFileName *name) {
    static uint64 file_count = 0;
    *name = (SharedFileName){.directory = get_directory()};
    snprintf(name->name, sizeof name->name, "%d." UINT64_FORMAT, MyProcPid, file_count++);
    if (!IsParallelWorker())
        record_directory(name->directory);
    return BufFileCreateFileSet(&name->directory, name->name);
}

BufFile *shared_file_open(const SharedFileName *name) {
    return BufFileOpenFileSet((FileSet *)&name->directory, name->name, O_RDONLY, false);
}
