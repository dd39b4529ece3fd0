/*
 * Orders the fused scan's output by the grouping keys, on disk past work_mem. An entry is the keys
 * and a payload, which is either a group or an input row whose group did not fit in memory.
 */
#pragma once

#include "pg/support/pg.h"

#include "utils/sortsupport.h"
#include "utils/tuplesort.h"

#include "scan/executor/tuple_reader.h"

typedef enum EntryKind : char {
    ENTRY_INPUT_ROW,      /* a tuple of the table's row type */
    ENTRY_FLUSHED_GROUP,  /* a tuple of the scan tuple's type, with the partial states */
    ENTRY_RESIDENT_GROUP, /* a pointer to a RowGroup */
} EntryKind;

typedef struct GroupSorter {
    int key_count;
    ExprState **keys;
    SortSupport comparators;
    Oid *operators;
    MemoryContext memory;
    Tuplesortstate *sort; /* null while there is no entry */
    TupleTableSlot *input;
    TupleTableSlot *current;
    TupleTableSlot *marked;
} GroupSorter;

/* `clauses` has the SortGroupClause of each expression in `keys`. */
GroupSorter sorter_create(CustomScanState *node, List *keys, List *clauses);
/* Discards all entries, and closes the temporary file. */
void sorter_reset(GroupSorter *sorter);

/* Adds an entry with the keys of the scan tuple of `context`. Copies the varlena `payload`. */
void sorter_add(GroupSorter *sorter, ExprContext *context, EntryKind kind, const void *payload);
/* Sorts the entries, and makes the first one current. */
void sorter_sort(GroupSorter *sorter);
/* Makes the next entry of `sorter` current. */
void sorter_advance(GroupSorter *sorter);

/* Returns whether `sorter` has a current entry. */
static inline bool sorter_has_entry(const GroupSorter *sorter) {
    return !TupIsNull(sorter->current);
}

/* Returns the kind of the current entry of `sorter`. */
EntryKind sorter_get_kind(const GroupSorter *sorter);
/* Returns an aligned copy of the current entry's payload, in the current memory context. */
void *sorter_copy_payload(const GroupSorter *sorter);

/* Saves the current entry's keys for sorter_matches_mark. */
void sorter_mark_keys(GroupSorter *sorter);
/* Returns whether there is a current entry, and its keys equal the saved ones. */
bool sorter_matches_mark(const GroupSorter *sorter);
