#include "scan/executor/sorter.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"

/* The columns of an entry, as offsets from its last key. */
enum { KIND_COLUMN, PAYLOAD_COLUMN, EXTRA_COLUMN_COUNT };

static TupleDesc create_entry_descriptor(List *keys) {
    int key_count = list_length(keys);
    TupleDesc descriptor = CreateTemplateTupleDesc(key_count + EXTRA_COLUMN_COUNT);
    for (int i = 0; i < descriptor->natts; i++) {
        Oid type = i < key_count                  ? exprType(list_nth(keys, i))
                   : i == key_count + KIND_COLUMN ? CHAROID
                                                  : BYTEAOID;
        TupleDescInitEntry(descriptor, (AttrNumber)(i + 1), nullptr, type, -1, 0);
    }
    finalize_tuple_descriptor(descriptor);
    return descriptor;
}

GroupSorter sorter_create(CustomScanState *node, List *keys, List *clauses) {
    EState *estate = node->ss.ps.state;
    TupleDesc descriptor = create_entry_descriptor(keys);
    int key_count = list_length(keys);
    GroupSorter sorter = {
        .key_count = key_count,
        .keys = NEW(ExprState *, key_count),
        .comparators = NEW(SortSupportData, key_count),
        .operators = NEW(Oid, key_count),
        .memory = CurrentMemoryContext,
        .input = ExecInitExtraTupleSlot(estate, descriptor, &TTSOpsVirtual),
        .current = ExecInitExtraTupleSlot(estate, descriptor, &TTSOpsMinimalTuple),
        .marked = ExecInitExtraTupleSlot(estate, descriptor, &TTSOpsMinimalTuple)};
    for (int i = 0; i < key_count; i++) {
        const SortGroupClause *clause = list_nth_node(SortGroupClause, clauses, i);
        sorter.keys[i] = ExecInitExpr(list_nth(keys, i), &node->ss.ps);
        sorter.operators[i] = clause->sortop;
        sorter.comparators[i] =
            (SortSupportData){.ssup_cxt = CurrentMemoryContext,
                              .ssup_collation = exprCollation(list_nth(keys, i)),
                              .ssup_nulls_first = clause->nulls_first};
        PrepareSortSupportFromOrderingOp(clause->sortop, &sorter.comparators[i]);
    }
    return sorter;
}

void sorter_reset(GroupSorter *sorter) {
    if (sorter->sort == nullptr)
        return;
    ExecClearTuple(sorter->current);
    tuplesort_end(sorter->sort);
    sorter->sort = nullptr;
}

static void begin_sort(GroupSorter *sorter) {
    AttrNumber *columns = NEW(AttrNumber, sorter->key_count);
    Oid *collations = NEW(Oid, sorter->key_count);
    bool *nulls_first = NEW(bool, sorter->key_count);
    for (int i = 0; i < sorter->key_count; i++) {
        columns[i] = (AttrNumber)(i + 1);
        collations[i] = sorter->comparators[i].ssup_collation;
        nulls_first[i] = sorter->comparators[i].ssup_nulls_first;
    }
    MemoryContext caller = MemoryContextSwitchTo(sorter->memory);
    sorter->sort = tuplesort_begin_heap(sorter->input->tts_tupleDescriptor, sorter->key_count,
                                        columns, sorter->operators, collations, nulls_first,
                                        work_mem, nullptr, TUPLESORT_NONE);
    MemoryContextSwitchTo(caller);
}

void sorter_add(GroupSorter *sorter, ExprContext *context, EntryKind kind, const void *payload) {
    if (unlikely(sorter->sort == nullptr))
        begin_sort(sorter);
    TupleTableSlot *slot = ExecClearTuple(sorter->input);
    int key_count = sorter->key_count;
    for (int i = 0; i < key_count; i++)
        slot->tts_values[i] = ExecEvalExpr(sorter->keys[i], context, &slot->tts_isnull[i]);
    slot->tts_values[key_count + KIND_COLUMN] = CharGetDatum(kind);
    slot->tts_values[key_count + PAYLOAD_COLUMN] = PointerGetDatum(payload);
    slot->tts_isnull[key_count + KIND_COLUMN] = false;
    slot->tts_isnull[key_count + PAYLOAD_COLUMN] = false;
    tuplesort_puttupleslot(sorter->sort, ExecStoreVirtualTuple(slot));
}

void sorter_sort(GroupSorter *sorter) {
    if (sorter->sort == nullptr)
        return;
    tuplesort_performsort(sorter->sort);
    sorter_advance(sorter);
}

void sorter_advance(GroupSorter *sorter) {
    if (tuplesort_gettupleslot(sorter->sort, true, false, sorter->current, nullptr))
        slot_getallattrs(sorter->current);
}

EntryKind sorter_get_kind(const GroupSorter *sorter) {
    return (EntryKind)DatumGetChar(sorter->current->tts_values[sorter->key_count + KIND_COLUMN]);
}

void *sorter_copy_payload(const GroupSorter *sorter) {
    return PG_DETOAST_DATUM_COPY(sorter->current->tts_values[sorter->key_count + PAYLOAD_COLUMN]);
}

void sorter_mark_keys(GroupSorter *sorter) {
    slot_getsomeattrs(ExecCopySlot(sorter->marked, sorter->current), sorter->key_count);
}

bool sorter_matches_mark(const GroupSorter *sorter) {
    if (!sorter_has_entry(sorter))
        return false;
    const TupleTableSlot *current = sorter->current;
    const TupleTableSlot *marked = sorter->marked;
    for (int i = sorter->key_count - 1; i >= 0; i--)
        if (ApplySortComparator(current->tts_values[i], current->tts_isnull[i],
                                marked->tts_values[i], marked->tts_isnull[i],
                                &sorter->comparators[i]) != 0)
            return false;
    return true;
}
