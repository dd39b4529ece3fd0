/* The composite type linreg_model. */
#include "pg/types/values.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "core/report/report.h"
#include "pg/support/fields.h"
#include "pg/support/memoize.h"
#include "pg/support/text.h"
#include "pg/types/model_fields.h"

constexpr AttrNumber DETAIL_FIELD = 28;

const Detail *get_model_detail(Datum model) {
    bool is_null;
    Datum detail = GetAttributeByNum(DatumGetHeapTupleHeader(model), DETAIL_FIELD, &is_null);
    if (is_null)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("the model's detail is NULL"),
                errhint("Store the whole linreg_model: functions work from its detail field."));
    return (const Detail *)PG_DETOAST_DATUM(detail);
}

Model *get_model_argument(Datum model) {
    HeapTupleHeader tuple = DatumGetHeapTupleHeader(model);
    Model *unpacked = detail_unpack(get_model_detail(PointerGetDatum(tuple)));
    check_model_fields(tuple, unpacked);
    return unpacked;
}

/* The extension can be in any schema, so the type is looked up in that of the calling function. */
static TupleDesc get_model_type(CallSite *site) {
    if (site->model_type == nullptr) {
        Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("linreg_model"),
                                   ObjectIdGetDatum(get_func_namespace(site->function)));
        MemoryContext caller_context = MemoryContextSwitchTo(site->memory);
        site->model_type = lookup_rowtype_tupdesc_copy(type, -1);
        MemoryContextSwitchTo(caller_context);
    }
    return site->model_type;
}

Datum make_model_result(Model *model, FunctionCallInfo fcinfo) {
    CHECK_FOR_INTERRUPTS();
    Report report = model_create_report(model);
    Fields fields = {};
    put_datum(&fields, make_text_array_result(report.terms, report.coefficient_count));
    put_doubles(&fields, report.coef, report.coefficient_count);
    put_doubles(&fields, report.std_err, report.coefficient_count);
    put_doubles(&fields, report.t_stat, report.coefficient_count);
    put_doubles(&fields, report.p_value, report.coefficient_count);
    const double measures[] = {report.r2,    report.adj_r2, report.f_stat,   report.f_p_value,
                               report.sigma, report.rss,    report.tss,      report.log_lik,
                               report.aic,   report.bic,    report.df_model, report.df_resid};
    for (size_t i = 0; i < lengthof(measures); i++)
        put_double(&fields, measures[i]);
    if (model_has_estimates(model))
        put_datum(&fields, Int32GetDatum(report.rank));
    else
        put_null(&fields);
    put_datum(&fields, Int64GetDatum(report.row_count));
    put_datum(&fields, Int64GetDatum(report.skipped_count));
    put_double(&fields, report.sum_weights);
    put_double(&fields, report.lambda);
    put_double(&fields, report.l1_ratio);
    put_text(&fields, report.response);
    put_text(&fields, report.formula);
    put_text(&fields, report.method);
    put_text(&fields, report.status);
    put_datum(&fields, PointerGetDatum(detail_pack(model)));
    Assert(fields.count == DETAIL_FIELD);
    return fields_form_row(&fields, get_model_type(get_call_site(fcinfo)));
}

static Datum extract_stats(FunctionCallInfo fcinfo) {
    const Model *model = get_model_argument(PG_GETARG_DATUM(0));
    if (get_method_info(model->method)->needs_rows)
        model_require_least_squares(model, "a cast to linreg_stats");
    return make_stats_result(stats_copy(model->design->stats));
}

SQL_FUNCTION(linreg_model_stats) {
    return call_memoized(fcinfo, extract_stats);
}
