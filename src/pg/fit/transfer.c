#include "pg/fit/transfer.h"

#include "pg/support/shared_files.h"

/* The first byte of a serialized state. */
typedef enum StateForm {
    FORM_REFERENCE,
    FORM_EMPTY, /* only NULL rows */
    FORM_STATISTICS,
    FORM_ROWS,
    FORM_FILE,
} StateForm;

static Bytes begin_state(StateForm form) {
    Bytes out = {};
    bytes_put_u32(&out, 0); /* the varlena header */
    bytes_put_u8(&out, form);
    return out;
}

static bytea *end_state(Bytes out) {
    SET_VARSIZE(out.data, out.size);
    return (bytea *)out.data;
}

/* Returns an aligned copy. */
static void *read_sized_bytes(ByteReader *in) {
    ByteReader bytes = byte_reader_read_sized(in);
    size_t size = byte_reader_get_remaining_size(&bytes);
    return memcpy(palloc(size), bytes.cursor, size);
}

static void write_records(const RowTable *table, StateForm form, Bytes *out) {
    SharedFileName name;
    BufFile *file = form == FORM_FILE ? shared_file_create(&name) : nullptr;
    spool_rewind(table->spool);
    for (SpoolChunk chunk; spool_read_chunk(table->spool, &chunk);)
        if (file != nullptr)
            BufFileWrite(file, (void *)chunk.data, chunk.size);
        else
            bytes_put(out, chunk.data, chunk.size);
    if (file != nullptr) {
        BufFileClose(file);
        bytes_put_sized(out, &name, sizeof name);
    }
}

static StateForm choose_form(const FitState *state) {
    constexpr size_t MAX_INLINE_SIZE = 64 << 20;
    if (state->rows == nullptr)
        return state->signature != nullptr ? FORM_STATISTICS : FORM_EMPTY;
    size_t size = (size_t)state->rows->table.row_count * state->rows->table.record_size;
    return size > Min(spool_get_memory_limit(), MAX_INLINE_SIZE) ? FORM_FILE : FORM_ROWS;
}

bytea *fit_state_serialize(const FitState *state) {
    StateForm form = choose_form(state);
    Bytes out = begin_state(form);
    bytes_put_words(&out, &state->null_row_count, 1);
    if (form != FORM_EMPTY)
        bytes_put_sized(&out, state->signature, state->signature->size);
    if (form == FORM_STATISTICS) {
        const Stats *stats = state_get_stats(&state->statistics);
        bytes_put_sized(&out, stats, stats_get_size(stats));
    } else if (form != FORM_EMPTY) {
        row_store_write_header(state->rows, &out);
        write_records(&state->rows->table, form, &out);
    }
    return end_state(out);
}

bytea *fit_state_create_reference(const FitState *state) {
    Bytes out = begin_state(FORM_REFERENCE);
    bytes_put(&out, (const void *)&state, sizeof(FitState *));
    return end_state(out);
}

FitState *fit_state_dereference(const bytea *serialized) {
    FitState *state = nullptr;
    if (VARDATA_ANY(serialized)[0] == FORM_REFERENCE)
        memcpy((void *)&state, VARDATA_ANY(serialized) + 1, sizeof(FitState *));
    return state;
}

static void import_records(const RowImport *import, const char *records, size_t size) {
    CHECK_FOR_INTERRUPTS();
    for (size_t offset = 0; offset < size; offset += import->store->table.record_size)
        row_import_add(import, records + offset);
}

static void import_file(const RowImport *import, const SharedFileName *name) {
    size_t buffer_size = RECORD_BATCH_ROWS * import->store->table.record_size;
    char *buffer = palloc(buffer_size);
    BufFile *file = shared_file_open(name);
    for (size_t size; (size = BufFileRead(file, buffer, buffer_size)) > 0;)
        import_records(import, buffer, size);
    BufFileClose(file);
}

void fit_state_merge(FitState *state, const bytea *serialized) {
    ByteReader in = byte_reader_create(VARDATA_ANY(serialized), VARSIZE_ANY_EXHDR(serialized));
    StateForm form = (StateForm)byte_reader_read_u8(&in, FORM_FILE);
    int64 null_row_count;
    byte_reader_read_words(&in, &null_row_count, 1);
    state->null_row_count += null_row_count;
    if (form == FORM_EMPTY)
        return;
    fit_state_set_signature(state, read_sized_bytes(&in));
    if (form == FORM_STATISTICS) {
        state_merge(&state->statistics, read_sized_bytes(&in));
        return;
    }
    RowImport import = row_import_begin(state->rows, state->signature, &in);
    state->rows = import.store;
    if (form == FORM_FILE)
        import_file(&import, read_sized_bytes(&in));
    else
        import_records(&import, in.cursor, byte_reader_get_remaining_size(&in));
}
