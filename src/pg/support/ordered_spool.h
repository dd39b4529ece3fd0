/* Records of doubles that an aggregate stores with a key and reads back in key order. */
#pragma once

#include "pg/support/pg.h"

/* The type and the comparison function of an `anyelement` argument. */
typedef struct SortKey SortKey;

/*
 * Returns the sort key for argument `argument_index` of `fcinfo`, allocated in the call site's
 * memory context. `name` is the argument's name, for errors. Raises an error if the type has no
 * ordering.
 */
SortKey *sort_key_create(FunctionCallInfo fcinfo, int argument_index, const char *name);

typedef struct OrderedSpool OrderedSpool;

/*
 * Returns a spool of records with `value_count` doubles, ordered by `key`. `fcinfo` is a transition
 * call, and the spool has the lifetime of its aggregate state.
 */
OrderedSpool *ordered_spool_create(FunctionCallInfo fcinfo, SortKey *key, int value_count);
/*
 * Appends a record with `key` to `spool`, and returns its values, which the caller must fill before
 * the next call. Raises an error if `key` is NULL.
 */
double *ordered_spool_append(OrderedSpool *spool, NullableDatum key);
/* Returns the number of records in `spool`. */
int64 ordered_spool_get_count(const OrderedSpool *spool);

/* One pass over a spool, which it does not modify. */
typedef struct OrderedReader OrderedReader;

/* Returns a reader of `spool` in the current memory context. Sorts the records if needed. */
OrderedReader *ordered_reader_open(OrderedSpool *spool);
/*
 * Returns the values of the next record of `reader`, valid until the next call, or null at the end.
 * Sets `*is_tied` if its key equals the previous key. The order of tied records is unspecified.
 */
const double *ordered_reader_next(OrderedReader *reader, bool *is_tied);
/* Releases the memory and files of `reader`. Required even if records remain unread. */
void ordered_reader_close(OrderedReader *reader);
