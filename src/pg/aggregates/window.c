/* The transition and inverse transition functions of the statistics aggregates in a window. */
#include "pg/aggregates/statistics_consumer.h"

/* A moving aggregate's state never leaves its window, so it has type internal. */
typedef struct WindowState {
    StatsState statistics; /* always expanded */
    UpdateSign sign;       /* of the current row */
    bool needs_restart;
} WindowState;

static void consume_window_rows(RowSource *source, int row_count) {
    for (int r = 0; r < row_count; r++) {
        WindowState *window = (WindowState *)source->sinks[r];
        StatsBuilder *builder = window->statistics.expanded->builder;
        if (source->rows[r].status == ROW_SKIPPED)
            builder->accumulator->counts.skipped += window->sign;
        else
            window->needs_restart =
                !stats_builder_slide(builder, &source->rows[r].row, window->sign);
    }
}

static const RowConsumer WINDOW_CONSUMER = {.prepare = prepare_statistics,
                                            .consume = consume_window_rows};

static pg_noinline WindowState *create_window_state(FunctionCallInfo fcinfo) {
    MemoryContext memory = get_aggregate_context(fcinfo);
    WindowState *window = MemoryContextAllocZero(memory, sizeof(WindowState));
    window->statistics.memory = memory;
    state_expand(&window->statistics);
    return window;
}

[[gnu::flatten]] static Datum update_window(FunctionCallInfo fcinfo, UpdateSign sign) {
    WindowState *window =
        PG_ARGISNULL(0) ? create_window_state(fcinfo) : (WindowState *)PG_GETARG_POINTER(0);
    window->sign = sign;
    push_arguments(get_argument_reader(fcinfo, 0), fcinfo->args, &WINDOW_CONSUMER,
                   &window->statistics.sink);
    /* If the inverse function returns NULL, the executor recomputes the frame. */
    fcinfo->isnull = window->needs_restart;
    PG_RETURN_POINTER(window);
}

SQL_FUNCTION(linreg_enter) {
    return update_window(fcinfo, UPDATE_ADD);
}

SQL_FUNCTION(linreg_leave) {
    return update_window(fcinfo, UPDATE_SUBTRACT);
}
