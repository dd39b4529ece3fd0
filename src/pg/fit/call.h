/* The constant arguments of linreg_fit, bound to the type of its rows. */
#pragma once

#include "pg/rows/binding.h"

#include "formula/fit/plan.h"

constexpr int FORMULA_ARGUMENT = 1;
constexpr int DATA_ARGUMENT = 2;
constexpr int OPTIONS_ARGUMENT = 3;

/* All that a process needs to bind a call. It is flat, and valid in any process of the query. */
typedef struct FitSignature {
    uint32 size;
    /* Two signatures are of the same call if they agree from `type` up to this offset. */
    uint32 identity_end;
    Oid type;
    int32 type_modifier;
    uint32 array_hash; /* of the lengths of the formula's arrays, once the call is bound */
    /*
     * The formula follows, with its NUL, and then the jsonb of the options, if any. After
     * `identity_end` is a row, if the type alone does not describe the columns.
     */
    char data[];
} FitSignature;

/*
 * Returns the signature, without a row, of the `argument_count` `arguments` of a transition
 * function for rows of (`type`, `type_modifier`).
 */
FitSignature *fit_signature_create(const NullableDatum *arguments, int argument_count, Oid type,
                                   int32 type_modifier);
/* Returns a copy of `signature` whose row is `record`, which may be null. */
FitSignature *fit_signature_add_row(const FitSignature *signature, HeapTupleHeader record);
/* Returns whether `a` and `b` are of the same call. */
bool fit_signatures_match(const FitSignature *a, const FitSignature *b);

typedef struct FitCall {
    const FitSignature *signature;
    const FitPlan *plan;
    Binding *binding;      /* whose source has this call as its consumer_data */
    bool *is_read_as_text; /* by input: see bind_grouping_input */
} FitCall;

/*
 * Binds `signature`, which is copied. `record` is a row of its type, or null. Unless `is_batched`,
 * the source has batches of one row.
 */
FitCall *fit_call_create(const FitSignature *signature, HeapTupleHeader record, bool is_batched);
