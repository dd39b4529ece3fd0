/* A formula bound to a row type: the source of that type's rows. */
#pragma once

#include "pg/support/pg.h"

#include "access/htup.h"
#include "utils/typcache.h"

#include "pg/compat/row_version.h"
#include "pg/rows/tuple_inputs.h"

typedef struct Binding {
    RowSource *source;
    TupleInputs inputs;
    TupleDesc type;
    TupleDeformer deformer;
    /* The identity of `type`, since a table can be altered between two calls. */
    Oid type_id;
    int32 type_modifier;
    const TypeCacheEntry *type_entry;
    uint64 type_version;
    /* Unless NIL, the formula needs array lengths, and one of these must be NULL in each row. */
    List *unsized_arrays;
} Binding;

/* The columns of a row type, and its binding before that has inputs. */
typedef struct RowType {
    Binding *binding;
    ColumnList columns;
    int *attributes; /* by column; dropped attributes have no column */
} RowType;

/*
 * Describes the row type (`type_id`, `type_modifier`). `record` is a value of it, whose first field
 * can hold the column names, or null.
 */
RowType open_row_type(Oid type_id, int32 type_modifier, HeapTupleHeader record);
/* Describes the row type of `record`. */
RowType open_record_type(HeapTupleHeader record);
/*
 * Completes the binding of `row_type` with the inputs of `encoder`, which was created for its
 * columns, as a source of rows with `descriptor`.
 */
Binding *binding_create_from_encoder(const RowType *row_type, Encoder *encoder,
                                     StatsDescriptor descriptor);

/* Raises the error for a formula argument that is NULL. */
[[noreturn]] void raise_null_formula(void);

/* Returns the UTF-8 text of the argument `formula`. Raises an error if it is NULL. */
const char *get_formula_text(NullableDatum formula);

/*
 * Parses `formula` and binds it to the row type (`type`, `type_modifier`), for statistics with
 * `flags`. Unless `is_batched`, each row is passed to its consumer as soon as it is read.
 */
Binding *binding_create_from_text(const char *formula, Oid type, int32 type_modifier,
                                  unsigned flags, bool is_batched);
/* As binding_create_from_text with `formula` and `flags`, for the type of `record`, unbatched. */
Binding *binding_create_from_record(const char *formula, HeapTupleHeader record, unsigned flags);

/* Returns whether `binding` is bound to the current layout of (`type_id`, `type_modifier`). */
static inline bool binding_matches_type(const Binding *binding, Oid type_id, int32 type_modifier) {
    return binding->type_id == type_id && binding->type_modifier == type_modifier &&
           (binding->type_entry == nullptr ||
            binding->type_entry->tupDesc_identifier == binding->type_version);
}

/* Returns whether `record` has the type that `binding` is bound to. */
static inline bool binding_matches_record(const Binding *binding, HeapTupleHeader record) {
    return binding_matches_type(binding, HeapTupleHeaderGetTypeId(record),
                                HeapTupleHeaderGetTypMod(record)) &&
           (binding->unsized_arrays == NIL || has_null_attribute(record, binding->unsized_arrays));
}

/*
 * Reads `tuple`, which has the type of `binding` but need not be a datum, as a row of `weight` for
 * the state `sink` of `consumer`.
 */
[[gnu::always_inline]] static inline void push_tuple(const Binding *binding, HeapTupleHeader tuple,
                                                     double weight, const RowConsumer *consumer,
                                                     RowSink *sink) {
    RowWriter writer = get_row_writer(binding->source, sink);
    bool has_null =
        write_tuple_inputs(writer, &binding->inputs, deform_tuple(&binding->deformer, tuple));
    row_writer_commit(writer, has_null, weight, consumer);
    row_writer_prefetch(writer);
}

/* As push_tuple with `binding`, `weight`, `consumer` and `sink`, for the datum `record`. */
[[gnu::always_inline]] static inline void push_record(const Binding *binding,
                                                      HeapTupleHeader record, double weight,
                                                      const RowConsumer *consumer, RowSink *sink) {
    check_row_version(record, binding->type);
    push_tuple(binding, record, weight, consumer, sink);
}
