#include "formula/terms/inputs.h"

InputList input_list_create(const ColumnList *columns) {
    InputList inputs = {.columns = NEW(int, 1),
                        .subscripts = NEW(int, 1),
                        .needs_label = NEW(bool, 1),
                        .index_by_column = NEW(int, columns->count)};
    inputs.keys = dictionary_create(inputs.index_by_column);
    return inputs;
}

int input_list_find(const InputList *inputs, int column, int subscript) {
    return dictionary_find(inputs->keys, (int[]){column, subscript}, 2 * sizeof(int));
}

int input_list_add_element(InputList *inputs, int column, int subscript) {
    int input = dictionary_intern(inputs->keys, (int[]){column, subscript}, 2 * sizeof(int));
    if (input < inputs->count)
        return input;
    /* Doubles the arrays when the count is a power of two. */
    if ((input & (input - 1)) == 0 && input > 0) {
        RESIZE(inputs->columns, 2 * input);
        RESIZE(inputs->subscripts, 2 * input);
        RESIZE(inputs->needs_label, 2 * input);
    }
    inputs->count++;
    inputs->columns[input] = column;
    inputs->subscripts[input] = subscript;
    inputs->needs_label[input] = false;
    if (inputs->index_by_column[column] == 0)
        inputs->index_by_column[column] = inputs->count;
    return input;
}

int input_list_add_label(InputList *inputs, int column) {
    int input = input_list_add(inputs, column);
    inputs->needs_label[input] = true;
    return input;
}
