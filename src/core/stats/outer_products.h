/* Weighted sums of outer products of vectors that are derived from rows. */
#pragma once

#include "core/stats/accumulator.h"
#include "core/stats/stats.h"

/* A vector starts with the constant 1. */
typedef struct OuterProductAccumulator {
    Accumulator *accumulator;
    int column_count;
} OuterProductAccumulator;

/* Returns empty sums for vectors of `column_count` elements, including the constant. */
OuterProductAccumulator outer_products_create(int column_count);

/* Adds weight·vector·vectorᵀ to `products`. vector[CONSTANT_COLUMN] must be 1. */
static inline void outer_products_add(const OuterProductAccumulator *products, const double *vector,
                                      double weight) {
    accumulator_add(products->accumulator, &(Row){.entry_count = products->column_count,
                                                  .dense_count = products->column_count,
                                                  .values = vector,
                                                  .weight = weight});
}

/* Adds `row`, which may be sparse, to `products` as accumulator_add does. */
static inline void outer_products_add_row(const OuterProductAccumulator *products, const Row *row) {
    accumulator_add(products->accumulator, row);
}

/* Returns a view of the sums of `products`, which is valid until the next addition. */
static inline const GramView *outer_products_get_gram(const OuterProductAccumulator *products) {
    return accumulator_get_gram(products->accumulator);
}

/* Appends the sums of `products` to `out`, in a portable form. */
void outer_products_serialize(const OuterProductAccumulator *products, Bytes *out);
/* Validates the next serialized sums of `in`, for the same columns, and adds them to `products`. */
void outer_products_merge_serialized(const OuterProductAccumulator *products, ByteReader *in);
