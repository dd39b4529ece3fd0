#include "pg/rows/model_batch.h"

void collect_model_rows(ModelRows *rows, LoadedModel *loaded, EncodedRow *encoded_rows,
                        int row_count) {
    int count = 0;
    int unseen_level_count = 0;
    for (EncodedRow *encoded = encoded_rows; encoded < encoded_rows + row_count; encoded++) {
        resolve_unseen_combination(loaded->model, encoded);
        rows->items[count] = &encoded->row;
        count += encoded->status == ROW_ENCODED;
        unseen_level_count += encoded->status == ROW_UNSEEN_LEVEL;
    }
    rows->loaded = loaded;
    rows->count = count;
    rows->unseen_level_count = unseen_level_count;
}

static void prepare_batch(RowSource *source, int row_count) {
    prepare_model_rows(((const ModelBatch *)source->consumer_data)->loaded, source, row_count);
}

static void consume_batch(RowSource *source, int row_count) {
    ModelBatch *batch = source->consumer_data;
    batch->key_size = 0;
    ModelRows rows;
    collect_model_rows(&rows, batch->loaded, source->rows, row_count);
    batch->callback(batch->state, &rows);
}

static const RowConsumer BATCH_CONSUMER = {.prepare = prepare_batch, .consume = consume_batch};

static void allocate_keys(ModelBatch *batch) {
    constexpr size_t MEAN_KEY_SIZE = 32;
    const TupleInputs *inputs = &batch->loaded->binding->inputs;
    const RowBatch *rows = &batch->source->batch;
    batch->keys = NEW(DictionaryKey *, inputs->count);
    for (int i = 0; i < inputs->count; i++)
        if (inputs->items[i].is_category)
            batch->keys[batch->category_count++] = row_batch_get_keys(rows, i);
    batch->key_capacity = MEAN_KEY_SIZE * (size_t)batch->category_count * (size_t)rows->capacity;
    batch->key_bytes = palloc(batch->key_capacity + sizeof(uint64));
}

ModelBatch *model_batch_create(LoadedModel *loaded, FunctionCallInfo fcinfo, RowArguments positions,
                               ModelRowsCallback callback, void *state) {
    ModelBatch *batch = palloc(sizeof(ModelBatch));
    *batch = (ModelBatch){.loaded = loaded,
                          .function = fcinfo->flinfo->fn_oid,
                          .positions = positions,
                          .callback = callback,
                          .state = state};
    if (positions.has_data) {
        Datum data = PG_GETARG_DATUM(positions.last);
        HeapTupleHeader record = DatumGetHeapTupleHeader(data);
        loaded->seeks_weight = positions.weight == 0;
        bind_model(loaded, open_record_type(record), true, MAX_BATCH_ROWS);
        if (PointerGetDatum(record) != data)
            pfree(record);
        batch->source = loaded->binding->source;
        allocate_keys(batch);
    } else {
        batch->source =
            create_model_array_source(loaded->model->design->coefficient_count - 1, MAX_BATCH_ROWS);
    }
    batch->source->consumer_data = batch;
    return batch;
}

void model_batch_flush(ModelBatch *batch) {
    if (batch->source->batch.row_count > 0)
        row_source_flush(batch->source, &BATCH_CONSUMER);
}

/* Copies the bytes of the keys in row `row_index` of `batch`. Returns false if they do not fit. */
static inline bool try_copy_keys(ModelBatch *batch, int row_index) {
    size_t offset = batch->key_size;
    for (int k = 0; k < batch->category_count; k++) {
        DictionaryKey *key = &batch->keys[k][row_index];
        size_t size = key->size;
        if (size == 0)
            continue;
        if (unlikely(size > batch->key_capacity - offset))
            return false;
        char *copy = batch->key_bytes + offset;
        /* A short key is its word, in little-endian order. */
        uint64 word = load_word((const char *)&key->word, sizeof word);
        if (likely(size <= sizeof word))
            memcpy(copy, &word, sizeof word);
        else
            memcpy(copy, key->data, size);
        key->data = copy;
        offset += size;
    }
    batch->key_size = offset;
    return true;
}

static inline bool try_append_record(ModelBatch *batch, Datum data, double weight) {
    const Binding *binding = batch->loaded->binding;
    HeapTupleHeader record = find_expanded_tuple(binding, data);
    if (record == nullptr) {
        record = DatumGetHeapTupleHeader(data);
        if (!binding_matches_record(binding, record))
            return false;
    }
    push_record(binding, record, weight, &BATCH_CONSUMER, &batch->loaded->sink);
    int row_index = batch->source->batch.row_count - 1;
    if (batch->category_count > 0 && row_index >= 0 &&
        batch->source->rows[row_index].status != ROW_SKIPPED && !try_copy_keys(batch, row_index))
        model_batch_flush(batch);
    return true;
}

bool model_batch_try_append(ModelBatch *batch, CallSite *site, const NullableDatum *arguments) {
    RowArguments positions = batch->positions;
    double weight = get_row_weight(arguments, positions);
    if (weight == 0 || arguments[positions.first].isnull || arguments[positions.last].isnull)
        return true;
    if (positions.has_data)
        return try_append_record(batch, arguments[positions.last].value, weight);
    Float8Array x = get_numbers_argument(site, arguments, positions.last, "x");
    if (FIRST_PREDICTOR_COLUMN + x.count != batch->source->descriptor.column_count)
        return false;
    push_arrays(batch->source, (Float8Array){.count = 1, .data = &arguments[positions.first].value},
                x, nullptr, weight, &BATCH_CONSUMER, &batch->loaded->sink);
    return true;
}
