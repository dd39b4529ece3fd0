/*
 * Fixed effects and clusters of types that a formula cannot use. Their levels are their texts, but
 * equal values can have different texts, as 1.0 and 1.00 do in a jsonb.
 */
#pragma once

#include "pg/rows/binding.h"

/*
 * If `column`, the attribute of input `input_index` of `binding`, has such a type, makes the input
 * read its text, and returns true. Raises an error if the type cannot be grouped.
 */
bool bind_grouping_input(Binding *binding, int input_index, const Column *column);

/* The distinct values of a column, in the order of its type. */
typedef struct ValueClasses ValueClasses;

/*
 * Parses `texts`, which are in the database encoding unless `is_utf8`, as values of input
 * `input_index` of `binding`. Returns null if the type has no order; its values are then equal only
 * if their texts are.
 */
ValueClasses *value_classes_create(const Binding *binding, int input_index, const Dictionary *texts,
                                   bool is_utf8);
/* Returns, for each text of `classes`, the index of the lowest text of an equal value. */
uint32_t *value_classes_get_representatives(const ValueClasses *classes);
/* Returns the index of a text of `classes` whose value equals that of `text`, or NOT_FOUND. */
int value_classes_find(ValueClasses *classes, const DictionaryKey *text);
