#include "pg/diagnostics/second_scan.h"

#include "core/diagnostics/assumption_tests.h"
#include "core/diagnostics/vif.h"
#include "pg/diagnostics/consumer.h"
#include "pg/support/fields.h"

static const SecondScanKind CHECK = {.name = "linreg_check", .reducer = &assumption_tests_reducer};

DEFINE_SECOND_SCAN_CONSUMER(CHECK_CONSUMER, CHECK);

SQL_FUNCTION(linreg_check_step) {
    return second_scan_step(fcinfo, &CHECK);
}

SQL_FUNCTION(linreg_check_combine) {
    return scan_state_combine(fcinfo, &CHECK);
}

static void put_test(Fields *fields, TestResult test) {
    put_double(fields, test.statistic);
    put_double(fields, test.p_value);
}

/* Frequency weights need not be integers, and their sum can overflow a bigint. */
static void put_count(Fields *fields, double count) {
    if (FLOAT8_FITS_IN_INT64(count))
        put_datum(fields, Int64GetDatum(llround(count)));
    else
        put_null(fields);
}

SQL_FUNCTION(linreg_check_final) {
    const SecondScan *scan = get_scan_state(fcinfo, &CHECK);
    Model *model = scan_state_get_model(scan);
    if (!model_has_estimates(model))
        PG_RETURN_NULL();
    AssumptionReport report = assumption_tests_compute_report(scan->work, &scan->influence);

    Fields fields = {};
    put_test(&fields, report.reset);
    put_test(&fields, report.breusch_pagan);
    put_test(&fields, report.jarque_bera);
    put_count(&fields, report.outlier_count);
    put_count(&fields, report.high_leverage_count);
    put_double(&fields, model_compute_max_vif(model));
    return make_row_result(&fields, fcinfo);
}
