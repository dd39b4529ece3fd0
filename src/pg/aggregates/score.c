/* linreg_score. Its state is a float8[], updated in place, so that Citus can run it on workers. */
#include "pg/rows/arguments.h"

#include "core/diagnostics/score.h"
#include "pg/support/fields.h"

constexpr int STATE_LENGTH = sizeof(ScoreSums) / sizeof(double);

static ScoreSums *get_state_sums(ArrayType *state) {
    if (ARR_NDIM(state) != 1 || ARR_DIMS(state)[0] != STATE_LENGTH || ARR_HASNULL(state))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the array is not a state of linreg_score"),
                errdetail("Expected one dimension of %d elements without NULLs, found %d "
                          "dimensions and %d elements.",
                          STATE_LENGTH, ARR_NDIM(state),
                          ArrayGetNItems(ARR_NDIM(state), ARR_DIMS(state))),
                errhint("Call the aggregate linreg_score(y, predicted)."));
    return (ScoreSums *)ARR_DATA_PTR(state);
}

static ArrayType *get_writable_state(FunctionCallInfo fcinfo) {
    if (PG_ARGISNULL(0))
        return DatumGetArrayTypeP(make_float8_array_result((double[STATE_LENGTH]){}, STATE_LENGTH));
    return AggCheckCallContext(fcinfo, nullptr) != 0 ? PG_GETARG_ARRAYTYPE_P(0)
                                                     : PG_GETARG_ARRAYTYPE_P_COPY(0);
}

SQL_FUNCTION(linreg_score_step) {
    ArrayType *state = get_writable_state(fcinfo);
    double weight = PG_NARGS() > 3 ? get_checked_weight(fcinfo->args[3]) : 1;
    if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2) && weight != 0)
        score_add(get_state_sums(state), PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2), weight);
    PG_RETURN_ARRAYTYPE_P(state);
}

SQL_FUNCTION(linreg_score_combine) {
    ArrayType *state = get_writable_state(fcinfo);
    score_merge(get_state_sums(state), get_state_sums(PG_GETARG_ARRAYTYPE_P(1)));
    PG_RETURN_ARRAYTYPE_P(state);
}

SQL_FUNCTION(linreg_score_final) {
    Score score = score_finish(get_state_sums(PG_GETARG_ARRAYTYPE_P(0)));
    Fields fields = {};
    put_datum(&fields, Int64GetDatum(score.row_count));
    put_double(&fields, score.mse);
    put_double(&fields, score.rmse);
    put_double(&fields, score.mae);
    put_double(&fields, score.max_error);
    put_double(&fields, score.r2);
    put_double(&fields, score.sign_loss);
    return make_row_result(&fields, fcinfo);
}
