#include "pg/rows/grouping_types.h"

#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/sortsupport.h"

#include "pg/support/text.h"

static const FormData_pg_attribute *get_attribute(const Binding *binding, int input_index) {
    return TupleDescAttr(binding->type, binding->inputs.items[input_index].attribute);
}

/* A type's input and output functions. A domain has those of its base type. */
typedef struct TextForm {
    FmgrInfo input;
    Oid input_parameter;
    FmgrInfo output;
} TextForm;

static TextForm *text_form_create(Oid type) {
    TextForm *form = NEW(TextForm, 1);
    Oid function;
    bool is_varlena;
    getTypeInputInfo(getBaseType(type), &function, &form->input_parameter);
    fmgr_info(function, &form->input);
    getTypeOutputInfo(getBaseType(type), &function, &is_varlena);
    fmgr_info(function, &form->output);
    return form;
}

static Datum parse_value(const TextForm *form, const char *text) {
    return InputFunctionCall((FmgrInfo *)&form->input, (char *)text, form->input_parameter, -1);
}

/* A key is a text in the session's settings. A label is stored, so it has fixed ones. */
static Label format_text_key(const LevelFormat *format, const DictionaryKey *key, double *) {
    static const char *const SETTINGS[][2] = {{"DateStyle", "ISO"},
                                              {"IntervalStyle", "postgres"},
                                              {"TimeZone", "UTC"},
                                              {"extra_float_digits", "1"},
                                              {"bytea_output", "hex"}};
    const TextForm *form = format->context;
    Datum value = parse_value(form, pnstrdup(key->data, key->size));
    int nest_level = NewGUCNestLevel();
    for (size_t i = 0; i < lengthof(SETTINGS); i++)
        set_config_option(SETTINGS[i][0], SETTINGS[i][1], PGC_USERSET, PGC_S_SESSION,
                          GUC_ACTION_SAVE, true, 0, false);
    const char *label = to_utf8(OutputFunctionCall((FmgrInfo *)&form->output, value));
    AtEOXact_GUC(true, nest_level);
    return (Label){label, strlen(label)};
}

bool bind_grouping_input(Binding *binding, int input_index, const Column *column) {
    if (column->kind == COLUMN_NUMBER || column->kind == COLUMN_BOOLEAN ||
        column->kind == COLUMN_CATEGORY)
        return false;
    Oid type = get_attribute(binding, input_index)->atttypid;
    if (!OidIsValid(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr))
        RAISE_ERROR(ERROR_TYPE_MISMATCH,
                    .message = format_string("column \"%s\" has type %s, which cannot be grouped",
                                             column->name, column->type_name),
                    .hint = "Cast it in a subquery, to a type that GROUP BY accepts.");
    TextForm *form = text_form_create(type);
    /* A name is read as a C string. */
    binding->inputs.items[input_index].conversion =
        (Conversion){.cast = &form->output, .kind = VALUE_NAME};
    binding->source->batch.formats[input_index] = (LevelFormat){format_text_key, VALUE_NAME, form};
    tuple_inputs_find_ranges(&binding->inputs);
    return true;
}

typedef struct ParsedValue {
    Datum value;
    const char *text;
    int index;
} ParsedValue;

struct ValueClasses {
    const TextForm *form;
    SortSupportData order;
    int count;
    ParsedValue *values; /* sorted, and then by text */
};

static int compare_values(const ValueClasses *classes, Datum a, Datum b) {
    CHECK_FOR_INTERRUPTS();
    return ApplySortComparator(a, false, b, false, (SortSupport)&classes->order);
}

static int compare_parsed_values(const void *left, const void *right, void *classes) {
    const ParsedValue *a = left;
    const ParsedValue *b = right;
    int order = compare_values(classes, a->value, b->value);
    return order != 0 ? order : strcmp(a->text, b->text);
}

ValueClasses *value_classes_create(const Binding *binding, int input_index, const Dictionary *texts,
                                   bool is_utf8) {
    const FormData_pg_attribute *attribute = get_attribute(binding, input_index);
    Oid type = getBaseType(attribute->atttypid);
    Oid less_than = lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
    if (!OidIsValid(less_than))
        return nullptr;
    ValueClasses *classes = NEW(ValueClasses, 1);
    classes->form = binding->source->batch.formats[input_index].context;
    classes->order.ssup_cxt = CurrentMemoryContext;
    classes->order.ssup_collation = attribute->attcollation;
    PrepareSortSupportFromOrderingOp(less_than, &classes->order);
    classes->count = texts->count;
    classes->values = NEW(ParsedValue, texts->count);
    for (int i = 0; i < texts->count; i++) {
        CHECK_FOR_INTERRUPTS();
        const char *text = is_utf8 ? from_utf8(texts->keys[i].data) : texts->keys[i].data;
        classes->values[i] = (ParsedValue){parse_value(classes->form, text), text, i};
    }
    qsort_arg(classes->values, (size_t)classes->count, sizeof(ParsedValue), compare_parsed_values,
              classes);
    return classes;
}

uint32_t *value_classes_get_representatives(const ValueClasses *classes) {
    uint32_t *representatives = NEW(uint32_t, classes->count);
    const ParsedValue *first = classes->values;
    for (const ParsedValue *value = first; value < classes->values + classes->count; value++) {
        if (compare_values(classes, first->value, value->value) != 0)
            first = value;
        representatives[value->index] = (uint32_t)first->index;
    }
    return representatives;
}

static int compare_with_key(const void *key, const void *element, void *classes) {
    return compare_values(classes, *(const Datum *)key, ((const ParsedValue *)element)->value);
}

int value_classes_find(ValueClasses *classes, const DictionaryKey *text) {
    Datum value = parse_value(classes->form, pnstrdup(text->data, text->size));
    const ParsedValue *found = bsearch_arg(&value, classes->values, (size_t)classes->count,
                                           sizeof(ParsedValue), compare_with_key, classes);
    return found != nullptr ? found->index : NOT_FOUND;
}
