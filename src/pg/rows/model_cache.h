/* Decodes a model argument once per call site, however many rows it is passed on. */
#pragma once

#include "core/model/observation.h"
#include "core/model/stored_rows.h"
#include "pg/rows/binding.h"
#include "pg/types/values.h"

typedef struct LoadedModel {
    RowSink sink;
    EncodedRow *latest_row; /* set by the consumer */
    Model *model;
    const Detail *detail;
    uint64 id;               /* unique in the process, and not 0 */
    const bool *is_excluded; /* by predictor; null if the method does not select terms */
    /* Created on demand: */
    Observer *observer;
    struct LoadedModel *binding_owner; /* itself, or the shared model of its call site */
    LevelDictionary *levels;
    Binding *binding;
    struct JsonReader *json_reader;
    struct EffectReader *effects; /* of `binding`, if the model has fixed effects */
    bool seeks_weight;            /* `binding` was created to read the model's weight column */
    int weight_input;             /* of `binding`, or NO_INDEX */
    Row effect_row;               /* the latest row, with its fixed effects in its offset */
} LoadedModel;

/* Returns `model` decoded. Valid until `site` loads another, so no state may point into it. */
LoadedModel *load_model(CallSite *site, Datum model);

/* Returns `model` decoded in the current memory context, outside any cache. */
LoadedModel *decode_uncached_model(Datum model);
/*
 * Decodes `loaded` again, in the current memory context and outside any cache. `detail` must equal
 * that of `loaded`, and last as long as the result.
 */
LoadedModel *copy_loaded_model(const LoadedModel *loaded, const Detail *detail);
/* Returns whether `model` has the form and the value that `loaded` was decoded from. */
bool is_loaded_from(const LoadedModel *loaded, Datum model);

/* Returns the observer of `loaded`, which must be a least-squares model with estimates. */
static inline const Observer *get_observer(LoadedModel *loaded) {
    if (unlikely(loaded->observer == nullptr))
        loaded->observer = observer_create(loaded->model);
    return loaded->observer;
}
