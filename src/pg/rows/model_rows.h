/* Reads a row from the arguments of a function that takes a model, in the columns of that model. */
#pragma once

#include "pg/support/pg.h"

#include "utils/expandedrecord.h"

#include "pg/rows/arguments.h"
#include "pg/rows/model_cache.h"

/*
 * The row is valid until the next call for `site`. A model without columns skips every row. A
 * call site must use only one of these two functions.
 */

/*
 * Returns the row of the x or data at `position` in the `arguments` of `site`. Reads only the terms
 * of `loaded`; the others, and y, are 0. Returns null if the row is skipped, has an unseen level,
 * or is not estimable; with fixed effects, its offset has them, and is NaN in those cases. If
 * `seeks_weight`, the row has the weight in the model's weight column, if there is one.
 */
const Row *read_predictors(CallSite *site, LoadedModel *loaded, const NullableDatum *arguments,
                           int position, bool seeks_weight);

/*
 * Returns the row of the y, x or data, and weight at `positions` in the `arguments` of `site`.
 * Without a weight argument, reads the model's weight column. Skips exactly the rows that the fit
 * of `loaded` skipped.
 */
const EncodedRow *read_observation(CallSite *site, LoadedModel *loaded,
                                   const NullableDatum *arguments, const RowArguments *positions);

/* The steps that those functions share with readers of batches: */

/* Raises an error unless `design` is of a formula exactly if the call `has_data`. */
void check_argument_form(const Design *design, bool has_data);
/*
 * Binds `loaded`, whose memory context must be current, to `type`, in batches of `capacity`. Only
 * the required terms are read unless `has_response`.
 */
void bind_model(LoadedModel *loaded, RowType type, bool has_response, int capacity);
/* Creates a source of y and `predictor_count` elements of x, in batches of `capacity`. */
RowSource *create_model_array_source(int predictor_count, int capacity);
/* RowConsumer.prepare for `row_count` rows of `source`, which are read for `loaded`. */
void prepare_model_rows(const LoadedModel *loaded, RowSource *source, int row_count);

/* Returns the tuple of `data` if that is an expanded record of the type of `binding`, or null. */
static inline HeapTupleHeader find_expanded_tuple(const Binding *binding, Datum data) {
    if (!VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(data)))
        return nullptr;
    const ExpandedRecordHeader *expanded = (ExpandedRecordHeader *)DatumGetEOHP(data);
    return (expanded->flags & ER_FLAG_FVALUE_VALID) != 0 &&
                   expanded->er_tupdesc_id == binding->type_version
               ? expanded->fvalue->t_data
               : nullptr;
}

/* Replaces ROW_UNSEEN_COMBINATION in `encoded`. A penalized `model` has the coefficient 0. */
static inline void resolve_unseen_combination(const Model *model, EncodedRow *encoded) {
    if (unlikely(encoded->status == ROW_UNSEEN_COMBINATION))
        encoded->status = model->lambda > 0 ? ROW_ENCODED : ROW_UNSEEN_LEVEL;
}
