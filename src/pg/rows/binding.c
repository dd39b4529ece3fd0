#include "pg/rows/binding.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"

#include "pg/support/text.h"
#include "pg/types/column_names.h"

RowType open_row_type(Oid type_id, int32 type_modifier, HeapTupleHeader record) {
    Binding *binding = palloc0(sizeof(Binding));
    TupleDesc type = lookup_rowtype_tupdesc_copy(type_id, type_modifier);
    if (record != nullptr) {
        check_row_version(record, type);
        apply_column_names(type, record);
    }
    binding->type = type;
    binding->deformer = deformer_create(type);
    binding->type_id = type_id;
    binding->type_modifier = type_modifier;
    if (type_id != RECORDOID) {
        binding->type_entry = lookup_type_cache(type_id, TYPECACHE_TUPDESC);
        binding->type_version = binding->type_entry->tupDesc_identifier;
    }

    Column *columns = NEW(Column, type->natts);
    int *attributes = NEW(int, type->natts);
    int count = 0;
    for (int i = 0; i < type->natts; i++) {
        const FormData_pg_attribute *attribute = TupleDescAttr(type, i);
        if (attribute->attisdropped)
            continue;
        attributes[count] = i;
        columns[count] = describe_column(attribute);
        if (record != nullptr && columns[count].kind == COLUMN_ARRAY)
            columns[count].element_count = read_array_length(record, type, i);
        count++;
    }
    return (RowType){binding, column_list_create(columns, count), attributes};
}

RowType open_record_type(HeapTupleHeader record) {
    return open_row_type(HeapTupleHeaderGetTypeId(record), HeapTupleHeaderGetTypMod(record),
                         record);
}

/* Returns the conversion of input `input` of `encoder`. The earlier inputs must have theirs. */
static Conversion bind_conversion(const RowType *row_type, const Encoder *encoder, int input) {
    Binding *binding = row_type->binding;
    int column = encoder->inputs.columns[input];
    const Column *expected = &encoder->columns.items[column];
    Oid type = TupleDescAttr(binding->type, row_type->attributes[column])->atttypid;
    if (encoder->inputs.subscripts[input] == 0)
        return find_conversion(&row_type->columns.items[column], type, expected->type);
    int first_input = encoder->inputs.index_by_column[column] - 1;
    if (first_input < input)
        return binding->inputs.items[first_input].conversion;
    if (encoder->formula->needs_array_lengths && expected->element_count != 0)
        binding->unsized_arrays =
            lappend_int(binding->unsized_arrays, row_type->attributes[column]);
    return (Conversion){.kind = VALUE_UNUSABLE,
                        .elements = element_reader_create(encoder, column, type)};
}

Binding *binding_create_from_encoder(const RowType *row_type, Encoder *encoder,
                                     StatsDescriptor descriptor) {
    Binding *binding = row_type->binding;
    /* Rows that are skipped for a NULL array do not determine the columns. */
    if (encoder->formula->needs_array_lengths)
        descriptor = (StatsDescriptor){.flags = descriptor.flags};
    binding->source = row_source_create(descriptor, encoder, encoder->capacity);
    binding->inputs = (TupleInputs){.count = encoder->inputs.count,
                                    .items = NEW(TupleInput, encoder->inputs.count),
                                    .deformer = &binding->deformer};
    for (int i = 0; i < encoder->inputs.count; i++) {
        int column = encoder->inputs.columns[i];
        int attribute = row_type->attributes[column];
        deformer_require_column(&binding->deformer, attribute);
        binding->inputs.items[i] = (TupleInput){.attribute = attribute,
                                                .conversion = bind_conversion(row_type, encoder, i),
                                                .is_category = encoder->inputs.needs_label[i]};
        if (encoder->inputs.needs_label[i])
            binding->source->batch.formats[i] =
                get_level_format(binding->inputs.items[i].conversion.kind);
    }
    tuple_inputs_find_ranges(&binding->inputs);
    return binding;
}

void raise_null_formula(void) {
    ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the formula is NULL"),
            errhint("Give a formula such as 'y ~ a + b'."));
}

const char *get_formula_text(NullableDatum formula) {
    if (formula.isnull)
        raise_null_formula();
    return get_text_argument(formula.value);
}

static Binding *bind_text(const char *formula, RowType row_type, unsigned flags, bool is_batched) {
    Formula *expanded = formula_create(formula, &row_type.columns);
    StatsDescriptor descriptor =
        level_dictionary_get_descriptor(level_dictionary_create(expanded), flags);
    int capacity = is_batched ? formula_choose_batch_capacity(expanded) : 1;
    return binding_create_from_encoder(
        &row_type, encoder_create(expanded, &row_type.columns, nullptr, capacity), descriptor);
}

Binding *binding_create_from_text(const char *formula, Oid type, int32 type_modifier,
                                  unsigned flags, bool is_batched) {
    return bind_text(formula, open_row_type(type, type_modifier, nullptr), flags, is_batched);
}

Binding *binding_create_from_record(const char *formula, HeapTupleHeader record, unsigned flags) {
    return bind_text(formula, open_record_type(record), flags, false);
}
