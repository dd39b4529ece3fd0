/* Ridge, lasso and elastic net: a single fit, a regularization path, and cross-validation. */
#include "pg/functions/penalized.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "core/base/host.h"
#include "core/estimators/penalized/path.h"
#include "formula/levels/layout.h"
#include "formula/statistics/folds.h"
#include "pg/support/arrays.h"
#include "pg/support/column_usage.h"
#include "pg/support/memoize.h"
#include "pg/types/values.h"

/* Every function here ends with these arguments. */
typedef enum PenaltyOption {
    OPTION_STANDARDIZE,
    OPTION_LOWER,
    OPTION_UPPER,
    OPTION_PENALTY_FACTOR,
    OPTION_INTERCEPT,
    OPTION_COUNT
} PenaltyOption;

/* The first arguments of linreg_path and linreg_cv. */
enum { STATS_ARGUMENT, L1_RATIO_ARGUMENT, LAMBDAS_ARGUMENT, LAMBDA_COUNT_ARGUMENT, ORDER_ARGUMENT };

static NullableDatum get_option(FunctionCallInfo fcinfo, PenaltyOption option) {
    if (PG_NARGS() < OPTION_COUNT)
        pg_unreachable();
    return fcinfo->args[PG_NARGS() - OPTION_COUNT + (int)option];
}

/* The functions are strict in all but the arrays whose default is NULL. */
static bool has_null_required_argument(FunctionCallInfo fcinfo) {
    const Oid *types = get_call_site(fcinfo)->argument_types;
    for (int i = 0; i < PG_NARGS(); i++)
        if (PG_ARGISNULL(i) && types[i] != FLOAT8ARRAYOID && types[i] != INT8ARRAYOID)
            return true;
    return false;
}

DoubleArray get_optional_array(NullableDatum argument, const char *argument_name,
                               double null_value) {
    if (argument.isnull)
        return (DoubleArray){};
    Float8Array array = float8_array_from_datum(argument.value, argument_name);
    double *values = NEW(double, array.count);
    float8_array_unpack(array, null_value, values);
    return (DoubleArray){array.count, values};
}

static Penalty get_penalty_arguments(FunctionCallInfo fcinfo, double l1_ratio,
                                     const Design *design) {
    Penalty penalty = {.l1_ratio = l1_ratio,
                       .standardize = DatumGetBool(get_option(fcinfo, OPTION_STANDARDIZE).value),
                       .lower = get_optional_array(get_option(fcinfo, OPTION_LOWER), "lower",
                                                   DEFAULT_COEFFICIENT_PENALTY.lower),
                       .upper = get_optional_array(get_option(fcinfo, OPTION_UPPER), "upper",
                                                   DEFAULT_COEFFICIENT_PENALTY.upper),
                       .factor = get_optional_array(get_option(fcinfo, OPTION_PENALTY_FACTOR),
                                                    "penalty_factor",
                                                    DEFAULT_COEFFICIENT_PENALTY.factor)};
    check_penalty(&penalty, design);
    return penalty;
}

static const Design *get_design_argument(FunctionCallInfo fcinfo) {
    return design_create_from_stats(get_stats_argument(PG_GETARG_DATUM(STATS_ARGUMENT)),
                                    DatumGetBool(get_option(fcinfo, OPTION_INTERCEPT).value));
}

static Datum fit_penalized(FunctionCallInfo fcinfo, double l1_ratio) {
    if (has_null_required_argument(fcinfo))
        PG_RETURN_NULL();
    double lambda = PG_GETARG_FLOAT8(1);
    check_lambda(lambda);
    const Design *design = get_design_argument(fcinfo);
    Penalty penalty = get_penalty_arguments(fcinfo, l1_ratio, design);
    return make_model_result(path_fit(path_create(design, &penalty), lambda), fcinfo);
}

static Datum fit_ridge(FunctionCallInfo fcinfo) {
    return fit_penalized(fcinfo, 0);
}

SQL_FUNCTION(linreg_ridge) {
    return call_memoized(fcinfo, fit_ridge);
}

static Datum fit_lasso(FunctionCallInfo fcinfo) {
    return fit_penalized(fcinfo, 1);
}

SQL_FUNCTION(linreg_lasso) {
    return call_memoized(fcinfo, fit_lasso);
}

static Datum fit_elastic_net(FunctionCallInfo fcinfo) {
    return fit_penalized(fcinfo, PG_GETARG_FLOAT8(2));
}

SQL_FUNCTION(linreg_elastic_net) {
    return call_memoized(fcinfo, fit_elastic_net);
}

static void require_no_nulls(ArrayType *array, const char *argument_name) {
    if (array_contains_nulls(array))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s must not have a NULL element", argument_name),
                errhint("Pass a value for every element, or omit the argument."));
}

static DoubleArray get_lambdas_argument(FunctionCallInfo fcinfo, RegularizationPath *path) {
    int count = PG_GETARG_INT32(LAMBDA_COUNT_ARGUMENT);
    check_lambda_count(count, "n_lambdas");
    if (PG_ARGISNULL(LAMBDAS_ARGUMENT))
        return path_compute_grid(path, count);
    require_no_nulls(PG_GETARG_ARRAYTYPE_P(LAMBDAS_ARGUMENT), "lambdas");
    return sort_unique_lambdas(get_optional_array(fcinfo->args[LAMBDAS_ARGUMENT], "lambdas", NAN));
}

static Datum make_empty_result(FunctionCallInfo fcinfo) {
    ResultRows rows = result_rows_begin(fcinfo);
    return result_rows_end(&rows);
}

/* Each model holds a copy of the statistics, and most queries read few of the models. */
static void put_model(Fields *fields, const ColumnUsage *usage, Model *model,
                      FunctionCallInfo fcinfo) {
    if (is_last_column_read(usage, fields))
        put_datum(fields, make_model_result(model, fcinfo));
    else
        put_null(fields);
}

SQL_FUNCTION(linreg_path) {
    if (has_null_required_argument(fcinfo))
        return make_empty_result(fcinfo);
    const Design *design = get_design_argument(fcinfo);
    Penalty penalty = get_penalty_arguments(fcinfo, PG_GETARG_FLOAT8(L1_RATIO_ARGUMENT), design);
    RegularizationPath *path = path_create(design, &penalty);
    DoubleArray lambdas = get_lambdas_argument(fcinfo, path);
    path_prepare(path, lambdas);

    const ColumnUsage *usage = analyze_last_column(fcinfo);
    ResultRows rows = result_rows_begin(fcinfo);
    for (int i = 0; i < lambdas.count; i++) {
        Model *model = path_fit(path, lambdas.values[i]);
        Fields fields = {};
        put_double(&fields, lambdas.values[i]);
        if (model_has_estimates(model))
            put_datum(&fields, Int32GetDatum(model_count_active_terms(model)));
        else
            put_null(&fields);
        put_model(&fields, usage, model, fcinfo);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}

static const int64_t *get_fold_order_argument(FunctionCallInfo fcinfo, int fold_count) {
    if (PG_ARGISNULL(ORDER_ARGUMENT))
        return nullptr;
    ArrayType *order = PG_GETARG_ARRAYTYPE_P(ORDER_ARGUMENT);
    require_one_dimension(ARR_NDIM(order), "fold_order");
    require_no_nulls(order, "fold_order");
    int count = ArrayGetNItems(ARR_NDIM(order), ARR_DIMS(order));
    if (count != fold_count)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("fold_order has length %d, but the number of folds is %d", count, fold_count),
            errhint("Build both arrays in one query: array_agg(s) and array_agg(period)."));
    return (const int64_t *)ARR_DATA_PTR(order);
}

static Folds *get_folds_argument(FunctionCallInfo fcinfo) {
    ArrayType *array = PG_GETARG_ARRAYTYPE_P(STATS_ARGUMENT);
    require_one_dimension(ARR_NDIM(array), "folds");
    Datum *elements;
    bool *nulls;
    int count;
    deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_DOUBLE, &elements, &nulls,
                      &count);
    const Stats **stats = NEW(const Stats *, count);
    for (int i = 0; i < count; i++)
        stats[i] = nulls[i] ? nullptr : get_stats_argument(elements[i]);
    return folds_create(stats, get_fold_order_argument(fcinfo, count), count,
                        DatumGetBool(get_option(fcinfo, OPTION_INTERCEPT).value));
}

static void validate_each_fold(CrossValidation *validation, Folds *folds) {
    MemoryContext fold_context =
        AllocSetContextCreate(CurrentMemoryContext, "linreg fold", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller_context = MemoryContextSwitchTo(fold_context);
    for (TrainTestSplit split; folds_next(folds, &split); MemoryContextReset(fold_context))
        cross_validation_add_split(validation, &split);
    MemoryContextSwitchTo(caller_context);
    MemoryContextDelete(fold_context);
}

SQL_FUNCTION(linreg_cv) {
    Folds *folds = has_null_required_argument(fcinfo) ? nullptr : get_folds_argument(fcinfo);
    if (folds == nullptr)
        return make_empty_result(fcinfo);
    const Design *design = folds_get_design(folds);
    Penalty penalty = get_penalty_arguments(fcinfo, PG_GETARG_FLOAT8(L1_RATIO_ARGUMENT), design);
    RegularizationPath *path = path_create(design, &penalty);
    DoubleArray lambdas = get_lambdas_argument(fcinfo, path);
    path_prepare(path, lambdas);
    CrossValidation validation = cross_validation_create(&penalty, lambdas);
    validate_each_fold(&validation, folds);
    LambdaChoice choice = cross_validation_choose(&validation);

    const ColumnUsage *usage = analyze_last_column(fcinfo);
    ResultRows rows = result_rows_begin(fcinfo);
    for (int i = 0; i < lambdas.count; i++) {
        HeldOutError error = cross_validation_get_error(&validation, i);
        Fields fields = {};
        put_double(&fields, lambdas.values[i]);
        put_double(&fields, error.mse);
        put_double(&fields, error.mse_se);
        put_datum(&fields, BoolGetDatum(i == choice.best));
        put_datum(&fields, BoolGetDatum(i == choice.within_one_se));
        put_model(&fields, usage, path_fit(path, lambdas.values[i]), fcinfo);
        result_rows_add(&rows, &fields);
    }
    return result_rows_end(&rows);
}
