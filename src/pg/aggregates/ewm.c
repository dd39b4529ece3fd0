/* The support functions of linreg_ewm and linreg_ewm_coef. */
#include "pg/aggregates/statistics_consumer.h"

#include "utils/timestamp.h"

#include "core/covariance/exponential.h"
#include "core/estimators/ols/ols.h"
#include "formula/levels/layout.h"
#include "formula/statistics/decayed.h"
#include "pg/aggregates/coefficients.h"
#include "pg/types/values.h"

constexpr int TIME_ARGUMENT = X_ARGUMENT + 1;
constexpr int HALF_LIFE_ARGUMENT = X_ARGUMENT + 2;
constexpr int OPTION_COUNT = 2;

/* The powers of the weights that are summed. Squared weights have half the half-life. */
constexpr int COEFFICIENT_POWER_COUNT = 1;
constexpr int MODEL_POWER_COUNT = 2;

typedef struct DecayedSums {
    StatsState statistics;
    DecayClock clock;
    /* Of the current row: */
    double time; /* in microseconds for a timestamptz; NaN if it is not finite */
    bool is_time_null;
    double *previous_origins; /* only if the row sets new origins */
} DecayedSums;

typedef struct EwmState {
    double half_life;  /* in seconds for an interval */
    Interval interval; /* the latest half_life argument, if it has that type */
    int power_count;
    DecayedSums sums[]; /* element i has the weights to the power i + 1 */
} EwmState;

static void prepare_decayed_row(RowSource *source, int row_count) {
    Assert(row_count == 1);
    DecayedSums *sums = (DecayedSums *)source->sinks[0];
    EncodedRow *encoded = &source->rows[0];
    if (sums->is_time_null)
        encoded->status = ROW_SKIPPED;
    prepare_statistics(source, row_count);
    bool sets_origins = source->encoder != nullptr && source->encoder->formula->has_origins &&
                        encoded->status != ROW_SKIPPED &&
                        decay_clock_needs_landmark(&sums->clock, sums->time);
    sums->previous_origins =
        sets_origins ? stats_builder_release_origins(sums->statistics.expanded->builder) : nullptr;
}

static pg_noinline void move_landmark(DecayedSums *sums) {
    const StatsState *state = &sums->statistics;
    GramView gram = state->expanded != nullptr
                        ? *accumulator_get_gram(state->expanded->builder->accumulator)
                        : stats_get_gram(state->flat);
    gram_decay(&gram, decay_clock_get_weight(&sums->clock, sums->clock.landmark, sums->time));
    sums->clock.landmark = sums->time;
}

static void consume_decayed_row(RowSource *source, int) {
    DecayedSums *sums = (DecayedSums *)source->sinks[0];
    DecayClock *clock = &sums->clock;
    bool is_skipped = source->rows[0].status == ROW_SKIPPED;
    if (!is_skipped && decay_clock_needs_landmark(clock, sums->time))
        move_landmark(sums);
    if (sums->previous_origins != nullptr)
        stats_builder_move_origins(sums->statistics.expanded->builder, sums->previous_origins);
    if (is_skipped) {
        state_get_counts(&sums->statistics)->skipped++;
        return;
    }
    Row row = source->rows[0].row;
    row.weight =
        isnan(sums->time) ? NAN : decay_clock_get_weight(clock, sums->time, clock->landmark);
    if (sums->time > clock->latest)
        clock->latest = sums->time;
    state_add_row(&sums->statistics, &row);
}

static const RowConsumer DECAY_CONSUMER = {.prepare = prepare_decayed_row,
                                           .consume = consume_decayed_row};

/* `clock_half_life` is `half_life` in the units of DecayedSums.time. */
static pg_noinline EwmState *ewm_state_create(FunctionCallInfo fcinfo, int power_count,
                                              double half_life, double clock_half_life) {
    MemoryContext memory = get_aggregate_context(fcinfo);
    EwmState *state = MemoryContextAllocZero(memory, sizeof(EwmState) +
                                                         (size_t)power_count * sizeof(DecayedSums));
    state->half_life = half_life;
    state->power_count = power_count;
    for (int i = 0; i < power_count; i++) {
        DecayedSums *sums = &state->sums[i];
        sums->statistics = (StatsState){.memory = memory, .owns_flat = true};
        sums->clock = decay_clock_create(clock_half_life / (i + 1));
        /* A window reads the sums after every row, so a block would hold only one. */
        if (AggCheckCallContext(fcinfo, nullptr) == AGG_CONTEXT_WINDOW) {
            state_expand(&sums->statistics);
            sums->statistics.expanded->builder->accumulator->unbuffered = true;
        }
    }
    return state;
}

static void check_same_half_life(const EwmState *state, double half_life) {
    if (half_life != state->half_life)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("half_life is %s, but was %s in an earlier row", format_number(half_life),
                       format_number(state->half_life)),
                errhint("To compare several half-lives, add half_life to GROUP BY."));
}

/* Validates the half_life argument, and returns the state, which is created for the first row. */
static pg_noinline EwmState *read_half_life(FunctionCallInfo fcinfo, int power_count,
                                            bool is_interval) {
    NullableDatum argument = fcinfo->args[HALF_LIFE_ARGUMENT];
    const char *hint = "Pass the age at which a row has half the weight of the latest row.";
    if (argument.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("half_life is NULL"),
                errhint("%s", hint));
    double half_life =
        convert_value_to_double(is_interval ? VALUE_INTERVAL : VALUE_FLOAT8, argument.value);
    if (!(half_life > 0 && isnormal(half_life)))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("half_life must be positive and finite, but is %s%s",
                       format_number(half_life), is_interval ? " seconds" : ""),
                errhint("%s", hint));
    EwmState *state = PG_ARGISNULL(0)
                          ? ewm_state_create(fcinfo, power_count, half_life,
                                             is_interval ? half_life * USECS_PER_SEC : half_life)
                          : (EwmState *)PG_GETARG_POINTER(0);
    check_same_half_life(state, half_life);
    if (is_interval)
        state->interval = *DatumGetIntervalP(argument.value);
    return state;
}

static bool has_previous_half_life(FunctionCallInfo fcinfo, bool is_interval) {
    if (PG_ARGISNULL(0) || PG_ARGISNULL(HALF_LIFE_ARGUMENT))
        return false;
    const EwmState *state = (const EwmState *)PG_GETARG_POINTER(0);
    return is_interval ? memcmp(PG_GETARG_INTERVAL_P(HALF_LIFE_ARGUMENT), &state->interval,
                                sizeof(Interval)) == 0
                       : PG_GETARG_FLOAT8(HALF_LIFE_ARGUMENT) == state->half_life;
}

static double convert_time(Datum time, bool is_timestamp) {
    if (is_timestamp)
        return TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(time)) ? NAN
                                                               : (double)DatumGetTimestampTz(time);
    return isfinite(DatumGetFloat8(time)) ? DatumGetFloat8(time) : NAN;
}

static Datum add_row(FunctionCallInfo fcinfo, int power_count) {
    ArgumentReader *reader = get_argument_reader(fcinfo, OPTION_COUNT);
    bool is_temporal = reader->site->argument_types[TIME_ARGUMENT] == TIMESTAMPTZOID;
    EwmState *state = has_previous_half_life(fcinfo, is_temporal)
                          ? (EwmState *)PG_GETARG_POINTER(0)
                          : read_half_life(fcinfo, power_count, is_temporal);
    NullableDatum time = fcinfo->args[TIME_ARGUMENT];
    for (DecayedSums *sums = state->sums; sums < state->sums + state->power_count; sums++) {
        sums->is_time_null = time.isnull;
        sums->time = time.isnull ? NAN : convert_time(time.value, is_temporal);
        push_arguments(reader, fcinfo->args, &DECAY_CONSUMER, &sums->statistics.sink);
    }
    PG_RETURN_POINTER(state);
}

SQL_FUNCTION(linreg_ewm_step) {
    return add_row(fcinfo, MODEL_POWER_COUNT);
}

SQL_FUNCTION(linreg_ewm_coef_step) {
    return add_row(fcinfo, COEFFICIENT_POWER_COUNT);
}

/* Returns a copy of the statistics of `sums`, in which the latest row has the weight 1. */
static Stats *compute_current_stats(const DecayedSums *sums) {
    const StatsState *state = &sums->statistics;
    Stats *stats =
        state->expanded != nullptr ? expanded_get_stats(state->expanded) : stats_copy(state->flat);
    const DecayClock *clock = &sums->clock;
    return stats_decay(stats, decay_clock_get_weight(clock, clock->landmark, clock->latest));
}

/* A serialized state is this header, and the aligned result of compute_current_stats per power. */
typedef struct SerializedEwmHeader {
    int32 varlena_header;
    int power_count;
    double half_life;
    DecayClock clock; /* of the first power */
} SerializedEwmHeader;

SQL_FUNCTION(linreg_ewm_serialize) {
    const EwmState *state = (const EwmState *)PG_GETARG_POINTER(0);
    SerializedEwmHeader header = {.power_count = state->power_count,
                                  .half_life = state->half_life,
                                  .clock = state->sums[0].clock};
    Bytes out = {};
    bytes_put(&out, &header, sizeof header);
    for (int i = 0; i < state->power_count; i++) {
        const Stats *stats = compute_current_stats(&state->sums[i]);
        size_t size = stats_get_size(stats);
        bytes_put(&out, stats, size);
        bytes_put(&out, &(double){}, DOUBLEALIGN(size) - size);
    }
    SET_VARSIZE(out.data, out.size);
    PG_RETURN_POINTER(out.data);
}

/* Only the combine function reads the result, so an aligned copy is sufficient. */
SQL_FUNCTION(linreg_ewm_deserialize) {
    PG_RETURN_POINTER(PG_GETARG_BYTEA_P_COPY(0));
}

/* Adds `stats`, whose latest row is at `time`, to `sums`, which has had only such input. */
static void merge_partial_sums(DecayedSums *sums, Stats *stats, double time) {
    StatsState *state = &sums->statistics;
    DecayClock *clock = &sums->clock;
    if (state->flat != nullptr) {
        Stats *own = stats_copy(state->flat);
        pfree(state->flat);
        state->flat = nullptr;
        stats = time > clock->latest
                    ? stats_merge_decayed(stats, own,
                                          decay_clock_get_weight(clock, clock->latest, time))
                    : stats_merge_decayed(own, stats,
                                          decay_clock_get_weight(clock, time, clock->latest));
    }
    state_merge(state, stats);
    clock->landmark = clock->latest = fmax(clock->latest, time);
}

SQL_FUNCTION(linreg_ewm_combine) {
    if (PG_ARGISNULL(1)) {
        fcinfo->isnull = PG_ARGISNULL(0);
        return PG_GETARG_DATUM(0);
    }
    const SerializedEwmHeader *header = (const SerializedEwmHeader *)PG_GETARG_POINTER(1);
    EwmState *state = PG_ARGISNULL(0) ? ewm_state_create(fcinfo, header->power_count,
                                                         header->half_life, header->clock.half_life)
                                      : (EwmState *)PG_GETARG_POINTER(0);
    check_same_half_life(state, header->half_life);
    const char *next = (const char *)(header + 1);
    for (int i = 0; i < state->power_count; i++) {
        const Stats *stats = (const Stats *)next;
        next += DOUBLEALIGN(stats_get_size(stats));
        merge_partial_sums(&state->sums[i], stats_copy(stats), header->clock.latest);
    }
    PG_RETURN_POINTER(state);
}

SQL_FUNCTION(linreg_ewm_final) {
    const EwmState *state = (const EwmState *)PG_GETARG_POINTER(0);
    const Design *design = design_create_from_stats(compute_current_stats(&state->sums[0]), true);
    Model *model = ols_fit(design, nullptr);
    GramView squared_weight_gram =
        stats_align_with_design(compute_current_stats(&state->sums[1]), design);
    model_set_exponential_covariance(model, &squared_weight_gram, state->half_life);
    return make_model_result(model, fcinfo);
}

SQL_FUNCTION(linreg_ewm_coef_final) {
    const EwmState *state = (const EwmState *)PG_GETARG_POINTER(0);
    return make_coefficients_result(compute_current_stats(&state->sums[0]), fcinfo);
}
