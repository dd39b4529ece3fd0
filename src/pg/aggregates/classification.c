/* linreg_classification_score: spools the rows, to read them in order of probability. */
#include "pg/rows/arguments.h"

#include "catalog/pg_type.h"

#include "core/base/bytes.h"
#include "core/diagnostics/classification.h"
#include "pg/support/fields.h"
#include "pg/support/ordered_spool.h"

typedef struct ClassifiedRow {
    double y;
    double probability;
    double weight;
} ClassifiedRow;

typedef struct ClassificationState {
    OrderedSpool *spool;
    int64 row_count;
    double max_weight;
    bool has_nonfinite_value;
    /* A finite value outside [0, 1], or 0 if there is none: */
    double invalid_y;
    double invalid_probability;
} ClassificationState;

static ClassificationState *get_state(FunctionCallInfo fcinfo, CallSite *site) {
    if (!PG_ARGISNULL(0))
        return (ClassificationState *)PG_GETARG_POINTER(0);
    if (site->function_state == nullptr)
        site->function_state = sort_key_create(fcinfo, 2, "probability");
    ClassificationState *state =
        MemoryContextAllocZero(get_aggregate_context(fcinfo), sizeof(ClassificationState));
    state->spool =
        ordered_spool_create(fcinfo, site->function_state, sizeof(ClassifiedRow) / sizeof(double));
    return state;
}

static void add_row(ClassificationState *state, ClassifiedRow row) {
    state->row_count++;
    if (!isfinite(row.y) || !isfinite(row.probability) || !isfinite(row.weight)) {
        state->has_nonfinite_value = true;
        return;
    }
    if (row.y < 0 || row.y > 1)
        state->invalid_y = row.y;
    if (row.probability < 0 || row.probability > 1)
        state->invalid_probability = row.probability;
    state->max_weight = Max(state->max_weight, row.weight);
    NullableDatum key = {.value = Float8GetDatum(row.probability)};
    *(ClassifiedRow *)ordered_spool_append(state->spool, key) = row;
}

SQL_FUNCTION(linreg_classification_score_step) {
    CallSite *site = get_call_site(fcinfo);
    ClassificationState *state = get_state(fcinfo, site);
    double weight = PG_NARGS() > 3 ? get_checked_weight(fcinfo->args[3]) : 1;
    if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2) && weight != 0) {
        double y = site->argument_types[1] == BOOLOID ? PG_GETARG_BOOL(1) : PG_GETARG_FLOAT8(1);
        add_row(state, (ClassifiedRow){y, PG_GETARG_FLOAT8(2), weight});
    }
    PG_RETURN_POINTER(state);
}

static void warn_about_range(const ClassificationState *state) {
    if (state->invalid_y != 0)
        ereport(WARNING, errcode(ERRCODE_WARNING),
                errmsg("linreg_classification_score expected y from 0 to 1, found %s",
                       format_number(state->invalid_y)),
                errdetail("Every score of a group with such a row is NULL."),
                errhint("Pass y as a condition, such as y > 0."));
    else
        ereport(WARNING, errcode(ERRCODE_WARNING),
                errmsg("linreg_classification_score expected a probability from 0 to 1, found %s",
                       format_number(state->invalid_probability)),
                errdetail("A group with such a row has an auc, and its other scores are NULL."),
                errhint("Predict with a binomial model, or clip with least(greatest(p, 0), 1)."));
}

static ClassificationScore compute_score(const ClassificationState *state) {
    if (state->row_count == 0 || state->has_nonfinite_value || state->invalid_y != 0)
        return (ClassificationScore){NAN, NAN, NAN, NAN};
    ClassificationSums sums = classification_create(state->max_weight);
    OrderedReader *reader = ordered_reader_open(state->spool);
    bool is_tied;
    for (const ClassifiedRow *row;
         (row = (const ClassifiedRow *)ordered_reader_next(reader, &is_tied)) != nullptr;)
        classification_add(&sums, row->y, row->probability, row->weight);
    ordered_reader_close(reader);
    ClassificationScore score = classification_finish(&sums);
    return state->invalid_probability == 0 ? score
                                           : (ClassificationScore){NAN, NAN, NAN, score.auc};
}

SQL_FUNCTION(linreg_classification_score_final) {
    const ClassificationState *state = (const ClassificationState *)PG_GETARG_POINTER(0);
    if ((state->invalid_y != 0 || state->invalid_probability != 0) &&
        call_site_should_warn(get_call_site(fcinfo)))
        warn_about_range(state);
    ClassificationScore score = compute_score(state);
    Fields fields = {};
    put_datum(&fields, Int64GetDatum(state->row_count));
    put_double(&fields, score.log_loss);
    put_double(&fields, score.brier);
    put_double(&fields, score.accuracy);
    put_double(&fields, score.auc);
    return make_row_result(&fields, fcinfo);
}
