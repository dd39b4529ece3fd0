#include "scan/executor/aggregate_input.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "scan/consumer_calls.h"
#include "scan/executor/checks.h"
#include "scan/numbers.h"
#include "scan/plan.h"

/* Returns the scalar expressions that `argument` consists of, or NIL if they are not known. */
static List *get_argument_elements(Node *argument, Oid declared_type) {
    return declared_type == FLOAT8OID ? list_make1(argument) : get_array_elements(argument);
}

static TupleInputs create_tuple_inputs(const TupleReader *reader, int count) {
    return (TupleInputs){.count = count,
                         .items = NEW(TupleInput, count),
                         .deformer = &reader->deformer,
                         .context = reader->context};
}

static bool try_number_inputs(AggregateInput *input, TupleReader *reader, List *arguments) {
    const Oid *types = input->arguments->site->argument_types;
    List *y = get_argument_elements(linitial(arguments), types[Y_ARGUMENT]);
    List *x = get_argument_elements(lsecond(arguments), types[X_ARGUMENT]);
    if (y == NIL || x == NIL)
        return false;
    List *numbers = list_concat_copy(y, x);
    input->response_count = list_length(y);
    input->inputs = create_tuple_inputs(reader, list_length(numbers));
    input->inputs.converts_after_null = true;
    for (int i = 0; i < input->inputs.count; i++)
        input->inputs.items[i] =
            create_number_input(reader, &input->slot_columns, list_nth(numbers, i));
    tuple_inputs_find_ranges(&input->inputs);
    return true;
}

/* `arguments` are the formula, the row and any options. */
static void prepare_formula(AggregateInput *input, const TupleReader *reader, List *arguments) {
    input->kind = INPUT_FORMULA;
    input->data = lsecond(arguments);
    ListCell *cell;
    foreach (cell, arguments)
        input->constants =
            lappend(input->constants, lfirst(cell) == input->data
                                          ? nullptr
                                          : ExecInitExpr(lfirst(cell), &reader->node->ss.ps));
    input->binding_memory =
        AllocSetContextCreate(CurrentMemoryContext, "linreg formula", ALLOCSET_START_SMALL_SIZES);
}

AggregateInput aggregate_input_create(TupleReader *reader, const Aggref *aggregate,
                                      List *expressions, bool is_shared, size_t *state_size) {
    AggregateInput input = {.kind = INPUT_NONE, .state_offset = *state_size};
    if (linitial(expressions) != nullptr) {
        List *conditions = make_ands_implicit(linitial(expressions));
        input.filter =
            row_filter_create(reader, conditions, ExecInitQual(conditions, &reader->node->ss.ps));
    }
    List *arguments = list_copy_tail(expressions, 1);
    check_aggregate_call(aggregate, arguments);
    if (aggregate->aggfnoid == F_COUNT_) {
        *state_size += sizeof(int64);
        return input;
    }

    Oid transition = get_transition_function(aggregate);
    input.consumer = find_aggregate_consumer(aggregate);
    if (input.consumer == nullptr) {
        input.kind = INPUT_TRANSITION;
        input.transition = transition_create(reader, aggregate, arguments, is_shared);
        *state_size += MAXALIGN(sizeof(TransitionState));
        return input;
    }
    *state_size += MAXALIGN(input.consumer->state_size);
    input.slot_columns = create_slot_columns(reader);
    if (input.consumer->bind != nullptr) {
        prepare_formula(&input, reader, arguments);
        return input;
    }
    input.arguments =
        argument_reader_create(call_site_create(transition, CurrentMemoryContext), 0, arguments);
    input.is_weighted = input.arguments->positions.weight != 0;
    if (input.is_weighted)
        input.weight = create_number_input(reader, &input.slot_columns, lthird(arguments));

    if (input.arguments->positions.has_data && can_bind_formula_once(aggregate)) {
        prepare_formula(&input, reader, list_make2(linitial(arguments), lsecond(arguments)));
    } else if (try_number_inputs(&input, reader, arguments)) {
        input.kind = INPUT_NUMBERS;
    } else {
        input.kind = INPUT_ARGUMENTS;
        input.inputs = create_tuple_inputs(reader, 2);
        for (int i = 0; i < input.inputs.count; i++)
            input.inputs.items[i] =
                create_value_input(reader, &input.slot_columns, list_nth(arguments, i));
    }
    return input;
}

void aggregate_input_rescan(AggregateInput *input) {
    ListCell *cell;
    foreach (cell, input->constants) {
        const ExprState *argument = lfirst(cell);
        if (argument != nullptr && !IsA(argument->expr, Const))
            input->source = nullptr;
    }
}

/* A partition has its parent's columns under the same names, but perhaps at other indexes. */
static TupleInput create_field_input(AggregateInput *input, TupleReader *reader, TupleDesc type,
                                     int field) {
    Node *data = input->data;
    const FormData_pg_attribute *attribute = TupleDescAttr(type, field);
    if (IsA(data, RowExpr)) {
        List *fields = ((RowExpr *)data)->args;
        Node *value = field < list_length(fields)
                          ? list_nth(fields, field)
                          : makeNullConst(attribute->atttypid, -1, InvalidOid);
        check_field_type(attribute, exprType(value));
        return create_value_input(reader, &input->slot_columns, value);
    }
    Oid table = RelationGetRelid(reader->node->ss.ss_currentRelation);
    AttrNumber column = get_attnum(table, NameStr(attribute->attname));
    check_field_type(attribute, column > 0 ? get_atttype(table, column) : InvalidOid);
    return create_column_input(reader, column - 1);
}

static const Binding *create_binding(const AggregateInput *input, const TupleReader *reader) {
    int argument_count = 1 + list_length(input->constants);
    NullableDatum *arguments = NEW(NullableDatum, argument_count);
    for (int i = 1; i < argument_count; i++) {
        ExprState *argument = list_nth(input->constants, i - 1);
        if (argument != nullptr)
            arguments[i].value = ExecEvalExpr(argument, reader->context, &arguments[i].isnull);
    }
    check_row_conversions(input->data);
    Oid type = exprType(input->data);
    int32 type_modifier = get_row_type_modifier(input->data);
    if (input->consumer->bind != nullptr)
        return input->consumer->bind(arguments, argument_count, type, type_modifier);
    return binding_create_from_text(get_formula_text(arguments[Y_ARGUMENT]), type, type_modifier,
                                    input->arguments->flags, true);
}

static void bind_formula(AggregateInput *input, TupleReader *reader) {
    MemoryContextReset(input->binding_memory);
    MemoryContext caller = MemoryContextSwitchTo(input->binding_memory);
    const Binding *binding = create_binding(input, reader);
    input->inputs = create_tuple_inputs(reader, binding->inputs.count);
    for (int i = 0; i < binding->inputs.count; i++) {
        const TupleInput *field = &binding->inputs.items[i];
        TupleInput *item = &input->inputs.items[i];
        *item = create_field_input(input, reader, binding->type, field->attribute);
        item->conversion = field->conversion;
        item->is_category = field->is_category;
    }
    tuple_inputs_find_ranges(&input->inputs);
    input->source = binding->source;
    MemoryContextSwitchTo(caller);
}

static pg_noinline void create_source(AggregateInput *input, TupleReader *reader) {
    if (input->kind == INPUT_FORMULA) {
        bind_formula(input, reader);
        reader_deform_batch(reader);
    } else {
        input->source = create_array_source(input->arguments, input->response_count,
                                            input->inputs.count - input->response_count,
                                            choose_batch_capacity(1 + input->inputs.count));
    }
}

void aggregate_input_initialize(const AggregateInput *input, char *states, ExprContext *owner) {
    void *state = states + input->state_offset;
    if (input->kind == INPUT_TRANSITION)
        transition_initialize(input->transition, state, owner);
    else if (input->kind != INPUT_NONE)
        input->consumer->initialize(state, owner->ecxt_per_tuple_memory);
}

NullableDatum aggregate_input_get_partial_state(const AggregateInput *input, char *states,
                                                bool allows_reference) {
    void *state = states + input->state_offset;
    if (input->kind == INPUT_NONE)
        return (NullableDatum){.value = Int64GetDatum(*(const int64 *)state)};
    if (input->kind == INPUT_TRANSITION)
        return transition_get_partial_state(input->transition, state);
    if (allows_reference && aggregate_input_has_references(input))
        return input->consumer->get_state_reference(state);
    return input->consumer->get_partial_state(state);
}

static inline double read_weight(const AggregateInput *input, const TupleReader *reader,
                                 AttributeOffsets tuple) {
    if (!input->is_weighted)
        return 1;
    NullableDatum weight = reader_get_datum(reader, &input->weight, tuple);
    if (!weight.isnull)
        weight.value =
            Float8GetDatum(convert_value_to_double(input->weight.conversion.kind, weight.value));
    return get_checked_weight(weight);
}

static void push_argument_rows(const AggregateInput *input, TupleReader *reader, RowSelection rows,
                               char *const *states) {
    for (int i = 0; i < rows.count; i++) {
        CHECK_FOR_INTERRUPTS();
        reader_advance_prefetch(reader);
        AttributeOffsets tuple = reader->batch->tuples[rows.indexes[i]];
        reader_fill_slot(reader, input->slot_columns, tuple);
        const NullableDatum arguments[] = {
            {},
            reader_get_datum(reader, &input->inputs.items[0], tuple),
            reader_get_datum(reader, &input->inputs.items[1], tuple),
            {.value = Float8GetDatum(read_weight(input, reader, tuple))}};
        push_arguments(input->arguments, arguments, input->consumer,
                       (RowSink *)(states[rows.indexes[i]] + input->state_offset));
        reader_reset_memory(reader);
    }
}

/* The labels of the source's batch can point into the page, or into the per-tuple memory. */
static void flush_source(const AggregateInput *input, const TupleReader *reader) {
    if (input->source->batch.row_count > 0)
        row_source_flush(input->source, input->consumer);
    reader_reset_memory(reader);
}

constexpr int64 STATES_IN_CACHE = 64;

/* `is_plain` is a constant: whether `input` has neither a weight nor an expression. */
[[gnu::always_inline]] static inline void write_rows(const AggregateInput *input,
                                                     TupleReader *reader, RowSelection rows,
                                                     char *const *states, bool is_plain) {
    const AttributeOffsets *tuples = reader->batch->tuples;
    RowSource *source = input->source;
    size_t state_offset = input->state_offset;
    for (const RowIndex *row = rows.indexes; row < rows.indexes + rows.count; row++) {
        reader_advance_prefetch(reader);
        if (!is_plain)
            reader_fill_slot(reader, input->slot_columns, tuples[*row]);
        RowWriter writer = get_row_writer(source, (RowSink *)(states[*row] + state_offset));
        bool has_null = write_tuple_inputs(writer, &input->inputs, tuples[*row]);
        row_writer_commit(writer, has_null, is_plain ? 1 : read_weight(input, reader, tuples[*row]),
                          input->consumer);
        if (input->state_count > STATES_IN_CACHE)
            row_writer_prefetch(writer);
        if (unlikely(reader_exceeds_memory(reader)))
            flush_source(input, reader);
    }
}

/* For `rows` of float8 columns without a weight, which all go to the accumulator of `writer`. */
static pg_noinline void write_to_accumulator(const AggregateInput *input, TupleReader *reader,
                                             RowSelection rows, RowWriter writer) {
    const AttributeOffsets *tuples = reader->batch->tuples;
    PagePrefetch prefetch = reader->prefetch;
    if (writer.accumulator == nullptr)
        pg_unreachable();
    for (const RowIndex *row = rows.indexes; row < rows.indexes + rows.count; row++) {
        advance_prefetch(&prefetch);
        bool has_null = write_tuple_inputs(writer, &input->inputs, tuples[*row]);
        row_writer_commit(writer, has_null, 1, input->consumer);
    }
    reader->prefetch = prefetch;
}

/* For `rows` that all go through the batch of the source of `input`. */
static void write_columns(const AggregateInput *input, TupleReader *reader, RowSelection rows,
                          char *const *states) {
    const AttributeOffsets *tuples = reader->batch->tuples;
    RowSource *source = input->source;
    while (rows.count > 0) {
        ColumnReader columns;
        column_reader_begin(&columns, &input->inputs, tuples, rows.indexes, rows.count,
                            &source->batch, 2 * ALLOCSET_DEFAULT_INITSIZE);
        /* Half of the prefetch steps are between the columns, and half between the rows. */
        int step_count = columns.row_count / (2 * Max(input->inputs.count, 1)) + 1;
        for (int i = 0; i < input->inputs.count; i++) {
            for (int step = 0; step < step_count; step++)
                reader_advance_prefetch(reader);
            column_reader_convert(&columns, i);
        }
        RowSelection batch = selection_take_rows(&rows, columns.row_count);
        size_t state_offset = input->state_offset;
        bool is_weighted = input->is_weighted;
        for (int r = 0; r < batch.count; r++) {
            reader_advance_prefetch(reader);
            RowIndex row = batch.indexes[r];
            if (is_weighted)
                reader_fill_slot(reader, input->slot_columns, tuples[row]);
            row_source_set_row(source, r, (RowSink *)(states[row] + state_offset),
                               columns.null_rows >> r & 1,
                               is_weighted ? read_weight(input, reader, tuples[row]) : 1);
        }
        source->batch.row_count = batch.count;
        flush_source(input, reader);
    }
}

static pg_noinline void push_source_rows(const AggregateInput *input, TupleReader *reader,
                                         RowSelection rows, char *const *states) {
    RowWriter first =
        get_row_writer(input->source, (RowSink *)(states[rows.indexes[0]] + input->state_offset));
    /* A consumer with its own source may store the rows, and then it has no accumulator. */
    bool uses_batch = !input->source->is_identity ||
                      (input->consumer->bind != nullptr && first.accumulator == nullptr);
    if (uses_batch && input->inputs.has_only_attributes)
        write_columns(input, reader, rows, states);
    else if (input->slot_columns.count > 0 || input->is_weighted)
        write_rows(input, reader, rows, states, false);
    else if (input->state_count == 1 && first.accumulator != nullptr &&
             input->inputs.range_count > 0)
        write_to_accumulator(input, reader, rows, first);
    else
        write_rows(input, reader, rows, states, true);
    flush_source(input, reader);
}

void aggregate_input_add_rows(AggregateInput *input, TupleReader *reader, RowSelection rows,
                              char *const *states) {
    if (input->filter != nullptr)
        rows = row_filter_select(input->filter, reader, rows);
    if (rows.count == 0)
        return;
    switch (input->kind) {
    case INPUT_NONE:
        for (int i = 0; i < rows.count; i++)
            ++*(int64 *)(states[rows.indexes[i]] + input->state_offset);
        break;
    case INPUT_TRANSITION:
        transition_add_rows(input->transition, reader, rows, states, input->state_offset);
        break;
    case INPUT_ARGUMENTS:
        push_argument_rows(input, reader, rows, states);
        break;
    case INPUT_NUMBERS:
    case INPUT_FORMULA:
        if (unlikely(input->source == nullptr))
            create_source(input, reader);
        push_source_rows(input, reader, rows, states);
        break;
    }
}
