#include "pg/support/fields.h"

#include <math.h>

#include "access/htup_details.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "pg/support/arrays.h"
#include "pg/support/call_site.h"
#include "pg/support/text.h"

void put_datum(Fields *fields, Datum value) {
    Assert(fields->count < MAX_FIELDS);
    fields->values[fields->count++] = value;
}

void put_null(Fields *fields) {
    fields->nulls[fields->count] = true;
    put_datum(fields, 0);
}

void put_double(Fields *fields, double value) {
    fields->nulls[fields->count] = isnan(value);
    put_datum(fields, Float8GetDatum(value));
}

void put_text(Fields *fields, const char *utf8) {
    if (utf8 == nullptr)
        put_null(fields);
    else
        put_datum(fields, make_text_result(utf8));
}

void put_doubles(Fields *fields, const double *values, int count) {
    bool any_defined = count == 0;
    for (int i = 0; i < count; i++)
        any_defined |= !isnan(values[i]);
    if (any_defined)
        put_datum(fields, make_float8_array_result(values, count));
    else
        put_null(fields);
}

static void check_field_count(const Fields *fields, TupleDesc type) {
    if (type->natts != fields->count)
        elog(ERROR, "linreg returns %d fields, but the result type has %d", fields->count,
             type->natts);
}

Datum fields_form_row(const Fields *fields, TupleDesc type) {
    check_field_count(fields, type);
    /* No field is a TOAST pointer, so the tuple is a valid datum without flattening. */
    return PointerGetDatum(
        heap_form_tuple(type, (Datum *)fields->values, (bool *)fields->nulls)->t_data);
}

Datum make_row_result(const Fields *fields, FunctionCallInfo fcinfo) {
    CallSite *site = get_call_site(fcinfo);
    if (site->result_type == nullptr) {
        MemoryContext caller = MemoryContextSwitchTo(site->memory);
        TupleDesc type;
        if (get_call_result_type(fcinfo, nullptr, &type) != TYPEFUNC_COMPOSITE)
            elog(ERROR, "expected function %u to return a composite type", site->function);
        site->result_type = BlessTupleDesc(type);
        MemoryContextSwitchTo(caller);
    }
    return fields_form_row(fields, site->result_type);
}

ResultRows result_rows_begin(FunctionCallInfo fcinfo) {
    /* Deriving the row type from the catalog would leak on each call, until the query ends. */
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    MemoryContext per_row =
        AllocSetContextCreate(CurrentMemoryContext, "linreg result row", ALLOCSET_DEFAULT_SIZES);
    return (ResultRows){(ReturnSetInfo *)fcinfo->resultinfo, per_row,
                        MemoryContextSwitchTo(per_row)};
}

void result_rows_add(const ResultRows *rows, const Fields *fields) {
    CHECK_FOR_INTERRUPTS();
    check_field_count(fields, rows->info->setDesc);
    tuplestore_putvalues(rows->info->setResult, rows->info->setDesc, (Datum *)fields->values,
                         (bool *)fields->nulls);
    MemoryContextReset(rows->row_memory);
}

Datum result_rows_end(const ResultRows *rows) {
    MemoryContextSwitchTo(rows->caller_memory);
    MemoryContextDelete(rows->row_memory);
    return 0;
}

Datum make_float8_result(FunctionCallInfo fcinfo, double value) {
    fcinfo->isnull = isnan(value);
    return Float8GetDatum(value);
}
