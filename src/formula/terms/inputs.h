/* The values that expressions read from a row, numbered in order of first use. */
#pragma once

#include "formula/terms/columns.h"

typedef struct InputList {
    int count;
    /* By input: */
    int *columns;
    int *subscripts;      /* of an array's element, from 1; otherwise 0 */
    bool *needs_label;    /* whether it is read as a level */
    int *index_by_column; /* the column's first input plus one, or 0 if it is not read */
    Dictionary *keys;
} InputList;

/* Creates an empty list of inputs from `columns`. */
InputList input_list_create(const ColumnList *columns);
/* Returns the index in `inputs` of element `subscript` of `column`, or NOT_FOUND. */
int input_list_find(const InputList *inputs, int column, int subscript);
/* As input_list_find with `inputs`, `column` and `subscript`, but appends an absent input. */
int input_list_add_element(InputList *inputs, int column, int subscript);

/* Returns the index of `column` in `inputs`, which it is appended to if absent. */
static inline int input_list_add(InputList *inputs, int column) {
    return input_list_add_element(inputs, column, 0);
}

/* As input_list_add for `column`, which is then read as a level. */
int input_list_add_label(InputList *inputs, int column);
