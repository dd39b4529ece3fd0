#include "scan/executor/transition.h"

#include "parser/parse_agg.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "pg/compat/aggregate.h"
#include "scan/plan.h"

struct Transition {
    AggState *call_context;
    FunctionCallInfo call;
    FunctionCallInfo serialize; /* null unless the state's type is internal */
    NullableDatum initial_value;
    int16 state_length;
    bool state_by_value;
    int argument_count;
    TupleInput *arguments;
    SlotColumns slot_columns;
};

static NullableDatum read_initial_value(const Aggref *aggregate) {
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
    NullableDatum initial = {};
    Datum literal = SysCacheGetAttr(AGGFNOID, tuple, Anum_pg_aggregate_agginitval, &initial.isnull);
    if (!initial.isnull) {
        Oid input_function;
        Oid input_parameter;
        getTypeInputInfo(aggregate->aggtranstype, &input_function, &input_parameter);
        initial.value =
            OidInputFunctionCall(input_function, TextDatumGetCString(literal), input_parameter, -1);
    }
    ReleaseSysCache(tuple);
    return initial;
}

static FunctionCallInfo create_call(Expr *expression, AggState *call_context) {
    const FuncExpr *function = castNode(FuncExpr, expression);
    short argument_count = (short)list_length(function->args);
    FmgrInfo *info = NEW(FmgrInfo, 1);
    fmgr_info(function->funcid, info);
    fmgr_info_set_expr((Node *)expression, info);
    FunctionCallInfo call = palloc0(SizeForFunctionCallInfo(argument_count));
    InitFunctionCallInfoData(*call, info, argument_count, function->inputcollid,
                             (Node *)call_context, nullptr);
    return call;
}

Transition *transition_create(TupleReader *reader, const Aggref *aggregate, List *arguments,
                              bool is_shared) {
    Transition *transition = NEW(Transition, 1);
    Oid types[FUNC_MAX_ARGS];
    int argument_count = get_aggregate_argtypes((Aggref *)aggregate, types);
    *transition = (Transition){.call_context = create_aggregate_call_context(
                                   &reader->node->ss.ps, reader->context, aggregate, is_shared),
                               .initial_value = read_initial_value(aggregate),
                               .argument_count = argument_count,
                               .arguments = NEW(TupleInput, argument_count),
                               .slot_columns = create_slot_columns(reader)};
    get_typlenbyval(aggregate->aggtranstype, &transition->state_length,
                    &transition->state_by_value);
    for (int i = 0; i < argument_count; i++)
        transition->arguments[i] =
            create_value_input(reader, &transition->slot_columns, list_nth(arguments, i));

    Expr *expression;
    build_aggregate_transfn_expr(types, argument_count, 0, aggregate->aggvariadic,
                                 aggregate->aggtranstype, aggregate->inputcollid,
                                 get_transition_function(aggregate), InvalidOid, &expression,
                                 nullptr);
    transition->call = create_call(expression, transition->call_context);
    if (aggregate->aggtranstype == INTERNALOID) {
        build_aggregate_serialfn_expr(get_serialization_function(aggregate), &expression);
        transition->serialize = create_call(expression, transition->call_context);
    }

    /* CREATE AGGREGATE checks this too, but the function can be made strict afterwards. */
    if (transition->call->flinfo->fn_strict && transition->initial_value.isnull &&
        (argument_count == 0 || !IsBinaryCoercible(types[0], aggregate->aggtranstype)))
        ereport(ERROR, errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
                errmsg("aggregate %u needs to have compatible input type and transition type",
                       aggregate->aggfnoid));
    return transition;
}

static Datum copy_to_owner(const Transition *transition, const TransitionState *state,
                           Datum value) {
    MemoryContext caller = MemoryContextSwitchTo(state->owner->ecxt_per_tuple_memory);
    value = datumCopy(value, transition->state_by_value, transition->state_length);
    MemoryContextSwitchTo(caller);
    return value;
}

void transition_initialize(const Transition *transition, TransitionState *state,
                           ExprContext *owner) {
    bool is_null = transition->initial_value.isnull;
    *state = (TransitionState){.is_null = is_null, .is_unset = is_null, .owner = owner};
    if (!is_null)
        state->value = copy_to_owner(transition, state, transition->initial_value.value);
}

/* Frees the by-reference value of `state`, and returns `result` in the memory of its owner. */
static Datum replace_reference(const Transition *transition, const TransitionState *state,
                               NullableDatum result) {
    int16 length = transition->state_length;
    if (result.isnull)
        result.value = 0;
    else if (!DatumIsReadWriteExpandedObject(result.value, false, length) ||
             MemoryContextGetParent(DatumGetEOHP(result.value)->eoh_context) !=
                 state->owner->ecxt_per_tuple_memory)
        result.value = copy_to_owner(transition, state, result.value);

    if (DatumIsReadWriteExpandedObject(state->value, state->is_null, length))
        DeleteExpandedObject(state->value);
    else if (!state->is_null)
        pfree(DatumGetPointer(state->value));
    return result.value;
}

/* The arguments after the state must be set in the call of `transition`. */
static inline void advance_state(const Transition *transition, TransitionState *state,
                                 bool has_null_argument) {
    FunctionCallInfo call = transition->call;
    if (call->flinfo->fn_strict && unlikely(has_null_argument || state->is_null)) {
        if (!has_null_argument && state->is_unset) {
            state->value = copy_to_owner(transition, state, call->args[1].value);
            state->is_null = state->is_unset = false;
        }
        return;
    }
    set_aggregate_state_owner(transition->call_context, state->owner);
    call->args[0].value = state->value;
    call->args[0].isnull = state->is_null;
    call->isnull = false;
    Datum result = FunctionCallInvoke(call);
    if (!transition->state_by_value && result != state->value)
        result = replace_reference(transition, state, (NullableDatum){result, call->isnull});
    state->value = result;
    state->is_null = call->isnull;
    state->is_unset = false;
}

void transition_add_rows(const Transition *transition, TupleReader *reader, RowSelection rows,
                         char *const *states, size_t state_offset) {
    NullableDatum *arguments = transition->call->args + 1;
    for (int i = 0; i < rows.count; i++) {
        CHECK_FOR_INTERRUPTS();
        reader_advance_prefetch(reader);
        AttributeOffsets tuple = reader->batch->tuples[rows.indexes[i]];
        reader_fill_slot(reader, transition->slot_columns, tuple);
        bool has_null = false;
        for (int a = 0; a < transition->argument_count; a++) {
            arguments[a] = reader_get_datum(reader, &transition->arguments[a], tuple);
            has_null |= arguments[a].isnull;
        }
        advance_state(transition, (TransitionState *)(states[rows.indexes[i]] + state_offset),
                      has_null);
        reader_reset_memory(reader);
    }
}

NullableDatum transition_get_partial_state(const Transition *transition,
                                           const TransitionState *state) {
    NullableDatum value = {
        MakeExpandedObjectReadOnly(state->value, state->is_null, transition->state_length),
        state->is_null};
    FunctionCallInfo call = transition->serialize;
    if (call == nullptr || (call->flinfo->fn_strict && value.isnull))
        return value;
    set_aggregate_state_owner(transition->call_context, state->owner);
    call->args[0] = value;
    call->isnull = false;
    Datum result = FunctionCallInvoke(call);
    return (NullableDatum){MakeExpandedObjectReadOnly(result, call->isnull, -1), call->isnull};
}
