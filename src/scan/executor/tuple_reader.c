#include "scan/executor/tuple_reader.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"

#include "scan/numbers.h"

TupleReader reader_create(CustomScanState *node) {
    RowIndex *all_indexes = NEW(RowIndex, MaxHeapTuplesPerPage);
    for (int i = 0; i < MaxHeapTuplesPerPage; i++)
        all_indexes[i] = (RowIndex)i;
    return (TupleReader){.node = node,
                         .context = node->ss.ps.ps_ExprContext,
                         .deformer = deformer_create(RelationGetDescr(node->ss.ss_currentRelation)),
                         .batch = palloc0(sizeof(TupleBatch)),
                         .all_indexes = all_indexes};
}

int reader_get_column(const TupleReader *reader, const Var *variable) {
    const CustomScan *plan = (const CustomScan *)reader->node->ss.ps.plan;
    const TargetEntry *entry = list_nth(plan->custom_scan_tlist, variable->varattno - 1);
    return castNode(Var, entry->expr)->varattno - 1;
}

RowSelection reader_deform_batch(TupleReader *reader) {
    tuple_batch_deform(reader->batch, &reader->deformer);
    return (RowSelection){reader->batch->count, reader->all_indexes};
}

void reader_begin_prefetch(TupleReader *reader, const char *page) {
    constexpr size_t CACHE_LINE_SIZE = 64;
    size_t step_count = (size_t)Max(reader->prefetch.step_count, 1);
    size_t step_size = TYPEALIGN(CACHE_LINE_SIZE, (BLCKSZ + step_count - 1) / step_count);
    size_t size = (BLCKSZ + step_size - 1) / step_size * step_size;
    reader->prefetch =
        page != nullptr ? (PagePrefetch){page, page + size, step_size, 0} : (PagePrefetch){};
}

SlotColumns create_slot_columns(const TupleReader *reader) {
    int capacity = reader->node->ss.ss_ScanTupleSlot->tts_tupleDescriptor->natts;
    return (SlotColumns){.items = NEW(SlotColumn, capacity)};
}

void reader_require_expression(TupleReader *reader, SlotColumns *columns, Node *expression) {
    ListCell *cell;
    foreach (cell, pull_var_clause(expression, 0)) {
        const Var *variable = lfirst(cell);
        SlotColumn slot_column = {variable->varattno - 1, reader_get_column(reader, variable)};
        int i = 0;
        while (i < columns->count && columns->items[i].position != slot_column.position)
            i++;
        columns->items[i] = slot_column;
        columns->count = Max(columns->count, i + 1);
        deformer_require_column(&reader->deformer, slot_column.column);
    }
}

HeapTupleHeader reader_copy_needed_columns(const TupleReader *reader, HeapTupleHeader header) {
    const TupleDeformer *deformer = &reader->deformer;
    TupleDesc type = RelationGetDescr(reader->node->ss.ss_currentRelation);
    AttributeOffsets tuple = deform_tuple(deformer, header);
    Datum values[MaxHeapAttributeNumber];
    bool nulls[MaxHeapAttributeNumber];
    for (int i = 0; i < type->natts; i++) {
        nulls[i] = !deformer->columns[i].needed || is_attribute_null(tuple, i);
        values[i] = nulls[i] ? 0 : get_attribute_datum(deformer, tuple, i);
    }
    return heap_form_tuple(type, values, nulls)->t_data;
}

void reader_require_all_columns(TupleReader *reader) {
    TupleDesc type = RelationGetDescr(reader->node->ss.ss_currentRelation);
    for (int i = 0; i < type->natts; i++)
        if (!TupleDescAttr(type, i)->attisdropped)
            deformer_require_column(&reader->deformer, i);
}

TupleInput create_column_input(TupleReader *reader, int column) {
    TupleDesc type = RelationGetDescr(reader->node->ss.ss_currentRelation);
    deformer_require_column(&reader->deformer, column);
    return (TupleInput){.attribute = column,
                        .conversion.kind = get_value_kind(TupleDescAttr(type, column)->atttypid)};
}

TupleInput create_value_input(TupleReader *reader, SlotColumns *columns, Node *expression) {
    ValueKind kind = get_value_kind(exprType(expression));
    Node *stripped = strip_relabel(expression);
    if (IsA(stripped, Var)) {
        TupleInput input = create_column_input(reader, reader_get_column(reader, (Var *)stripped));
        input.conversion.kind = kind;
        return input;
    }
    reader_require_expression(reader, columns, expression);
    return (TupleInput){.conversion.kind = kind,
                        .expression = ExecInitExpr((Expr *)expression, &reader->node->ss.ps)};
}

TupleInput create_number_input(TupleReader *reader, SlotColumns *columns, Node *expression) {
    return create_value_input(reader, columns, strip_float8_casts(expression));
}
