/* Removes the casts and the ARRAY[…] around numbers that linreg converts itself. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/primnodes.h"

/* Returns `expression` without its outer RelabelType nodes. */
Node *strip_relabel(Node *expression);
/*
 * Returns the operand of the casts to float8 in `expression` if linreg converts it to the same
 * float8, and otherwise `expression`.
 */
Node *strip_float8_casts(Node *expression);
/*
 * Returns the elements of `array` before its cast to float8[], or NIL unless it is a
 * one-dimensional ARRAY[…].
 */
List *get_array_elements(Node *array);
/*
 * Returns the OIDs of the casts that get_array_elements and strip_float8_casts remove from `array`.
 */
List *list_removed_casts(Node *array);
