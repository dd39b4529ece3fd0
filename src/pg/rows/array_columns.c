#include "pg/rows/array_columns.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/rows/column_values.h"
#include "pg/support/arrays.h"
#include "pg/support/text.h"

/*
 * Returns the function of the implicit or assignment cast from the scalar `base_type` to real[],
 * which pgvector's vector and halfvec have, or InvalidOid.
 */
static Oid find_vector_cast(Oid base_type) {
    Oid function = InvalidOid;
    bool has_cast = base_type >= FirstNormalObjectId && !type_is_array(base_type) &&
                    find_coercion_pathway(FLOAT4ARRAYOID, base_type, COERCION_ASSIGNMENT,
                                          &function) == COERCION_PATH_FUNC;
    return has_cast ? function : InvalidOid;
}

/* Returns the type of the elements that are read from `type`, or InvalidOid if it has none. */
static Oid find_element_type(Oid type) {
    Oid base_type = getBaseType(type);
    return OidIsValid(find_vector_cast(base_type)) ? FLOAT4OID : get_element_type(base_type);
}

ColumnType get_array_column_type(Oid type) {
    Oid element_type = find_element_type(type);
    if (!OidIsValid(element_type) || !kind_is_number(get_value_kind(element_type)) ||
        get_value_kind(element_type) == VALUE_MONEY)
        return TYPE_UNKNOWN;
    return type_is_array(getBaseType(type)) ? TYPE_ARRAY : TYPE_VECTOR;
}

Precision get_element_precision(Oid type) {
    return getBaseType(find_element_type(type)) == FLOAT4OID ? PRECISION_FLOAT4 : PRECISION_FLOAT8;
}

bool row_type_has_arrays(Oid type, int32 type_modifier) {
    TupleDesc descriptor = lookup_rowtype_tupdesc(type, type_modifier);
    bool has_arrays = false;
    for (int i = 0; i < descriptor->natts && !has_arrays; i++)
        has_arrays = !TupleDescAttr(descriptor, i)->attisdropped &&
                     get_array_column_type(TupleDescAttr(descriptor, i)->atttypid) != TYPE_UNKNOWN;
    ReleaseTupleDesc(descriptor);
    return has_arrays;
}

/* Returns the cast of `type` to real[], or null if it needs none or the user may not execute it. */
static FmgrInfo *prepare_vector_cast(Oid type) {
    Oid function = find_vector_cast(getBaseType(type));
    if (!OidIsValid(function) ||
        !DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(function),
                                          PointerGetDatum(cstring_to_text("EXECUTE")))))
        return nullptr;
    FmgrInfo *cast = palloc(sizeof(FmgrInfo));
    fmgr_info(function, cast);
    return cast;
}

/* A cast function can also take a type modifier, and whether the cast is explicit. */
static ArrayType *convert_to_array(FmgrInfo *cast, Datum value) {
    if (cast != nullptr && cast->fn_nargs == 1)
        value = FunctionCall1(cast, value);
    else if (cast != nullptr)
        value = FunctionCall3(cast, value, Int32GetDatum(-1), BoolGetDatum(false));
    return DatumGetArrayTypeP(value);
}

int read_array_length(HeapTupleHeader record, TupleDesc type, int attribute) {
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(record), .t_data = record};
    bool is_null;
    Datum value = heap_getattr(&tuple, attribute + 1, type, &is_null);
    Oid column_type = TupleDescAttr(type, attribute)->atttypid;
    FmgrInfo *cast = prepare_vector_cast(column_type);
    if (is_null || (cast == nullptr && get_array_column_type(column_type) == TYPE_VECTOR))
        return 0;
    ArrayType *array = convert_to_array(cast, value);
    return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
}

bool has_null_attribute(HeapTupleHeader record, const List *attributes) {
    HeapTupleData tuple = {.t_data = record};
    ListCell *cell;
    foreach (cell, attributes)
        if (heap_attisnull(&tuple, lfirst_int(cell) + 1, nullptr))
            return true;
    return false;
}

struct ElementReader {
    const char *name;
    FmgrInfo *cast;
    ValueKind kind;
    int16 element_length;
    bool element_by_value;
    char element_alignment;
    int expected_count; /* as FormulaInput.element_count */
    /* The inputs, in order, and the zero-based index of each one's element: */
    int count;
    int *inputs;
    int *indexes;
};

const ElementReader *element_reader_create(const Encoder *encoder, int column, Oid type) {
    const InputList *inputs = &encoder->inputs;
    const Column *expected = &encoder->columns.items[column];
    ElementReader *reader = NEW(ElementReader, 1);
    *reader = (ElementReader){.name = from_utf8(expected->name),
                              .cast = prepare_vector_cast(type),
                              .kind = get_value_kind(find_element_type(type)),
                              .expected_count = expected->element_count,
                              .inputs = NEW(int, inputs->count),
                              .indexes = NEW(int, inputs->count)};
    if (reader->cast == nullptr && get_array_column_type(type) == TYPE_VECTOR)
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION,
                       get_func_name(find_vector_cast(getBaseType(type))));
    get_typlenbyvalalign(find_element_type(type), &reader->element_length,
                         &reader->element_by_value, &reader->element_alignment);
    for (int i = 0; i < inputs->count; i++) {
        if (inputs->columns[i] == column && inputs->subscripts[i] > 0) {
            reader->inputs[reader->count] = i;
            reader->indexes[reader->count++] = inputs->subscripts[i] - 1;
        }
    }
    return reader;
}

/* Returns the number of elements of `array`, after checking its shape against `reader`. */
static int check_array_shape(const ElementReader *reader, ArrayType *array) {
    require_one_dimension(ARR_NDIM(array), reader->name);
    int count = ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0];
    if (count > 0 && ARR_LBOUND(array)[0] != 1)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("the subscripts of column \"%s\" start at %d, but must start at 1",
                       reader->name, ARR_LBOUND(array)[0]),
                errhint("A slice renumbers them: select \"%s\"[:] in a subquery.", reader->name));
    int expected = reader->expected_count;
    if (expected != 0 && (count == 0 || (count != expected && expected != UNKNOWN_ARRAY_LENGTH)))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                expected == UNKNOWN_ARRAY_LENGTH
                    ? errmsg("column \"%s\" has an array without elements", reader->name)
                    : errmsg("column \"%s\" has %d elements, but the model has %d", reader->name,
                             count, expected),
                errhint("Every row needs the same number of elements. A NULL skips the row."));
    return count;
}

bool element_reader_read(const ElementReader *reader, int input, Datum value, double *numbers) {
    if (input != reader->inputs[0])
        return false;
    ArrayType *array = convert_to_array(reader->cast, value);
    int count = check_array_shape(reader, array);
    Datum *elements;
    bool *nulls;
    deconstruct_array(array, ARR_ELEMTYPE(array), reader->element_length, reader->element_by_value,
                      reader->element_alignment, &elements, &nulls, &count);
    for (int i = 0; i < reader->count; i++) {
        int index = reader->indexes[i];
        if (index >= count || nulls[index])
            return true;
        numbers[reader->inputs[i]] = convert_value_to_double(reader->kind, elements[index]);
    }
    return false;
}
