#include "pg/rows/model_rows.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "core/model/estimability.h"
#include "pg/rows/effect_reader.h"
#include "pg/rows/json_row.h"
#include "pg/rows/shared_model.h"
#include "pg/support/text.h"

[[gnu::always_inline]] inline void check_argument_form(const Design *design, bool has_data) {
    if (has_data && design->formula == nullptr)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the model was fitted to arrays, so it cannot read a row"),
                errhint("Pass x as an array, in the order that it was fitted in."));
    if (!has_data && design->formula != nullptr)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the model was fitted to the formula %s, so it reads a row",
                       from_utf8(design->formula)),
                errhint("Pass a row with the formula's columns, written as t.*."));
}

[[noreturn]] static void raise_length_mismatch(const Design *design, int element_count) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("x has %d elements, but the model was fitted to %d predictors", element_count,
                   design->coefficient_count - 1),
            errhint("Pass the x that the statistics were computed from, with no element for "
                    "the intercept."));
}

/* Sets the levels of `loaded`, unless it has them. They share the formula of `owner`. */
static void load_levels(LoadedModel *loaded, const LoadedModel *owner) {
    if (loaded->levels != nullptr)
        return;
    const Design *design = loaded->model->design;
    StatsDescriptor descriptor = stats_get_descriptor(design->stats);
    loaded->levels = owner == loaded
                         ? level_dictionary_read(descriptor)
                         : level_dictionary_read_cells(descriptor, owner->levels->formula);
    level_dictionary_zero_origins(loaded->levels, design->unshift == nullptr);
}

void bind_model(LoadedModel *loaded, RowType type, bool has_response, int capacity) {
    load_levels(loaded, loaded);
    const Model *model = loaded->model;
    Encoder *encoder =
        encoder_create(loaded->levels->formula, &type.columns,
                       has_response ? nullptr : model_find_required_terms(model), capacity);
    loaded->binding = nullptr;
    /* A row to predict need not have the weight column. */
    const char *weight_column = loaded->seeks_weight ? model_get_weight_column(model) : nullptr;
    loaded->weight_input =
        weight_column != nullptr &&
                (has_response || name_index_find(type.columns.names, weight_column) != NOT_FOUND)
            ? add_named_input(encoder, &type.columns, weight_column, TYPE_UNKNOWN, false)
            : NO_INDEX;
    if (model->effects != nullptr)
        loaded->effects = effect_reader_create(model->effects, &type.columns, encoder);
    Binding *binding = binding_create_from_encoder(&type, encoder, (StatsDescriptor){});
    if (model->effects != nullptr)
        effect_reader_bind(loaded->effects, binding, &type.columns);
    loaded->binding = binding;
}

static void create_binding(LoadedModel *loaded, HeapTupleHeader record, bool has_response) {
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(loaded));
    bind_model(loaded, open_record_type(record), has_response, 1);
    MemoryContextSwitchTo(caller);
}

/* The shared model is bound only once, because its memory lasts as long as the call site. */
static pg_noinline void bind_record(CallSite *site, LoadedModel *loaded, HeapTupleHeader record,
                                    bool has_response) {
    LoadedModel *owner = get_binding_owner(site, loaded);
    if (owner != loaded && owner->binding == nullptr) {
        owner->seeks_weight = loaded->seeks_weight;
        create_binding(owner, record, has_response);
    }
    if (owner == loaded || owner->seeks_weight != loaded->seeks_weight ||
        !binding_matches_record(owner->binding, record)) {
        create_binding(loaded, record, has_response);
        return;
    }
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(loaded));
    load_levels(loaded, owner);
    MemoryContextSwitchTo(caller);
    loaded->binding = owner->binding;
    loaded->weight_input = owner->weight_input;
}

/* Returns the tuple of the composite `data`, and binds `loaded` to its type. */
static inline HeapTupleHeader get_bound_tuple(CallSite *site, LoadedModel *loaded, Datum data,
                                              bool has_response) {
    HeapTupleHeader record =
        loaded->binding != nullptr ? find_expanded_tuple(loaded->binding, data) : nullptr;
    if (record != nullptr)
        return record;
    record = DatumGetHeapTupleHeader(data);
    if (loaded->binding == nullptr || !binding_matches_record(loaded->binding, record))
        bind_record(site, loaded, record, has_response);
    return record;
}

RowSource *create_model_array_source(int predictor_count, int capacity) {
    StatsDescriptor descriptor = {.response_count = 1,
                                  .column_count = FIRST_PREDICTOR_COLUMN + predictor_count};
    return row_source_create(descriptor, nullptr, capacity);
}

static pg_noinline void replace_site_source(CallSite *site, int predictor_count) {
    MemoryContext caller = MemoryContextSwitchTo(site->memory);
    row_source_replace(&site->array_source, create_model_array_source(predictor_count, 1));
    MemoryContextSwitchTo(caller);
}

[[gnu::always_inline]] inline void prepare_model_rows(const LoadedModel *loaded, RowSource *source,
                                                      int row_count) {
    if (source->encoder == nullptr)
        return;
    for (int r = 0; r < row_count; r++) {
        source->rows[r].levels = loaded->levels;
        source->rows[r].miss_action = MISS_REPORT;
        if (unlikely(loaded->weight_input != NO_INDEX))
            read_weight_column(source, r, loaded->weight_input);
    }
}

static void prepare_single_row(RowSource *source, int row_count) {
    prepare_model_rows((const LoadedModel *)source->sinks[0], source, row_count);
}

static void consume_model_rows(RowSource *source, int row_count) {
    for (int r = 0; r < row_count; r++)
        ((LoadedModel *)source->sinks[r])->latest_row = &source->rows[r];
}

static const JsonReader *get_json_reader(CallSite *site, LoadedModel *loaded) {
    LoadedModel *owner = get_binding_owner(site, loaded);
    if (owner->json_reader == nullptr)
        owner->json_reader = json_reader_create(owner->model);
    return owner->json_reader;
}

static const RowConsumer MODEL_CONSUMER = {.prepare = prepare_single_row,
                                           .consume = consume_model_rows};

[[gnu::always_inline]] static inline const EncodedRow *
read_model_row(CallSite *site, LoadedModel *loaded, const NullableDatum *arguments,
               const RowArguments *positions, bool has_response, bool seeks_weight, Jsonb *json) {
    static const EncodedRow SKIPPED_ROW = {.status = ROW_SKIPPED};
    const Design *design = loaded->model->design;
    double weight = get_row_weight(arguments, *positions);
    if (weight == 0 || arguments[positions->first].isnull || arguments[positions->last].isnull ||
        design->gram.column_count == 0)
        return &SKIPPED_ROW;
    check_argument_form(design, positions->has_data);

    if (positions->has_data) {
        if (unlikely(loaded->seeks_weight != seeks_weight)) {
            loaded->seeks_weight = seeks_weight;
            loaded->binding = nullptr;
        }
        Datum data = json != nullptr ? json_reader_read_record(get_json_reader(site, loaded), json)
                                     : arguments[positions->last].value;
        HeapTupleHeader record = get_bound_tuple(site, loaded, data, has_response);
        push_record(loaded->binding, record, weight, &MODEL_CONSUMER, &loaded->sink);
    } else {
        static const double ZERO = 0;
        Float8Array x = json != nullptr
                            ? json_reader_read_array(get_json_reader(site, loaded), json)
                            : get_numbers_argument(site, arguments, positions->last, "x");
        if (x.count != design->coefficient_count - 1)
            raise_length_mismatch(design, x.count);
        if (site->array_source == nullptr ||
            site->array_source->descriptor.column_count != FIRST_PREDICTOR_COLUMN + x.count)
            replace_site_source(site, x.count);
        Float8Array y = {.count = 1,
                         .data = has_response ? (const void *)&arguments[positions->first].value
                                              : &ZERO};
        push_arrays(site->array_source, y, x, has_response ? nullptr : loaded->is_excluded, weight,
                    &MODEL_CONSUMER, &loaded->sink);
    }
    EncodedRow *encoded = loaded->latest_row;
    resolve_unseen_combination(loaded->model, encoded);
    return encoded;
}

const Row *read_predictors(CallSite *site, LoadedModel *loaded, const NullableDatum *arguments,
                           int position, bool seeks_weight) {
    Oid type = site->argument_types[position];
    RowArguments positions = {position, position, 0, type == RECORDOID};
    Jsonb *json = nullptr;
    if (unlikely(is_json_argument(type, arguments[position]))) {
        json = get_json_argument(type, arguments[position].value);
        positions.has_data = loaded->model->design->formula != nullptr;
    }
    const EncodedRow *encoded =
        read_model_row(site, loaded, arguments, &positions, false, seeks_weight, json);
    if (encoded->status != ROW_ENCODED)
        return nullptr;
    if (likely(loaded->effects == nullptr))
        return model_is_estimable(loaded->model, &encoded->row) ? &encoded->row : nullptr;
    loaded->effect_row = encoded->row;
    loaded->effect_row.offset += effect_reader_sum(loaded->effects, &encoded->row);
    return &loaded->effect_row;
}

const EncodedRow *read_observation(CallSite *site, LoadedModel *loaded,
                                   const NullableDatum *arguments, const RowArguments *positions) {
    return read_model_row(site, loaded, arguments, positions, true, positions->weight == 0,
                          nullptr);
}
