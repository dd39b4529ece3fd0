/* linreg_constrained. */
#include "pg/types/values.h"

#include "core/estimators/constrained/constrained.h"
#include "formula/levels/layout.h"
#include "formula/levels/linear_expression.h"
#include "pg/functions/penalized.h"
#include "pg/support/memoize.h"
#include "pg/support/text.h"

enum { STATS_ARGUMENT, CONSTRAINTS_ARGUMENT, LOWER_ARGUMENT, UPPER_ARGUMENT, INTERCEPT_ARGUMENT };

/* A single element applies to every predictor. */
static DoubleArray get_bounds_argument(NullableDatum argument, const char *argument_name,
                                       double null_value, const Design *design) {
    DoubleArray bounds = get_optional_array(argument, argument_name, null_value);
    if (bounds.count != 1)
        return bounds;
    double *values = NEW(double, design->coefficient_count - 1);
    for (int i = 0; i < design->coefficient_count - 1; i++)
        values[i] = bounds.values[0];
    return (DoubleArray){design->coefficient_count - 1, values};
}

static Echelon parse_constraints(NameList texts, const Design *design) {
    Echelon equalities = equalities_create(design);
    /* Without usable rows, the terms may be unknown, so the names cannot be checked. */
    if (!status_has_estimates(design_get_status(design)))
        return equalities;
    LinearParser *parser = linear_parser_create(design);
    for (int i = 0; i < texts.count; i++) {
        LinearFunction function = linear_parser_parse_equation(parser, texts.items[i]);
        equalities_add(&equalities, design, function, texts.items[i]);
        pfree(function.factors.hi);
    }
    return equalities;
}

static Datum fit_constrained(FunctionCallInfo fcinfo) {
    if (PG_ARGISNULL(STATS_ARGUMENT) || PG_ARGISNULL(CONSTRAINTS_ARGUMENT) ||
        PG_ARGISNULL(INTERCEPT_ARGUMENT))
        PG_RETURN_NULL();
    NameList texts = get_name_list_argument(fcinfo, CONSTRAINTS_ARGUMENT, "constraints");
    const Design *design = get_design_for_method(
        design_create_from_stats(get_stats_argument(PG_GETARG_DATUM(STATS_ARGUMENT)),
                                 PG_GETARG_BOOL(INTERCEPT_ARGUMENT)),
        METHOD_CONSTRAINED);
    Penalty bounds = {
        .lower = get_bounds_argument(fcinfo->args[LOWER_ARGUMENT], "lower", -INFINITY, design),
        .upper = get_bounds_argument(fcinfo->args[UPPER_ARGUMENT], "upper", INFINITY, design)};
    check_penalty(&bounds, design);
    Echelon equalities = parse_constraints(texts, design);
    return make_model_result(constrained_fit(design, &equalities, &bounds), fcinfo);
}

SQL_FUNCTION(linreg_constrained) {
    return call_memoized(fcinfo, fit_constrained);
}
