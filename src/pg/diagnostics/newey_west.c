#include "pg/diagnostics/second_scan.h"

#include "core/covariance/newey_west.h"
#include "pg/support/ordered_spool.h"

static int parse_lags(Datum lags) {
    return DatumGetInt32(lags);
}

/* Its state is a spool of the rows' scores, ordered by time. */
static const SecondScanKind NEWEY_WEST = {
    .name = "linreg_newey_west", .option_count = 2, .option = "lags", .parse_option = parse_lags};

SQL_FUNCTION(linreg_newey_west_step) {
    SecondScanCall call;
    second_scan_begin_call(&call, fcinfo, &NEWEY_WEST);
    SecondScan *scan = call.scan;
    int time_index = call.positions.last + 1;
    if (call.site->function_state == nullptr)
        call.site->function_state = sort_key_create(fcinfo, time_index, "t");
    if (call.loaded == nullptr) {
        check_lags(call.option, 0);
        return make_scan_state_result(scan, fcinfo);
    }
    if (scan->work == nullptr) {
        check_lags(call.option, scan->influence.rank);
        scan->work = ordered_spool_create(fcinfo, call.site->function_state, scan->influence.rank);
    }
    const Row *row = second_scan_read_row(&call, fcinfo->args);
    if (row != nullptr) {
        Observation observation =
            compute_observation(get_observer(call.loaded), row, OBSERVE_WHITENED);
        sample_check_add(scan->sample_check, &observation, 1);
        newey_west_compute_score(&scan->influence, &observation,
                                 ordered_spool_append(scan->work, fcinfo->args[time_index]));
    }
    return make_scan_state_result(scan, fcinfo);
}

SQL_FUNCTION(linreg_newey_west_final) {
    const SecondScan *scan = get_scan_state(fcinfo, &NEWEY_WEST);
    Model *model = scan_state_get_model(scan);
    if (model_has_estimates(model)) {
        NeweyWest *state = newey_west_create(scan->influence.rank, scan->option);
        OrderedReader *reader = ordered_reader_open(scan->work);
        bool is_tied = false;
        for (const double *score; (score = ordered_reader_next(reader, &is_tied)) != nullptr;)
            newey_west_add(state, score, is_tied);
        ordered_reader_close(reader);
        newey_west_apply(state, model);
    }
    return make_model_result(model, fcinfo);
}
