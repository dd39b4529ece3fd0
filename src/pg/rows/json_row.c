#include "pg/rows/json_row.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/model/estimability.h"
#include "formula/encoder/term_expander.h"
#include "formula/terms/program_sql.h"
#include "pg/compat/numeric.h"
#include "pg/support/text.h"

typedef struct JsonColumn {
    const char *key; /* in the database encoding; null for a predictor that is not read */
    ColumnType type;
    Oid sql_type;
    FmgrInfo input_function;
} JsonColumn;

struct JsonReader {
    int column_count;
    JsonColumn *columns;
    TupleDesc row_type; /* null for a model of arrays */
};

bool is_json_object_text(Datum value) {
    const text *flat = DatumGetTextPP(value);
    const char *cursor = VARDATA_ANY(flat);
    const char *end = cursor + VARSIZE_ANY_EXHDR(flat);
    while (cursor < end && scanner_isspace(*cursor))
        cursor++;
    return cursor < end && *cursor == '{' && memchr(cursor, ':', (size_t)(end - cursor)) != nullptr;
}

static Jsonb *parse_json(const char *text) {
    return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
}

Jsonb *get_json_argument(Oid type, Datum value) {
    return type == JSONBOID ? DatumGetJsonbP(value) : parse_json(TextDatumGetCString(value));
}

/* A number is read as numeric, which keeps every digit of an identifier. */
static JsonColumn describe_json_column(const char *name, ColumnType type) {
    static const Oid SQL_TYPES[LAST_COLUMN_TYPE + 1] = {
        [TYPE_UNKNOWN] = NUMERICOID,     [TYPE_NUMBER] = NUMERICOID,
        [TYPE_BOOLEAN] = BOOLOID,        [TYPE_TEXT] = TEXTOID,
        [TYPE_CITEXT] = TEXTOID,         [TYPE_DATE] = DATEOID,
        [TYPE_TIMESTAMP] = TIMESTAMPOID, [TYPE_TIMESTAMPTZ] = TIMESTAMPTZOID,
        [TYPE_TIME] = TIMEOID,           [TYPE_INTERVAL] = INTERVALOID,
        [TYPE_MONEY] = NUMERICOID,       [TYPE_ARRAY] = FLOAT8ARRAYOID,
        [TYPE_VECTOR] = FLOAT8ARRAYOID,  [TYPE_PADDED_TEXT] = BPCHAROID,
    };
    JsonColumn column = {
        from_utf8(name), type, type <= LAST_COLUMN_TYPE ? SQL_TYPES[type] : TEXTOID, {}};
    Oid function;
    Oid parameter;
    getTypeInputInfo(column.sql_type, &function, &parameter);
    fmgr_info(function, &column.input_function);
    return column;
}

static void add_column(JsonReader *reader, Dictionary *names, const char *name, ColumnType type) {
    if (dictionary_intern(names, name, strlen(name)) < reader->column_count)
        return;
    RESIZE(reader->columns, names->slot_count);
    reader->columns[reader->column_count++] = describe_json_column(name, type);
}

static void add_formula_columns(JsonReader *reader, const Model *model) {
    const Formula *formula =
        level_dictionary_read(stats_get_descriptor(model->design->stats))->formula;
    const bool *is_required = find_required_variables(formula, model_find_required_terms(model));
    Dictionary *names = dictionary_create(reader);
    for (int v = 0; v < formula->variable_count; v++) {
        const FormulaVariable *variable = &formula->variables[v];
        if (!is_required[v])
            continue;
        /* A model of format version 1 has no column types. */
        bool is_untyped_level = !formula->has_types && variable->is_category &&
                                parse_expression(variable->source)->kind == AST_NAME;
        ColumnList columns = formula_list_columns(formula, v, 1);
        for (int i = 0; i < columns.count; i++)
            add_column(reader, names, columns.items[i].name,
                       is_untyped_level ? TYPE_TEXT : columns.items[i].type);
    }
    for (int k = 0; model->effects != nullptr && k < model->effects->count; k++) {
        const FixedEffect *effect = &model->effects->items[k];
        for (int c = 0; c < effect->column_count; c++) {
            /* The level of a pgvector is its text. */
            ColumnType type = (ColumnType)effect->columns[c].type;
            add_column(reader, names, effect->columns[c].name,
                       type == TYPE_VECTOR ? TYPE_TEXT : type);
        }
    }
}

static TupleDesc create_row_type(const JsonReader *reader) {
    if (reader->column_count > MaxTupleAttributeNumber)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("the model reads %d columns, and a row has at most %d", reader->column_count,
                       MaxTupleAttributeNumber));
    TupleDesc type = CreateTemplateTupleDesc(reader->column_count);
    for (int i = 0; i < reader->column_count; i++)
        TupleDescInitEntry(type, (AttrNumber)(i + 1), reader->columns[i].key,
                           reader->columns[i].sql_type, -1, 0);
    finalize_tuple_descriptor(type);
    return BlessTupleDesc(type);
}

JsonReader *json_reader_create(const Model *model) {
    const Design *design = model->design;
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext((void *)model));
    JsonReader *reader = NEW(JsonReader, 1);
    if (design->formula != nullptr) {
        reader->columns = NEW(JsonColumn, 1);
        add_formula_columns(reader, model);
        reader->row_type = create_row_type(reader);
    } else {
        reader->column_count = design->coefficient_count - 1;
        reader->columns = NEW(JsonColumn, reader->column_count);
        for (int j = 1; j < design->coefficient_count; j++)
            if (model->coefficient_status[j] != COEFFICIENT_EXCLUDED)
                reader->columns[j - 1] =
                    describe_json_column(design_get_name(design, j), TYPE_NUMBER);
    }
    MemoryContextSwitchTo(caller);
    return reader;
}

/* As a formula does with a row's columns, accepts the one key that differs only in letter case. */
static const char *find_key_ignoring_case(Jsonb *object, const char *name) {
    NameIndex *index = name_index_create(IGNORE_CASE);
    const char **keys = NEW(const char *, JB_ROOT_COUNT(object));
    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbValue value;
    int count = 0;
    for (JsonbIteratorToken token;
         (token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE;) {
        if (token != WJB_KEY)
            continue;
        CHECK_FOR_INTERRUPTS();
        keys[count] = pnstrdup(value.val.string.val, (size_t)value.val.string.len);
        name_index_add(index, to_utf8(keys[count]), count);
        count++;
    }
    int key_index = name_index_find(index, to_utf8(name));
    if (key_index == AMBIGUOUS_NAME)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("more than one key of data matches the column \"%s\"", name),
                errhint("Use the exact name of the column."));
    if (key_index == NOT_FOUND)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("data has no key \"%s\"", name),
                errhint("Give a key for each column of the model, with null for a missing value."));
    return keys[key_index];
}

static JsonbValue find_value(Jsonb *object, const char *key) {
    JsonbValue value;
    if (getKeyJsonValueFromContainer(&object->root, key, (int)strlen(key), &value) == nullptr) {
        key = find_key_ignoring_case(object, key);
        getKeyJsonValueFromContainer(&object->root, key, (int)strlen(key), &value);
    }
    return value;
}

static const char *get_scalar_text(const JsonbValue *value, Oid sql_type) {
    switch (value->type) {
    case jbvString:
        return pnstrdup(value->val.string.val, (size_t)value->val.string.len);
    case jbvNumeric:
        return DatumGetCString(
            DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
    case jbvBool:
        if (sql_type == NUMERICOID)
            return value->val.boolean ? "1" : "0";
        return value->val.boolean ? "true" : "false";
    default:
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("expected a JSON number, string or boolean, found an array or an object"),
                errhint("Give the value that the column would have."));
    }
}

static double convert_number(const JsonbValue *value) {
    if (value->type == jbvNull)
        return NAN;
    return value->type == jbvNumeric
               ? numeric_to_double(NumericGetDatum(value->val.numeric))
               : DatumGetFloat8(DirectFunctionCall1(
                     float8in, CStringGetDatum(get_scalar_text(value, NUMERICOID))));
}

/* to_jsonb writes a pgvector as a string that holds a JSON array. */
static Datum convert_array(const JsonbValue *value) {
    JsonbContainer *array = value->type == jbvBinary
                                ? value->val.binary.data
                                : &parse_json(get_scalar_text(value, TEXTOID))->root;
    if (!JsonContainerIsArray(array) || JsonContainerIsScalar(array))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("expected a JSON array"),
                errhint("The model was fitted to an array of numbers."));
    int count = (int)JsonContainerSize(array);
    double *elements = NEW(double, count);
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        elements[i] = convert_number(getIthJsonbValueFromContainer(array, (uint32)i));
    }
    return make_float8_array_result(elements, count);
}

static Datum convert_value(JsonColumn *column, const JsonbValue *value) {
    if (is_array_type(column->type))
        return convert_array(value);
    if (column->sql_type == NUMERICOID && value->type == jbvNumeric)
        return NumericGetDatum(value->val.numeric);
    char *text = (char *)get_scalar_text(value, column->sql_type);
    if (column->type == TYPE_MONEY)
        return DirectFunctionCall1(cash_numeric,
                                   DirectFunctionCall1(cash_in, CStringGetDatum(text)));
    return InputFunctionCall(&column->input_function, text, column->sql_type, -1);
}

static void report_key(void *key) {
    errcontext("key \"%s\" of data", (const char *)key);
}

static void read_values(const JsonReader *reader, Jsonb *object, Datum *values, bool *nulls) {
    if (!JB_ROOT_IS_OBJECT(object))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("data must be a JSON object, not %s",
                       JB_ROOT_IS_SCALAR(object) ? "a scalar" : "an array"),
                errhint("Pass an object keyed by column name, such as {\"x\": 1.5}. "
                        "jsonb_array_elements splits an array of them."));
    for (int i = 0; i < reader->column_count; i++) {
        JsonColumn *column = &reader->columns[i];
        JsonbValue value = column->key != nullptr ? find_value(object, column->key)
                                                  : (JsonbValue){.type = jbvNull};
        nulls[i] = value.type == jbvNull;
        ErrorContextCallback context = {error_context_stack, report_key, (void *)column->key};
        error_context_stack = &context;
        values[i] = nulls[i] ? 0 : convert_value(column, &value);
        error_context_stack = context.previous;
    }
}

Datum json_reader_read_record(const JsonReader *reader, Jsonb *object) {
    Datum *values = NEW(Datum, reader->column_count);
    bool *nulls = NEW(bool, reader->column_count);
    read_values(reader, object, values, nulls);
    return PointerGetDatum(heap_form_tuple(reader->row_type, values, nulls)->t_data);
}

Float8Array json_reader_read_array(const JsonReader *reader, Jsonb *object) {
    Datum *values = NEW(Datum, reader->column_count);
    bool *nulls = NEW(bool, reader->column_count);
    double *numbers = NEW(double, reader->column_count);
    read_values(reader, object, values, nulls);
    for (int i = 0; i < reader->column_count; i++)
        numbers[i] = nulls[i] ? NAN : numeric_to_double(values[i]);
    return (Float8Array){.count = reader->column_count, .data = numbers};
}
