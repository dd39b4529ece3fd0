/*
 * If every condition compares a column with a value that is the same in all rows, each is one loop
 * that calls its operator's function. Otherwise the executor evaluates them all for each row.
 * Either way, a condition sees only the rows that passed the earlier ones, as row security
 * requires.
 */
#include "scan/executor/row_filter.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "utils/expandeddatum.h"
#include "utils/lsyscache.h"

#include "scan/numbers.h"

typedef struct Comparison {
    FunctionCallInfo call;
    int column;
    int column_argument; /* 0 or 1 */
    ExprState *operand;  /* the other argument */
    int16 operand_length;
} Comparison;

struct RowFilter {
    List *comparisons; /* NIL if `state` is evaluated instead */
    ExprState *state;
    SlotColumns columns;
    RowIndex selected[MaxHeapTuplesPerPage];
};

/* Returns null unless `condition` is a strict operator on a column and a value without one. */
static Comparison *try_create_comparison(TupleReader *reader, Node *condition) {
    const OpExpr *operation = (OpExpr *)condition;
    if (!IsA(condition, OpExpr) || list_length(operation->args) != 2 ||
        contain_volatile_functions(condition) || contain_subplans(condition))
        return nullptr;
    int column_argument = contain_var_clause(linitial(operation->args)) ? 0 : 1;
    const Node *column = strip_relabel(list_nth(operation->args, column_argument));
    Node *operand = list_nth(operation->args, 1 - column_argument);
    if (!IsA(column, Var) || contain_var_clause(operand))
        return nullptr;

    FmgrInfo *function = NEW(FmgrInfo, 1);
    fmgr_info(operation->opfuncid, function);
    fmgr_info_set_expr(condition, function);
    if (!function->fn_strict || pgstat_track_functions > function->fn_stats)
        return nullptr;
    Comparison *comparison = NEW(Comparison, 1);
    *comparison = (Comparison){.call = palloc0(SizeForFunctionCallInfo(2)),
                               .column = reader_get_column(reader, (const Var *)column),
                               .column_argument = column_argument,
                               .operand = ExecInitExpr((Expr *)operand, &reader->node->ss.ps),
                               .operand_length = get_typlen(exprType(operand))};
    InitFunctionCallInfoData(*comparison->call, function, 2, operation->inputcollid, nullptr,
                             nullptr);
    return comparison;
}

static List *try_create_comparisons(TupleReader *reader, List *conditions) {
    List *comparisons = NIL;
    ListCell *cell;
    foreach (cell, conditions) {
        Comparison *comparison = try_create_comparison(reader, lfirst(cell));
        if (comparison == nullptr)
            return NIL;
        comparisons = lappend(comparisons, comparison);
    }
    return comparisons;
}

RowFilter *row_filter_create(TupleReader *reader, List *conditions, ExprState *state) {
    RowFilter *filter = NEW(RowFilter, 1);
    filter->comparisons = try_create_comparisons(reader, conditions);
    filter->state = state;
    filter->columns = create_slot_columns(reader);
    reader_require_expression(reader, &filter->columns, (Node *)conditions);
    return filter;
}

/* Resets the per-tuple memory, and evaluates the operand there. Returns false if it is NULL. */
static bool evaluate_operand(const Comparison *comparison, const TupleReader *reader) {
    CHECK_FOR_INTERRUPTS();
    reader_reset_memory(reader);
    NullableDatum *argument = &comparison->call->args[1 - comparison->column_argument];
    Datum value = ExecEvalExpr(comparison->operand, reader->context, &argument->isnull);
    /* A function may modify a read-write expanded argument, but this one is used again. */
    argument->value =
        MakeExpandedObjectReadOnly(value, argument->isnull, comparison->operand_length);
    return !argument->isnull;
}

/* `selected` receives the result's indexes, and may be those of `rows`, which must not be empty. */
static RowSelection select_by_comparison(const Comparison *comparison, TupleReader *reader,
                                         RowSelection rows, RowIndex *selected) {
    FunctionCallInfo call = comparison->call;
    Datum *argument = &call->args[comparison->column_argument].value;
    int column = comparison->column;
    const StoredColumn stored = reader->deformer.columns[column];
    const AttributeOffsets *tuples = reader->batch->tuples;
    int count = 0;
    bool has_operand = evaluate_operand(comparison, reader);
    for (int i = 0; i < rows.count && has_operand; i++) {
        reader_advance_prefetch(reader);
        RowIndex row = rows.indexes[i];
        if (is_attribute_null(tuples[row], column))
            continue;
        *argument =
            fetch_att(get_attribute_pointer(tuples[row], column), stored.by_value, stored.length);
        call->isnull = false;
        bool result = DatumGetBool(FunctionCallInvoke(call));
        selected[count] = row;
        count += result & !call->isnull;
        if (unlikely(reader_exceeds_memory(reader)))
            has_operand = evaluate_operand(comparison, reader);
    }
    reader_reset_memory(reader);
    return (RowSelection){count, selected};
}

static RowSelection select_by_expression(RowFilter *filter, TupleReader *reader,
                                         RowSelection rows) {
    int count = 0;
    for (int i = 0; i < rows.count; i++) {
        CHECK_FOR_INTERRUPTS();
        reader_advance_prefetch(reader);
        RowIndex row = rows.indexes[i];
        reader_fill_slot(reader, filter->columns, reader->batch->tuples[row]);
        filter->selected[count] = row;
        count += ExecQual(filter->state, reader->context);
        reader_reset_memory(reader);
    }
    return (RowSelection){count, filter->selected};
}

RowSelection row_filter_select(RowFilter *filter, TupleReader *reader, RowSelection rows) {
    if (filter->comparisons == NIL)
        return select_by_expression(filter, reader, rows);
    for (int i = 0; i < list_length(filter->comparisons) && rows.count > 0; i++)
        rows =
            select_by_comparison(list_nth(filter->comparisons, i), reader, rows, filter->selected);
    return rows;
}
