/* The support functions of linreg_quantile and linreg_minimax, which store their rows. */
#include "pg/aggregates/statistics_consumer.h"

#include "core/estimators/quantile/loss.h"
#include "formula/levels/layout.h"
#include "pg/types/values.h"

typedef struct LossState {
    StatsState statistics;
    RecordFile rows;
    double tau;
} LossState;

static bool has_categories(const LossState *state) {
    const ExpandedStats *expanded = state->statistics.expanded;
    return expanded != nullptr && stats_builder_has_categories(expanded->builder);
}

/* With categories, the statistics of all groups could take far more memory than their levels. */
static void consume_stored_rows(RowSource *source, int row_count) {
    for (int r = 0; r < row_count; r++) {
        LossState *state = (LossState *)source->sinks[r];
        if (source->rows[r].status == ROW_SKIPPED) {
            state_get_counts(&state->statistics)->skipped++;
            continue;
        }
        if (!has_categories(state))
            state_add_row(&state->statistics, &source->rows[r].row);
        record_file_append_row(&state->rows, &source->rows[r].row);
    }
}

static const RowConsumer LOSS_CONSUMER = {.prepare = prepare_statistics,
                                          .consume = consume_stored_rows};

static LossState *get_loss_state(FunctionCallInfo fcinfo) {
    if (!PG_ARGISNULL(0))
        return (LossState *)PG_GETARG_POINTER(0);
    MemoryContext memory = get_aggregate_context(fcinfo);
    LossState *state = MemoryContextAlloc(memory, sizeof(LossState));
    *state = (LossState){.statistics = {.memory = memory, .owns_flat = true},
                         .rows = {spool_create_in_context_of(state)}};
    return state;
}

static Datum store_row(LossState *state, FunctionCallInfo fcinfo, int option_count) {
    push_arguments(get_argument_reader(fcinfo, option_count), fcinfo->args, &LOSS_CONSUMER,
                   &state->statistics.sink);
    PG_RETURN_POINTER(state);
}

static void set_tau(LossState *state, NullableDatum argument) {
    if (argument.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("tau is NULL"),
                errhint("For the median, pass 0.5."));
    double tau = DatumGetFloat8(argument.value);
    check_tau(tau);
    if (state->tau != 0 && tau != state->tau)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("tau is %s, but was %s in an earlier row", format_number(tau),
                       format_number(state->tau)),
                errhint("To fit several quantiles, add tau to GROUP BY."));
    state->tau = tau;
}

SQL_FUNCTION(linreg_quantile_step) {
    LossState *state = get_loss_state(fcinfo);
    set_tau(state, fcinfo->args[3]);
    return store_row(state, fcinfo, 1);
}

SQL_FUNCTION(linreg_minimax_step) {
    return store_row(get_loss_state(fcinfo), fcinfo, 0);
}

static const Design *compute_design(const LossState *state) {
    if (!has_categories(state))
        return design_create_from_stats(state_get_stats(&state->statistics), true);
    const StatsBuilder *levels = state->statistics.expanded->builder;
    Stats *empty =
        stats_create(level_dictionary_get_descriptor(levels->levels, levels->descriptor.flags));
    empty->counts = levels->accumulator->counts;
    StatsBuilder *builder = stats_builder_create(empty);
    FOR_EACH_RECORD(record, &state->rows) {
        Row row = record_get_row(record);
        stats_builder_add_row(builder, &row);
    }
    return design_create_from_stats(stats_builder_get_stats(builder), true);
}

SQL_FUNCTION(linreg_quantile_final) {
    const LossState *state = (const LossState *)PG_GETARG_POINTER(0);
    const Design *design = compute_design(state);
    return make_model_result(quantile_fit(design, &state->rows, state->tau), fcinfo);
}

SQL_FUNCTION(linreg_minimax_final) {
    const LossState *state = (const LossState *)PG_GETARG_POINTER(0);
    const Design *design = compute_design(state);
    return make_model_result(minimax_fit(design, &state->rows), fcinfo);
}
