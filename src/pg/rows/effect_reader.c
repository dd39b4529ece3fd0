#include "pg/rows/effect_reader.h"

#include "pg/rows/grouping_types.h"

/* The values that the model has of one column of an effect. */
typedef struct ValueIndex {
    int input;
    Dictionary *labels;
    ValueClasses *classes; /* only if equal values can have different labels */
    /* The keys that have matched a label, and the index of each one's label. */
    Dictionary *keys;
    int *label_indexes;
} ValueIndex;

typedef struct EffectIndex {
    ValueIndex *columns;
    Dictionary *combinations; /* of label indexes, by level; null for one column */
} EffectIndex;

struct EffectReader {
    const FixedEffects *effects;
    const RowBatch *batch;
    EffectIndex indexes[];
};

int add_named_input(Encoder *encoder, const ColumnList *columns, const char *name,
                    ColumnType expected, bool needs_label) {
    int column = column_list_find(columns, &(AstNode){.kind = AST_NAME, .text = name});
    if (!needs_label)
        check_column_usable(&columns->items[column], &(AstNode){}, true);
    return encoder_add_input(encoder, column, expected, needs_label);
}

static void index_labels(EffectIndex *index, const FixedEffect *effect) {
    ByteReader labels = effect->labels;
    int values[MAX_EFFECT_COLUMNS];
    for (int level = 0; level < effect->level_count; level++) {
        CHECK_FOR_INTERRUPTS();
        for (int c = 0; c < effect->column_count; c++) {
            size_t size = strlen(labels.cursor);
            values[c] = dictionary_intern(index->columns[c].labels, labels.cursor, size);
            labels.cursor += size + 1;
        }
        if (index->combinations != nullptr)
            dictionary_intern(index->combinations, values,
                              sizeof(int) * (size_t)effect->column_count);
    }
}

EffectReader *effect_reader_create(const FixedEffects *effects, const ColumnList *columns,
                                   Encoder *encoder) {
    EffectReader *reader =
        palloc0(sizeof(EffectReader) + sizeof(EffectIndex) * (size_t)effects->count);
    reader->effects = effects;
    for (int k = 0; k < effects->count; k++) {
        const FixedEffect *effect = &effects->items[k];
        EffectIndex *index = &reader->indexes[k];
        index->columns = NEW(ValueIndex, effect->column_count);
        index->combinations = effect->column_count > 1 ? dictionary_create(reader) : nullptr;
        for (int c = 0; c < effect->column_count; c++) {
            ColumnType type = (ColumnType)effect->columns[c].type;
            bool is_scalar = type <= LAST_COLUMN_TYPE && !is_array_type(type);
            index->columns[c] =
                (ValueIndex){.input = add_named_input(encoder, columns, effect->columns[c].name,
                                                      is_scalar ? type : TYPE_TEXT, true),
                             .labels = dictionary_create(reader),
                             .keys = dictionary_create(reader),
                             .label_indexes = NEW(int, 1)};
        }
        index_labels(index, effect);
    }
    return reader;
}

void effect_reader_bind(EffectReader *reader, Binding *binding, const ColumnList *columns) {
    reader->batch = &binding->source->batch;
    const InputList *inputs = &binding->source->encoder->inputs;
    for (int k = 0; k < reader->effects->count; k++)
        for (int c = 0; c < reader->effects->items[k].column_count; c++) {
            ValueIndex *column = &reader->indexes[k].columns[c];
            if (bind_grouping_input(binding, column->input,
                                    &columns->items[inputs->columns[column->input]]))
                column->classes =
                    value_classes_create(binding, column->input, column->labels, true);
        }
}

static pg_noinline int resolve_key(ValueIndex *column, LevelFormat format, const DictionaryKey *key,
                                   double number) {
    Label label = format_level(format, key, &(double){});
    int index = dictionary_find(column->labels, label.text, label.size);
    if (index == NOT_FOUND && has_exponent_label(number)) {
        label = format_number_label(number, palloc(NUMBER_TEXT_SIZE));
        index = dictionary_find(column->labels, label.text, label.size);
    }
    if (index == NOT_FOUND && column->classes != nullptr)
        return value_classes_find(column->classes, key);
    if (index != NOT_FOUND) {
        if ((column->keys->count & (column->keys->count + 1)) == 0)
            RESIZE(column->label_indexes, 2 * (column->keys->count + 1));
        column->label_indexes[dictionary_add_key(column->keys, *key)] = index;
    }
    return index;
}

static inline int find_value(ValueIndex *column, const RowBatch *batch) {
    const DictionaryKey *key = row_batch_get_keys(batch, column->input);
    LevelFormat format = batch->formats[column->input];
    if (format.format_key == nullptr && column->classes == nullptr)
        return dictionary_find_key(column->labels, key);
    int index = dictionary_find_key(column->keys, key);
    return index != NOT_FOUND
               ? column->label_indexes[index]
               : resolve_key(column, format, key, row_batch_get_numbers(batch, 0)[column->input]);
}

double effect_reader_sum(EffectReader *reader, const Row *row) {
    int levels[MAX_FIXED_EFFECTS];
    for (int k = 0; k < reader->effects->count; k++) {
        const EffectIndex *index = &reader->indexes[k];
        int column_count = reader->effects->items[k].column_count;
        int values[MAX_EFFECT_COLUMNS] = {};
        for (int c = 0; c < column_count; c++)
            values[c] = find_value(&index->columns[c], reader->batch);
        levels[k] =
            index->combinations == nullptr
                ? values[0]
                : dictionary_find(index->combinations, values, sizeof(int) * (size_t)column_count);
        if (levels[k] == NOT_FOUND)
            return NAN;
    }
    return fixed_effects_sum(reader->effects, levels, row);
}
