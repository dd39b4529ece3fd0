/*
 * The second scans as consumers of the fused scan, for a model and options that are the same on
 * every row.
 */
#pragma once

#include "pg/diagnostics/scan_state.h"

extern PGDLLEXPORT Datum linreg_robust_step(FunctionCallInfo fcinfo);
extern PGDLLEXPORT Datum linreg_check_step(FunctionCallInfo fcinfo);
extern PGDLLEXPORT Datum linreg_plot_step(FunctionCallInfo fcinfo);

extern const RowConsumer ROBUST_CONSUMER;
extern const RowConsumer CHECK_CONSUMER;
extern const RowConsumer PLOT_CONSUMER;

typedef struct SecondScanSink {
    RowSink sink;
    MemoryContext memory;
    SecondScan *scan; /* null before the first row, and for a NULL model */
} SecondScanSink;

/* The members of those consumers; see RowConsumer. `kind` is the aggregate. */
const Binding *second_scan_bind(const SecondScanKind *kind, const NullableDatum *arguments,
                                int argument_count, Oid type_id, int32 type_modifier);
void second_scan_prepare(RowSource *source, int row_count);
void second_scan_consume(RowSource *source, int row_count);
void second_scan_initialize(RowSink *sink, MemoryContext memory);
NullableDatum second_scan_get_partial_state(const RowSink *sink);

/* Defines the RowConsumer `name` for the SecondScanKind `kind`. */
#define DEFINE_SECOND_SCAN_CONSUMER(name, kind)                                                    \
    static const Binding *bind_call(const NullableDatum *arguments, int argument_count,            \
                                    Oid type_id, int32 type_modifier) {                            \
        return second_scan_bind(&(kind), arguments, argument_count, type_id, type_modifier);       \
    }                                                                                              \
    const RowConsumer name = {.prepare = second_scan_prepare,                                      \
                              .consume = second_scan_consume,                                      \
                              .state_size = sizeof(SecondScanSink),                                \
                              .initialize = second_scan_initialize,                                \
                              .get_partial_state = second_scan_get_partial_state,                  \
                              .bind = bind_call}
