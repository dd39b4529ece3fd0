#include "pg/fit/call.h"

#include "access/htup_details.h"
#include "common/hashfn.h"

#include "pg/fit/options.h"
#include "pg/rows/grouping_types.h"
#include "pg/types/column_names.h"

static FitSignature *finish_signature(Bytes bytes) {
    FitSignature *signature = (FitSignature *)bytes.data;
    signature->size = (uint32)bytes.size;
    return signature;
}

FitSignature *fit_signature_create(const NullableDatum *arguments, int argument_count, Oid type,
                                   int32 type_modifier) {
    Bytes bytes = {};
    bytes_put(&bytes, &(FitSignature){.type = type, .type_modifier = type_modifier},
              sizeof(FitSignature));
    bytes_put_string(&bytes, get_formula_text(arguments[FORMULA_ARGUMENT]));
    if (argument_count > OPTIONS_ARGUMENT && !arguments[OPTIONS_ARGUMENT].isnull) {
        const struct varlena *json = PG_DETOAST_DATUM(arguments[OPTIONS_ARGUMENT].value);
        bytes_put(&bytes, json, VARSIZE(json));
    }
    FitSignature *signature = finish_signature(bytes);
    signature->identity_end = signature->size;
    return signature;
}

bool fit_signatures_match(const FitSignature *a, const FitSignature *b) {
    return a->identity_end == b->identity_end &&
           memcmp(&a->type, &b->type, a->identity_end - offsetof(FitSignature, type)) == 0;
}

/* Returns an aligned copy of the bytes of `signature` from `start` to `end`, or null if none. */
static void *copy_part(const FitSignature *signature, size_t start, size_t end) {
    return start < end ? memcpy(palloc(end - start), (const char *)signature + start, end - start)
                       : nullptr;
}

FitSignature *fit_signature_add_row(const FitSignature *signature, HeapTupleHeader record) {
    Bytes copy = {};
    bytes_put(&copy, signature, signature->identity_end);
    if (record != nullptr)
        bytes_put(&copy, record, HeapTupleHeaderGetDatumLength(record));
    return finish_signature(copy);
}

/* Returns a hash of the lengths of the arrays that `formula` expands, or 0 if there is none. */
static uint64 hash_array_lengths(const Formula *formula) {
    uint64 hash = 0;
    for (int i = 0; i < formula->input_count; i++)
        if (formula->inputs[i].element_count > 0)
            hash = hash_combine64(hash, (uint64)formula->inputs[i].element_count);
    return hash;
}

static bool has_column_names_field(const FitCall *call) {
    TupleDesc type = call->binding->type;
    return type->natts > 0 && is_column_names_type(TupleDescAttr(type, 0)->atttypid);
}

FitCall *fit_call_create(const FitSignature *signature, HeapTupleHeader record, bool is_batched) {
    if (record == nullptr)
        record = copy_part(signature, signature->identity_end, signature->size);
    const char *formula = pstrdup(signature->data);
    const void *options =
        copy_part(signature, sizeof(FitSignature) + strlen(formula) + 1, signature->identity_end);
    RowType row_type = open_row_type(signature->type, signature->type_modifier, record);

    FitCall *call = NEW(FitCall, 1);
    const FitPlan *plan = call->plan = fit_plan_create(
        formula, parse_fit_options((NullableDatum){PointerGetDatum(options), options == nullptr}),
        &row_type.columns, is_batched);
    call->binding = binding_create_from_encoder(
        &row_type, plan->encoder,
        level_dictionary_get_descriptor(level_dictionary_create(plan->formula), plan->flags));
    RowSource *source = call->binding->source;
    source->consumer_data = call;
    /* Stored rows are encoded in the final function. */
    source->is_identity |= plan->keeps_rows;
    const InputList *inputs = &plan->encoder->inputs;
    call->is_read_as_text = NEW(bool, inputs->count);
    for (int i = 0; i < inputs->count; i++)
        call->is_read_as_text[i] =
            inputs->needs_label[i] &&
            bind_grouping_input(call->binding, i, &plan->columns.items[inputs->columns[i]]);

    uint64 array_hash = hash_array_lengths(plan->formula);
    bool depends_on_row = array_hash != 0 || has_column_names_field(call);
    FitSignature *bound = fit_signature_add_row(signature, depends_on_row ? record : nullptr);
    bound->array_hash = (uint32)array_hash;
    call->signature = bound;
    return call;
}
