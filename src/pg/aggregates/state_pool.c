#include "pg/aggregates/state_pool.h"

#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "lib/ilist.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

struct StatePool {
    dlist_node link;
    ExprContext *context;
    MemoryContext memory;
    MemoryContextCallback on_reset;
    BufFile *file;
    int64 file_size;
};

/* A run of whole records in the file. Each is preceded there by the state's previous run. */
typedef struct Extent {
    int64 offset;
    int64 size; /* 0 for none */
} Extent;

constexpr size_t BUFFER_SIZE = 1024 - sizeof(Extent) - sizeof(size_t);

struct DeferredInput {
    Extent latest;
    size_t buffered_size;
    char buffer[BUFFER_SIZE];
};

typedef enum DeferredKind : uint8 { DEFERRED_ROW, DEFERRED_STATS } DeferredKind;

static dlist_head live_pools = DLIST_STATIC_INIT(live_pools);

static void unlink_pool(void *pool) {
    dlist_delete(&((StatePool *)pool)->link);
}

StatePool *get_state_pool(ExprContext *context) {
    dlist_iter iterator;
    dlist_foreach(iterator, &live_pools) {
        StatePool *pool = dlist_container(StatePool, link, iterator.cur);
        if (pool->context == context)
            return pool;
    }
    MemoryContext memory =
        AllocSetContextCreate(context->ecxt_per_tuple_memory, "linreg statistics", 0,
                              ALLOCSET_DEFAULT_INITSIZE, 32 * ALLOCSET_DEFAULT_INITSIZE);
    StatePool *pool = MemoryContextAlloc(memory, sizeof(StatePool));
    *pool = (StatePool){
        .context = context, .memory = memory, .on_reset = {.func = unlink_pool, .arg = pool}};
    dlist_push_head(&live_pools, &pool->link);
    MemoryContextRegisterResetCallback(memory, &pool->on_reset);
    return pool;
}

MemoryContext state_pool_get_memory(const StatePool *pool) {
    return pool->memory;
}

/* Other aggregates may have a context for each group, so child contexts are not counted. */
static Size get_allocated_size(const StatePool *pool) {
    return MemoryContextMemAllocated(pool->memory, false) +
           MemoryContextMemAllocated(pool->context->ecxt_per_tuple_memory, false);
}

bool state_pool_is_full(const StatePool *pool) {
    return get_allocated_size(pool) > get_hash_memory_limit();
}

bool state_pool_has_spare_memory(const StatePool *pool) {
    return get_allocated_size(pool) < get_hash_memory_limit() / 2;
}

/* After an error, the file's resource owner closes it instead. */
static void close_file(Datum pool) {
    BufFileClose(((StatePool *)DatumGetPointer(pool))->file);
}

static void seek_file(const StatePool *pool, int64 offset) {
    if (BufFileSeek(pool->file, 0, offset, SEEK_SET) != 0)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not seek in a temporary file of linreg"));
}

static void write_extent(StatePool *pool, DeferredInput *deferred, const char *data, size_t size) {
    if (pool->file == nullptr) {
        MemoryContext caller = MemoryContextSwitchTo(pool->memory);
        pool->file = BufFileCreateTemp(false);
        MemoryContextSwitchTo(caller);
        RegisterExprContextCallback(pool->context, close_file, PointerGetDatum(pool));
    }
    seek_file(pool, pool->file_size);
    BufFileWrite(pool->file, &deferred->latest, sizeof(Extent));
    BufFileWrite(pool->file, (char *)data, size);
    deferred->latest = (Extent){pool->file_size, (int64)size};
    pool->file_size += (int64)(sizeof(Extent) + size);
}

static void append_record(StatePool *pool, DeferredInput **slot, const Bytes *record) {
    if (*slot == nullptr)
        *slot = MemoryContextAllocZero(pool->memory, sizeof(DeferredInput));
    DeferredInput *deferred = *slot;
    if (record->size > BUFFER_SIZE) {
        write_extent(pool, deferred, record->data, record->size);
        return;
    }
    if (deferred->buffered_size + record->size > BUFFER_SIZE) {
        write_extent(pool, deferred, deferred->buffer, deferred->buffered_size);
        deferred->buffered_size = 0;
    }
    memcpy(deferred->buffer + deferred->buffered_size, record->data, record->size);
    deferred->buffered_size += record->size;
}

void defer_row(StatePool *pool, DeferredInput **deferred, const TermExpander *expander,
               int row_index, double weight) {
    Bytes record = {};
    bytes_put_u8(&record, DEFERRED_ROW);
    bytes_put(&record, &weight, sizeof weight);
    for (int v = 0; v < expander->formula->variable_count; v++) {
        const FormulaVariable *variable = &expander->formula->variables[v];
        const VariableValues *values = &expander->variables[v];
        for (int c = 0; c < get_evaluated_component_count(variable); c++) {
            dd number = get_variable_value(values, row_index, c);
            if (variable->is_category) {
                Label label = format_level(values->format, &values->keys[row_index], &number.hi);
                bytes_put_sized(&record, label.text, label.size);
            }
            bytes_put(&record, &number, sizeof number);
        }
    }
    append_record(pool, deferred, &record);
}

void defer_merge(StatePool *pool, DeferredInput **deferred, const Stats *stats) {
    Bytes record = {};
    bytes_put_u8(&record, DEFERRED_STATS);
    bytes_put_sized(&record, stats, stats_get_size(stats));
    append_record(pool, deferred, &record);
}

/* Creates an expander of `formula` for one row, whose variables apply_row writes to. */
static TermExpander *create_deferred_expander(const Formula *formula) {
    TermExpander *expander =
        term_expander_create(formula, nullptr, find_required_variables(formula, nullptr), true, 1);
    for (int v = 0; v < formula->variable_count; v++) {
        const dd *numbers = NEW(dd, get_evaluated_component_count(&formula->variables[v]));
        expander->variables[v] = (VariableValues){.hi = &numbers->hi,
                                                  .lo = &numbers->lo,
                                                  .component_stride = 2,
                                                  .keys = NEW(DictionaryKey, 1)};
    }
    return expander;
}

static void apply_row(ByteReader *in, StatsBuilder *builder, TermExpander *expander) {
    const Formula *formula = expander->formula;
    double weight;
    memcpy(&weight, byte_reader_read(in, sizeof weight), sizeof weight);
    for (int v = 0; v < formula->variable_count; v++) {
        const VariableValues *values = &expander->variables[v];
        if (formula->variables[v].is_category) {
            size_t size = (size_t)byte_reader_read_u32(in, INT32_MAX);
            *(DictionaryKey *)values->keys = create_bytes_key(byte_reader_read(in, size), size);
        }
        size_t size = (size_t)get_evaluated_component_count(&formula->variables[v]) * sizeof(dd);
        memcpy((double *)values->hi, byte_reader_read(in, size), size);
    }
    EncodedRow encoded = {.levels = builder->levels, .miss_action = MISS_ADD, .row.weight = weight};
    term_expander_expand(expander, 0, 1, &encoded);
    stats_builder_add_row(builder, &encoded.row);
}

static ByteReader read_extent(const StatePool *pool, Extent *extent) {
    size_t size = sizeof(Extent) + (size_t)extent->size;
    char *data = palloc(size);
    seek_file(pool, extent->offset);
    if (BufFileRead(pool->file, data, size) != size)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not read a temporary file of linreg"));
    memcpy(extent, data, sizeof(Extent));
    return byte_reader_create(data + sizeof(Extent), size - sizeof(Extent));
}

void apply_deferred_input(StatePool *pool, const DeferredInput *deferred, StatsBuilder *builder) {
    TermExpander *expander = create_deferred_expander(builder->levels->formula);
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "linreg deferred input",
                                                  ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    ByteReader in = byte_reader_create(deferred->buffer, deferred->buffered_size);
    for (Extent next = deferred->latest;; in = read_extent(pool, &next)) {
        CHECK_FOR_INTERRUPTS();
        while (byte_reader_get_remaining_size(&in) > 0) {
            if (byte_reader_read_u8(&in, DEFERRED_STATS) == DEFERRED_ROW) {
                apply_row(&in, builder, expander);
                continue;
            }
            size_t size = (size_t)byte_reader_read_u32(&in, INT32_MAX);
            stats_builder_merge(builder, memcpy(palloc(size), byte_reader_read(&in, size), size),
                                UPDATE_ADD);
        }
        if (next.size == 0)
            break;
        MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
}
