#include "core/stats/outer_products.h"

#include "core/base/host.h"

static Stats *create_empty_stats(const OuterProductAccumulator *products) {
    return stats_create((StatsDescriptor){.column_count = products->column_count});
}

OuterProductAccumulator outer_products_create(int column_count) {
    OuterProductAccumulator products = {.column_count = column_count};
    Stats *empty = create_empty_stats(&products);
    GramView gram = stats_get_gram(empty);
    products.accumulator = accumulator_create(&gram);
    products.accumulator->omits_log_weights = true;
    host_free(empty);
    return products;
}

void outer_products_serialize(const OuterProductAccumulator *products, Bytes *out) {
    Stats *stats = create_empty_stats(products);
    GramView gram = stats_get_gram(stats);
    gram_copy(&gram, outer_products_get_gram(products));
    stats_write_sums(stats, out);
    host_free(stats);
}

void outer_products_merge_serialized(const OuterProductAccumulator *products, ByteReader *in) {
    Stats *stats = create_empty_stats(products);
    stats_read_sums(stats, in);
    GramView source = stats_get_gram(stats);
    gram_merge(outer_products_get_gram(products), &source, nullptr, UPDATE_ADD);
    host_free(stats);
}
