#include "pg/types/values.h"

#include "formula/fit/instruments.h"
#include "pg/support/memoize.h"
#include "pg/support/text.h"

static TermNames get_term_names(FunctionCallInfo fcinfo, int index, const char *argument_name) {
    NameList names = get_name_list_argument(fcinfo, index, argument_name);
    return (TermNames){names.count, names.items};
}

static Datum fit_instrumented(FunctionCallInfo fcinfo) {
    return make_model_result(fit_instrumented_stats(get_stats_argument(PG_GETARG_DATUM(0)),
                                                    get_term_names(fcinfo, 1, "endogenous"),
                                                    get_term_names(fcinfo, 2, "instruments"),
                                                    PG_GETARG_BOOL(3)),
                             fcinfo);
}

SQL_FUNCTION(linreg_iv) {
    return call_memoized(fcinfo, fit_instrumented);
}
