#include "pg/aggregates/coefficients.h"

#include "core/estimators/ols/ols.h"
#include "core/report/report.h"
#include "formula/levels/layout.h"
#include "pg/support/arrays.h"

/*
 * A window calls this on every row, so its many small callees are inlined. Large callees that are
 * off that path must be marked noinline, or linking takes minutes.
 */
[[gnu::flatten, gnu::noinline]] Datum make_coefficients_result(const Stats *stats,
                                                               FunctionCallInfo fcinfo) {
    Model *model = ols_fit(design_create_from_stats(stats, true), nullptr);
    if (!model_has_estimates(model))
        PG_RETURN_NULL();
    double *coef = palloc(sizeof(double) * (size_t)model->design->coefficient_count);
    return make_float8_array_result(coef, model_list_coefficients(model, coef));
}
