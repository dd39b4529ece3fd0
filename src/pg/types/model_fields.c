#include "pg/types/model_fields.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/typcache.h"

#include "core/report/report.h"
#include "pg/support/arrays.h"
#include "pg/support/text.h"

/* Zero-based positions in linreg_model. */
enum {
    TERMS_INDEX = 0,
    COEF_INDEX = 1,
    LAMBDA_INDEX = 21,
    L1_RATIO_INDEX = 22,
    RESPONSE_INDEX = 23,
    FORMULA_INDEX = 24,
    DETAIL_INDEX = 27,
    MODEL_FIELD_COUNT,
};

typedef struct ModelFields {
    Datum values[MODEL_FIELD_COUNT];
    bool nulls[MODEL_FIELD_COUNT];
} ModelFields;

static ModelFields deform_model(HeapTupleHeader header) {
    TupleDesc type =
        lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
    if (type->natts != MODEL_FIELD_COUNT)
        elog(ERROR, "linreg_model has %d fields, expected %d", type->natts, MODEL_FIELD_COUNT);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    ModelFields fields;
    heap_deform_tuple(&tuple, type, fields.values, fields.nulls);
    ReleaseTupleDesc(type);
    return fields;
}

[[noreturn]] static void raise_mismatch(const char *field, const char *detail) {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("the model's %s disagrees with its detail", field), errdetail_internal("%s", detail),
        errhint("Functions compute from detail, so editing %s has no effect. Fit the model "
                "again, or set %s to NULL to use the original fit.%s",
                field, field, strcmp(field, "terms") == 0 ? " linreg_named renames terms." : ""));
}

/* NaN represents NULL. The tolerance allows for 15 digits, as with extra_float_digits = 0. */
static bool numbers_agree(double actual, double expected) {
    constexpr double RELATIVE_TOLERANCE = 1e-14;
    if (!isfinite(expected))
        return isnan(expected) ? isnan(actual) : actual == expected;
    return fabs(actual - expected) <= RELATIVE_TOLERANCE * fabs(expected);
}

static const char *format_nullable_number(double value) {
    return isnan(value) ? "NULL" : format_number(value);
}

static bool texts_agree(Datum actual, const char *expected) {
    return expected != nullptr && strcmp(get_text_argument(actual), expected) == 0;
}

static const char *format_text(const char *utf8) {
    return utf8 == nullptr ? "NULL" : psprintf("\"%s\"", from_utf8(utf8));
}

static ArrayType *get_checked_array(Datum value, const char *field, int expected_count) {
    ArrayType *array = DatumGetArrayTypeP(value);
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (count != expected_count)
        raise_mismatch(field, psprintf("The field has %d elements, but detail has %d terms.", count,
                                       expected_count));
    return array;
}

static void check_coef(Datum value, const double *expected, int count) {
    ArrayType *array = get_checked_array(value, "coef", count);
    double *actual = palloc(sizeof(double) * (size_t)count);
    float8_array_unpack((Float8Array){count, ARR_DATA_PTR(array), ARR_NULLBITMAP(array)}, NAN,
                        actual);
    for (int i = 0; i < count; i++)
        if (!numbers_agree(actual[i], expected[i]))
            raise_mismatch("coef",
                           psprintf("Element %d is %s, but detail has %s.", i + 1,
                                    format_nullable_number(actual[i]), format_number(expected[i])));
}

static void check_terms(Datum value, const Model *model, int count) {
    Datum *names;
    bool *nulls;
    deconstruct_array(get_checked_array(value, "terms", count), TEXTOID, -1, false, TYPALIGN_INT,
                      &names, &nulls, &count);
    for (int coefficient_index = 0, i = 0; coefficient_index < model->design->coefficient_count;
         coefficient_index++) {
        if (model->coefficient_status[coefficient_index] == COEFFICIENT_EXCLUDED)
            continue;
        const char *expected = design_get_name(model->design, coefficient_index);
        if (nulls[i] || !texts_agree(names[i], expected))
            raise_mismatch("terms",
                           psprintf("Element %d is %s, but detail has %s.", i + 1,
                                    format_text(nulls[i] ? nullptr : get_text_argument(names[i])),
                                    format_text(expected)));
        i++;
    }
}

static void check_number(const ModelFields *fields, int index, const char *field, double expected) {
    double actual = DatumGetFloat8(fields->values[index]);
    if (!fields->nulls[index] && !numbers_agree(actual, expected))
        raise_mismatch(field,
                       psprintf("The field is %s, but detail has %s.",
                                format_nullable_number(actual), format_nullable_number(expected)));
}

static void check_text(const ModelFields *fields, int index, const char *field,
                       const char *expected) {
    if (!fields->nulls[index] && !texts_agree(fields->values[index], expected))
        raise_mismatch(field, psprintf("The field is %s, but detail has %s.",
                                       format_text(get_text_argument(fields->values[index])),
                                       format_text(expected)));
}

void check_model_fields(HeapTupleHeader tuple, Model *model) {
    ModelFields fields = deform_model(tuple);
    const Design *design = model->design;
    double *coef = palloc(sizeof(double) * (size_t)design->coefficient_count);
    int count = model_list_coefficients(model, coef);
    if (!fields.nulls[COEF_INDEX])
        check_coef(fields.values[COEF_INDEX], coef, count);
    if (!fields.nulls[TERMS_INDEX])
        check_terms(fields.values[TERMS_INDEX], model, count);
    bool is_penalized = method_is_penalized(model->method);
    check_number(&fields, LAMBDA_INDEX, "lambda", is_penalized ? model->lambda : NAN);
    check_number(&fields, L1_RATIO_INDEX, "l1_ratio", is_penalized ? model->l1_ratio : NAN);
    check_text(&fields, RESPONSE_INDEX, "response",
               design_get_name(design, design->coefficient_count));
    check_text(&fields, FORMULA_INDEX, "formula", design->formula);
}

/* Returns the offset of the end of the last varlena field up to `index` that is not NULL. */
static uint32 find_field_end(HeapTupleHeader tuple, const ModelFields *fields, int index) {
    for (; index >= 0; index--)
        if (!fields->nulls[index]) {
            const char *value = DatumGetPointer(fields->values[index]);
            return (uint32)(value + VARSIZE_ANY(value) - (const char *)tuple);
        }
    return tuple->t_hoff;
}

void find_identity_ranges(HeapTupleHeader tuple, ByteRange ranges[IDENTITY_RANGE_COUNT]) {
    ModelFields fields = deform_model(tuple);
    uint32 size = HeapTupleHeaderGetDatumLength(tuple);
    const char *detail = DatumGetPointer(fields.values[DETAIL_INDEX]);
    uint32 detail_offset = (uint32)(detail - (const char *)tuple);

    /* The fields from lambda to status are adjacent. The first two are float8, or NULL. */
    uint32 text_offset = detail_offset;
    for (int index = DETAIL_INDEX - 1; index >= RESPONSE_INDEX; index--)
        if (!fields.nulls[index])
            text_offset =
                (uint32)((const char *)DatumGetPointer(fields.values[index]) - (const char *)tuple);
    uint32 lambda_offset =
        (uint32)TYPEALIGN_DOWN(sizeof(double), text_offset) - 2 * (uint32)sizeof(double);

    /* A row built from a stored detail can hold it compressed. Then all of it is compared. */
    uint32 fingerprint_offset =
        VARATT_IS_COMPRESSED(detail) ? detail_offset : size - sizeof(uint64);
    ranges[0] = (ByteRange){0, find_field_end(tuple, &fields, COEF_INDEX)};
    ranges[1] = (ByteRange){lambda_offset, detail_offset - lambda_offset};
    ranges[2] = (ByteRange){fingerprint_offset, size - fingerprint_offset};
}
