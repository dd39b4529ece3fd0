/* The support functions of the aggregate linreg_fit. */
#include "pg/fit/consumer.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "core/estimators/ols/ols.h"
#include "formula/fit/fit_group.h"
#include "pg/fit/transfer.h"
#include "pg/rows/grouping_types.h"
#include "pg/types/values.h"

typedef struct CallArguments {
    const FitSignature *signature;
    HeapTupleHeader record;
} CallArguments;

static void *create_call(void *pointer) {
    const CallArguments *arguments = pointer;
    return fit_call_create(arguments->signature, arguments->record, false);
}

/* `record` may be null. The result is valid until the next lookup at `site`. */
static const FitCall *find_call(CallSite *site, const FitSignature *signature,
                                HeapTupleHeader record) {
    return cache_get(&site->formulas, site->memory, signature, signature->size, create_call,
                     &(CallArguments){signature, record});
}

static FitState *get_fit_state(FunctionCallInfo fcinfo) {
    if (!PG_ARGISNULL(0))
        return (FitState *)PG_GETARG_POINTER(0);
    MemoryContext memory = get_aggregate_context(fcinfo);
    FitState *state = MemoryContextAllocZero(memory, sizeof(FitState));
    FIT_CONSUMER.initialize(&state->statistics.sink, memory);
    return state;
}

/* The call of the previous row, and copies of its arguments. */
typedef struct LatestCall {
    const FitCall *call;
    struct varlena *formula;
    struct varlena *options; /* null if they were NULL or absent */
} LatestCall;

static bool is_same_argument(const struct varlena *copy, NullableDatum argument) {
    if (argument.isnull || copy == nullptr)
        return argument.isnull && copy == nullptr;
    const char *value = get_comparable_varlena(argument.value);
    return VARSIZE_ANY(copy) == VARSIZE_ANY(value) && memcmp(copy, value, VARSIZE_ANY(value)) == 0;
}

static void replace_argument(const CallSite *site, struct varlena **copy, NullableDatum argument) {
    if (*copy != nullptr)
        pfree(*copy);
    *copy = nullptr;
    if (argument.isnull)
        return;
    const char *value = get_comparable_varlena(argument.value);
    *copy = memcpy(MemoryContextAlloc(site->memory, VARSIZE_ANY(value)), value, VARSIZE_ANY(value));
}

static const FitCall *get_step_call(FunctionCallInfo fcinfo, HeapTupleHeader record) {
    CallSite *site = get_call_site(fcinfo);
    if (unlikely(site->function_state == nullptr))
        site->function_state = MemoryContextAllocZero(site->memory, sizeof(LatestCall));
    LatestCall *latest = site->function_state;
    NullableDatum formula = fcinfo->args[FORMULA_ARGUMENT];
    NullableDatum options = PG_NARGS() > OPTIONS_ARGUMENT ? fcinfo->args[OPTIONS_ARGUMENT]
                                                          : (NullableDatum){.isnull = true};
    if (likely(latest->call != nullptr && is_same_argument(latest->formula, formula) &&
               is_same_argument(latest->options, options) &&
               binding_matches_record(latest->call->binding, record)))
        return latest->call;
    latest->call = nullptr;
    replace_argument(site, &latest->formula, formula);
    replace_argument(site, &latest->options, options);
    const FitSignature *signature =
        fit_signature_create(fcinfo->args, PG_NARGS(), HeapTupleHeaderGetTypeId(record),
                             HeapTupleHeaderGetTypMod(record));
    const FitCall *call = find_call(site, signature, record);
    /* The call was bound to a row with a NULL array, and this row has the array's length. */
    if (call->plan->formula->needs_array_lengths && !binding_matches_record(call->binding, record))
        call = find_call(site, fit_signature_add_row(signature, record), nullptr);
    latest->call = call;
    if (!binding_matches_record(latest->call->binding, record))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the row type of linreg_fit was altered during the query"));
    return latest->call;
}

SQL_FUNCTION(linreg_fit_step) {
    FitState *state = get_fit_state(fcinfo);
    HeapTupleHeader record =
        PG_ARGISNULL(DATA_ARGUMENT) ? nullptr : PG_GETARG_HEAPTUPLEHEADER(DATA_ARGUMENT);
    const FitCall *call = record != nullptr ? get_step_call(fcinfo, record) : nullptr;
    if (call == nullptr || call->plan->formula->needs_array_lengths)
        state->null_row_count++;
    else
        push_record(call->binding, record, 1, &FIT_CONSUMER, &state->statistics.sink);
    PG_RETURN_POINTER(state);
}

SQL_FUNCTION(linreg_fit_serialize) {
    PG_RETURN_BYTEA_P(fit_state_serialize((const FitState *)PG_GETARG_POINTER(0)));
}

/* The combine function reads the serialized form, so that the rows are copied only once. */
SQL_FUNCTION(linreg_fit_deserialize) {
    get_aggregate_context(fcinfo);
    PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}

SQL_FUNCTION(linreg_fit_combine) {
    if (PG_ARGISNULL(1)) {
        fcinfo->isnull = PG_ARGISNULL(0);
        return PG_GETARG_DATUM(0);
    }
    const bytea *serialized = (const bytea *)PG_GETARG_POINTER(1);
    FitState *other = fit_state_dereference(serialized);
    if (other != nullptr && PG_ARGISNULL(0))
        PG_RETURN_POINTER(other);
    FitState *state = get_fit_state(fcinfo);
    fit_state_merge(state, other != nullptr ? fit_state_serialize(other) : serialized);
    PG_RETURN_POINTER(state);
}

static Model *fit_rows(const FitCall *call, const RowStore *store) {
    const FitPlan *plan = call->plan;
    uint32_t **representatives = NEW(uint32_t *, plan->key_count);
    for (int k = 0; k < plan->key_count; k++) {
        int input = plan->key_inputs[k];
        const ValueClasses *classes =
            call->is_read_as_text[input]
                ? value_classes_create(call->binding, input, store->keys[k].values, false)
                : nullptr;
        if (classes != nullptr)
            representatives[k] = value_classes_get_representatives(classes);
    }
    return fit_stored_group(
        &(StoredGroup){plan, store, call->binding->source->batch.formats, representatives});
}

SQL_FUNCTION(linreg_fit_final) {
    const FitState *state = (const FitState *)PG_GETARG_POINTER(0);
    Model *model = nullptr;
    if (state->signature == nullptr) {
        model =
            ols_fit(design_create_from_arrays(stats_create((StatsDescriptor){}), true), nullptr);
    } else {
        const FitCall *call = find_call(get_call_site(fcinfo), state->signature, nullptr);
        model =
            state->rows != nullptr
                ? fit_rows(call, state->rows)
                : fit_group_statistics(call->plan, stats_copy(state_get_stats(&state->statistics)));
    }
    ((Stats *)model->design->stats)->counts.skipped += state->null_row_count;
    return make_model_result(model, fcinfo);
}
