/* The rows of one group of linreg_fit, and the distinct values of the columns that it reads as
 * levels. */
#pragma once

#include "formula/fit/plan.h"

typedef struct KeyColumn {
    Dictionary *values;
    double *numbers; /* by value */
    int capacity;    /* of `numbers` */
} KeyColumn;

typedef struct RowStore {
    RowTable table;
    int64_t skipped_count;
    size_t label_size; /* the bytes of the values of all keys */
    KeyColumn keys[];
} RowStore;

/* Returns an empty store, in the context of `owner`, of `number_count` numbers and `key_count` keys
 * a row. */
RowStore *row_store_create(const void *owner, int number_count, int key_count);

/*
 * Appends the first `row_count` rows of `batch`, which has the inputs of `plan`, each to its
 * element of `stores`. A row whose element is nullptr is left out.
 */
void row_stores_append(RowStore *const *stores, const FitPlan *plan, const RowBatch *batch,
                       int row_count);

/* Raises the error for more than MAX_EFFECT_LEVELS levels. */
[[noreturn]] void raise_level_limit(void);
/* Raises an error if labels of `size` bytes exceed the limit of one fit. */
void check_label_size(size_t size);

/* Appends everything in `store` but its records to `out`, for another process of this server. */
void row_store_write_header(const RowStore *store, Bytes *out);

/* Adds the rows of another store to one, translating their keys. */
typedef struct RowImport {
    RowStore *store;
    uint32_t **key_maps; /* by key: from the other store's indexes */
} RowImport;

/*
 * Reads a header from `in` into `store`, which is created in the context of `owner` if it is
 * nullptr. The other store's records must follow, through row_import_add.
 */
RowImport row_import_begin(RowStore *store, const void *owner, ByteReader *in);
/* Appends the record at `record`, which need not be aligned, to the store of `import`. */
void row_import_add(const RowImport *import, const char *record);
