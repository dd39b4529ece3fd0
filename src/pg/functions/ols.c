#include "pg/types/values.h"

#include "core/estimators/ols/ols.h"
#include "formula/levels/layout.h"
#include "pg/support/memoize.h"

static Datum fit_ols(FunctionCallInfo fcinfo) {
    const Design *design =
        design_create_from_stats(get_stats_argument(PG_GETARG_DATUM(0)), PG_GETARG_BOOL(1));
    return make_model_result(ols_fit(design, nullptr), fcinfo);
}

SQL_FUNCTION(linreg_ols) {
    return call_memoized(fcinfo, fit_ols);
}
