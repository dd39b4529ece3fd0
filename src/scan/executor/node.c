/*
 * The executor node. It scans the whole table, then emits partial states in the order of the keys.
 *
 * It processes a page in steps, each a loop over the page's rows: deforming, WHERE, the keys, the
 * group lookup, and then each aggregate.
 *
 * Groups are accumulated in a hash table. When that outgrows hash_mem, either its groups are
 * flushed to the sorter, or the rows of new groups are spilled there, to be accumulated one group
 * at a time when they are read back. So a group can be emitted more than once, but always
 * consecutively.
 */
#include "pg/support/pg.h"

#include "access/tableam.h"
#include "commands/explain.h"
#include "utils/ruleutils.h"

#include "pg/compat/heap_pages.h"
#include "scan/executor/checks.h"
#include "scan/executor/groups.h"
#include "scan/executor/sorter.h"
#include "scan/plan.h"

typedef struct AggregateOutput {
    int position; /* in the scan tuple */
    int input_index;
} AggregateOutput;

typedef struct FusedScan {
    CustomScanState node;
    TupleReader reader;
    RowFilter *where; /* null without conditions */
    int input_count;
    AggregateInput *inputs;
    int output_count;
    AggregateOutput *outputs;
    Groups groups;
    bool emits_references; /* so a group must outlive the emission of the next one */

    PageReader pages;
    bool is_scanned;

    GroupSorter sorter;
    MemoryContext spilled_row_memory;     /* each aggregate resets the per-tuple memory */
    ExprContext *spilled_group_owners[2]; /* of the latest spilled group, and of the previous one */
    RowGroup *spilled_group; /* accumulated from the sorter's rows, and not yet emitted */
    int64 batch_count;
} FusedScan;

static const CustomScan *get_plan(const FusedScan *scan) {
    return (const CustomScan *)scan->node.ss.ps.plan;
}

static const Aggref *get_aggregate(const FusedScan *scan, int output_index) {
    const TargetEntry *entry =
        list_nth(get_plan(scan)->custom_scan_tlist, scan->outputs[output_index].position);
    return castNode(Aggref, entry->expr);
}

/* Returns the first output from `start` with the state of `aggregate`, or the output count. */
static int find_output_with_state(const FusedScan *scan, const Aggref *aggregate, int start) {
    while (start < scan->output_count &&
           get_aggregate(scan, start)->aggtransno != aggregate->aggtransno)
        start++;
    return start;
}

/*
 * Aggregates with one transition state, such as linreg and linreg_coef, share an input. Returns the
 * size in bytes of a group's states.
 */
static size_t create_inputs(FusedScan *scan) {
    size_t states_size = 0;
    const CustomScan *plan = get_plan(scan);
    scan->output_count = list_length(plan->custom_exprs) - 1;
    scan->outputs = NEW(AggregateOutput, scan->output_count);
    scan->inputs = NEW(AggregateInput, scan->output_count);
    for (int i = 0; i < scan->output_count; i++)
        scan->outputs[i].position = list_length(plan->custom_scan_tlist) - scan->output_count + i;
    for (int i = 0; i < scan->output_count; i++) {
        const Aggref *aggregate = get_aggregate(scan, i);
        int first = find_output_with_state(scan, aggregate, 0);
        if (first < i) {
            scan->outputs[i].input_index = scan->outputs[first].input_index;
            continue;
        }
        bool is_shared = find_output_with_state(scan, aggregate, i + 1) < scan->output_count;
        scan->outputs[i].input_index = scan->input_count;
        scan->inputs[scan->input_count++] = aggregate_input_create(
            &scan->reader, aggregate, list_nth(plan->custom_exprs, i + 1), is_shared, &states_size);
    }
    return states_size;
}

static void begin_scan(CustomScanState *node, EState *estate, int) {
    FusedScan *scan = (FusedScan *)node;
    const CustomScan *plan = get_plan(scan);
    check_scan_columns(node);
    scan->reader = reader_create(node);
    if (plan->scan.plan.qual != NIL)
        scan->where = row_filter_create(&scan->reader, plan->scan.plan.qual, node->ss.ps.qual);
    size_t states_size = create_inputs(scan);
    scan->groups =
        groups_create(&scan->reader, linitial(plan->custom_exprs), plan->scan.plan.targetlist,
                      scan->inputs, scan->input_count, states_size);
    scan->sorter = sorter_create(node, linitial(plan->custom_exprs),
                                 list_nth(plan->custom_private, PRIVATE_GROUP_CLAUSES));
    if (boolVal(list_nth(plan->custom_private, PRIVATE_IS_FINALIZED_DIRECTLY)))
        for (int i = 0; i < scan->input_count; i++)
            scan->emits_references |= aggregate_input_has_references(&scan->inputs[i]);
    scan->spilled_row_memory =
        AllocSetContextCreate(CurrentMemoryContext, "linreg spilled row", ALLOCSET_DEFAULT_SIZES);
    for (size_t i = 0; i < lengthof(scan->spilled_group_owners); i++)
        scan->spilled_group_owners[i] = CreateWorkExprContext(estate);
}

/* Returns the scan tuple, with every column set to NULL. */
static TupleTableSlot *clear_scan_slot(FusedScan *scan) {
    ExprContext *context = scan->reader.context;
    ResetExprContext(context);
    context->ecxt_scantuple = ExecStoreAllNullTuple(scan->node.ss.ss_ScanTupleSlot);
    return context->ecxt_scantuple;
}

static void set_column(TupleTableSlot *slot, int position, NullableDatum datum) {
    slot->tts_values[position] = datum.value;
    slot->tts_isnull[position] = datum.isnull;
}

static TupleTableSlot *store_group_columns(FusedScan *scan, const RowGroup *group) {
    TupleTableSlot *slot = clear_scan_slot(scan);
    for (int i = 0; i < scan->groups.columns.count; i++)
        set_column(slot, scan->groups.columns.items[i].position, group->columns[i]);
    return slot;
}

static TupleTableSlot *store_group(FusedScan *scan, RowGroup *group, bool allows_references) {
    TupleTableSlot *slot = store_group_columns(scan, group);
    for (const AggregateOutput *output = scan->outputs; output < scan->outputs + scan->output_count;
         output++)
        set_column(slot, output->position,
                   aggregate_input_get_partial_state(&scan->inputs[output->input_index],
                                                     group->states, allows_references));
    return slot;
}

static void flush_groups(FusedScan *scan) {
    for (RowGroup *group = scan->groups.first; group != nullptr; group = group->next) {
        CHECK_FOR_INTERRUPTS();
        const TupleTableSlot *slot = store_group(scan, group, false);
        HeapTuple tuple =
            heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
        sorter_add(&scan->sorter, scan->reader.context, ENTRY_FLUSHED_GROUP, tuple->t_data);
    }
    clear_scan_slot(scan);
    groups_clear(&scan->groups);
    scan->batch_count++;
}

static pg_noinline void handle_overflow(FusedScan *scan, HeapTupleHeader last_row) {
    constexpr Size SORT_ENTRY_OVERHEAD = 96;
    Size row_size = VARSIZE(reader_copy_needed_columns(&scan->reader, last_row));
    if (groups_handle_overflow(&scan->groups, row_size + SORT_ENTRY_OVERHEAD))
        flush_groups(scan);
}

/* Spills the `rows` whose `states` are null. Returns the others, whose indexes go to `buffer`. */
static pg_noinline RowSelection spill_rows(FusedScan *scan, RowSelection rows, char *const *states,
                                           RowIndex *buffer) {
    TupleReader *reader = &scan->reader;
    for (int i = 0; i < scan->input_count; i++)
        if (aggregate_input_has_unknown_columns(&scan->inputs[i]))
            reader_require_all_columns(reader);
    int resident_count = 0;
    for (int i = 0; i < rows.count; i++) {
        RowIndex row = rows.indexes[i];
        if (states[row] != nullptr) {
            buffer[resident_count++] = row;
            continue;
        }
        reader_fill_slot(reader, scan->groups.columns, reader->batch->tuples[row]);
        sorter_add(&scan->sorter, reader->context, ENTRY_INPUT_ROW,
                   reader_copy_needed_columns(reader, reader->batch->headers[row]));
        reader_reset_memory(reader);
    }
    InstrCountFiltered2(scan, rows.count - resident_count);
    return (RowSelection){resident_count, buffer};
}

static void accumulate_rows(FusedScan *scan, RowSelection rows, char *const *states,
                            int64 group_count) {
    for (int i = 0; i < scan->input_count; i++) {
        scan->inputs[i].state_count = group_count;
        aggregate_input_add_rows(&scan->inputs[i], &scan->reader, rows, states);
    }
}

/* The keys of `rows` must have been read. */
static void group_rows(FusedScan *scan, RowSelection rows) {
    Groups *groups = &scan->groups;
    char *states[MaxHeapTuplesPerPage];
    RowIndex resident_indexes[MaxHeapTuplesPerPage];
    while (rows.count > 0) {
        RowSelection found =
            selection_take_rows(&rows, groups_find(groups, &scan->reader, rows, states));
        HeapTupleHeader last_row = scan->reader.batch->headers[found.indexes[found.count - 1]];
        if (unlikely(groups->closed))
            found = spill_rows(scan, found, states, resident_indexes);
        accumulate_rows(scan, found, states, groups->count);
        groups->row_count += found.count;
        if (unlikely(groups_exceed_memory(groups)))
            handle_overflow(scan, last_row);
    }
}

static void scan_page(FusedScan *scan) {
    TupleReader *reader = &scan->reader;
    RowSelection rows = reader_deform_batch(reader);
    InstrCountTuples2(scan, rows.count);
    reader_begin_prefetch(reader, scan->pages.next_page);
    if (scan->where != nullptr) {
        rows = row_filter_select(scan->where, reader, rows);
        InstrCountFiltered1(scan, reader->batch->count - rows.count);
    }
    while (rows.count > 0)
        group_rows(scan,
                   selection_take_rows(&rows, group_keys_read(&scan->groups.keys, reader, rows)));
}

static void scan_table(FusedScan *scan) {
    if (scan->pages.scan == nullptr)
        scan->pages.scan =
            begin_table_scan(scan->node.ss.ss_currentRelation, scan->node.ss.ps.state->es_snapshot);
    clear_scan_slot(scan);
    while (read_page(&scan->pages, scan->reader.batch)) {
        MemoryContext caller = MemoryContextSwitchTo(scan->reader.context->ecxt_per_tuple_memory);
        scan_page(scan);
        MemoryContextSwitchTo(caller);
    }
    scan->batch_count++;
}

/* The payload of an ENTRY_RESIDENT_GROUP. */
typedef struct GroupReference {
    int32 varlena_header;
    int32 padding;
    RowGroup *group;
} GroupReference;

static void sort_groups(FusedScan *scan) {
    for (RowGroup *group = scan->groups.first; group != nullptr; group = group->next) {
        CHECK_FOR_INTERRUPTS();
        GroupReference reference = {.group = group};
        SET_VARSIZE(&reference, sizeof reference);
        store_group_columns(scan, group);
        sorter_add(&scan->sorter, scan->reader.context, ENTRY_RESIDENT_GROUP, &reference);
    }
    sorter_sort(&scan->sorter);
}

static void accumulate_spilled_row(FusedScan *scan) {
    TupleReader *reader = &scan->reader;
    MemoryContext caller = MemoryContextSwitchTo(scan->spilled_row_memory);
    MemoryContextReset(scan->spilled_row_memory);
    reader->batch->headers[0] = sorter_copy_payload(&scan->sorter);
    reader->batch->count = 1;
    MemoryContextSwitchTo(caller);
    RowSelection rows = reader_deform_batch(reader);
    if (scan->spilled_group == nullptr) {
        ExprContext *owner = scan->spilled_group_owners[1];
        scan->spilled_group_owners[1] = scan->spilled_group_owners[0];
        scan->spilled_group_owners[0] = owner;
        ReScanExprContext(owner);
        scan->spilled_group =
            groups_create_detached(&scan->groups, reader, reader->batch->tuples[0], owner);
        sorter_mark_keys(&scan->sorter);
    }
    accumulate_rows(scan, rows, (char *[]){scan->spilled_group->states}, 1);
}

static TupleTableSlot *store_flushed_group(FusedScan *scan) {
    TupleTableSlot *slot = clear_scan_slot(scan);
    HeapTupleHeader header = sorter_copy_payload(&scan->sorter);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    heap_deform_tuple(&tuple, slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    return slot;
}

/*
 * The combine function merges a group's later entries into a state that it got by reference. That
 * would grow the table without a limit, so a table that overflowed is serialized.
 */
static TupleTableSlot *store_resident_group(FusedScan *scan) {
    bool has_overflowed = scan->batch_count > 1 || scan->groups.closed;
    const GroupReference *reference = sorter_copy_payload(&scan->sorter);
    return store_group(scan, reference->group, scan->emits_references && !has_overflowed);
}

/* Stores the next group in key order in the scan tuple. Returns null after the last one. */
static TupleTableSlot *store_next_sorted_group(FusedScan *scan) {
    GroupSorter *sorter = &scan->sorter;
    TupleTableSlot *slot = nullptr;
    while (slot == nullptr) {
        CHECK_FOR_INTERRUPTS();
        if (scan->spilled_group != nullptr && !sorter_matches_mark(sorter)) {
            slot = store_group(scan, scan->spilled_group, scan->emits_references);
            scan->spilled_group = nullptr;
            return slot;
        }
        if (!sorter_has_entry(sorter))
            return nullptr;
        switch (sorter_get_kind(sorter)) {
        case ENTRY_INPUT_ROW:
            accumulate_spilled_row(scan);
            break;
        case ENTRY_FLUSHED_GROUP:
            slot = store_flushed_group(scan);
            break;
        case ENTRY_RESIDENT_GROUP:
            slot = store_resident_group(scan);
            break;
        }
        sorter_advance(sorter);
    }
    return slot;
}

/* Also called after the last group, so that only one child of an Append holds memory. */
static void release_groups(FusedScan *scan) {
    sorter_reset(&scan->sorter);
    groups_reset(&scan->groups);
    for (size_t i = 0; i < lengthof(scan->spilled_group_owners); i++)
        ReScanExprContext(scan->spilled_group_owners[i]);
    scan->spilled_group = nullptr;
}

static TupleTableSlot *execute_scan(CustomScanState *node) {
    FusedScan *scan = (FusedScan *)node;
    bool is_first_call = !scan->is_scanned;
    if (is_first_call)
        scan_table(scan);
    scan->is_scanned = true;

    MemoryContext caller = MemoryContextSwitchTo(scan->reader.context->ecxt_per_tuple_memory);
    TupleTableSlot *slot = nullptr;
    if (scan->groups.keys.count > 0) {
        if (is_first_call)
            sort_groups(scan);
        slot = store_next_sorted_group(scan);
    } else if (is_first_call && scan->groups.first != nullptr) {
        slot = store_group(scan, scan->groups.first, scan->emits_references);
    }
    MemoryContextSwitchTo(caller);

    if (slot == nullptr) {
        if (!scan->emits_references)
            release_groups(scan);
        return nullptr;
    }
    return node->ss.ps.ps_ProjInfo != nullptr ? ExecProject(node->ss.ps.ps_ProjInfo) : slot;
}

static void rescan_node(CustomScanState *node) {
    FusedScan *scan = (FusedScan *)node;
    if (scan->pages.scan != nullptr)
        table_rescan(scan->pages.scan, nullptr);
    for (int i = 0; i < scan->input_count; i++)
        aggregate_input_rescan(&scan->inputs[i]);
    release_groups(scan);
    scan->is_scanned = false;
    scan->batch_count = 0;
}

static void end_scan(CustomScanState *node) {
    FusedScan *scan = (FusedScan *)node;
    release_groups(scan);
    if (scan->pages.scan != nullptr)
        table_endscan(scan->pages.scan);
}

static Size estimate_shared(CustomScanState *node, ParallelContext *) {
    return table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

static void attach_shared(CustomScanState *node, shm_toc *, void *shared) {
    ((FusedScan *)node)->pages.scan =
        begin_parallel_table_scan(node->ss.ss_currentRelation, shared);
}

static void create_shared(CustomScanState *node, ParallelContext *, void *shared) {
    table_parallelscan_initialize(node->ss.ss_currentRelation, shared,
                                  node->ss.ps.state->es_snapshot);
    attach_shared(node, nullptr, shared);
}

static void reset_shared(CustomScanState *node, ParallelContext *, void *shared) {
    table_parallelscan_reinitialize(node->ss.ss_currentRelation, shared);
}

static void explain_node(CustomScanState *node, List *ancestors, ExplainState *es) {
    const FusedScan *scan = (FusedScan *)node;
    List *context = set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors);
    List *keys = NIL;
    ListCell *cell;
    foreach (cell, (List *)linitial(get_plan(scan)->custom_exprs))
        keys = lappend(keys, deparse_expression(lfirst(cell), context, es->verbose, false));
    if (keys != NIL)
        ExplainPropertyList("Group Key", keys, es);
    /* PostgreSQL sums these counters over all loops and parallel workers. */
    auto counters = node->ss.ps.instrument;
    if (!es->analyze || counters == nullptr)
        return;
    ExplainPropertyFloat("Rows Read", nullptr, counters->ntuples2, 0, es);
    if (keys == NIL)
        return;
    ExplainPropertyInteger("Batches", nullptr, scan->batch_count, es);
    ExplainPropertyFloat("Spilled Rows", nullptr, counters->nfiltered2, 0, es);
}

static Node *create_state(CustomScan *) {
    static const CustomExecMethods methods = {.CustomName = "linreg",
                                              .BeginCustomScan = begin_scan,
                                              .ExecCustomScan = execute_scan,
                                              .EndCustomScan = end_scan,
                                              .ReScanCustomScan = rescan_node,
                                              .EstimateDSMCustomScan = estimate_shared,
                                              .InitializeDSMCustomScan = create_shared,
                                              .ReInitializeDSMCustomScan = reset_shared,
                                              .InitializeWorkerCustomScan = attach_shared,
                                              .ExplainCustomScan = explain_node};
    FusedScan *scan = (FusedScan *)newNode(sizeof(FusedScan), T_CustomScanState);
    scan->node.methods = &methods;
    return (Node *)scan;
}

const CustomScanMethods fused_scan_methods = {"linreg", create_state};
