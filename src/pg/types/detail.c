#include "pg/types/values.h"

#include "common/hashfn.h"

static_assert(sizeof(Detail) % alignof(Stats) == 0);

Detail *detail_create(StoredModel stored) {
    size_t fit_size = byte_reader_get_remaining_size(&stored.fit);
    size_t hashed_size = sizeof(Detail) + stats_get_size(stored.stats) + fit_size;
    Detail *detail = palloc(hashed_size + sizeof(uint64));
    SET_VARSIZE(detail, hashed_size + sizeof(uint64));
    detail->fit_size = (uint32)fit_size;
    make_stats_result(memcpy(detail + 1, stored.stats, stats_get_size(stored.stats)));
    memcpy((char *)detail + hashed_size - fit_size, stored.fit.cursor, fit_size);

    uint64 fingerprint = hash_bytes_extended((const unsigned char *)detail, (int)hashed_size, 0);
    memcpy((char *)detail + hashed_size, &fingerprint, sizeof fingerprint);
    return detail;
}

StoredModel detail_get_contents(const Detail *detail) {
    const Stats *stats = (const Stats *)(detail + 1);
    return (StoredModel){
        byte_reader_create((const char *)stats + stats_get_size(stats), detail->fit_size), stats};
}

Detail *detail_pack(const Model *model) {
    StoredModel stored = model_store(model);
    Detail *detail = detail_create(stored);
    pfree((char *)stored.fit.cursor);
    return detail;
}

Model *detail_unpack(const Detail *detail) {
    return model_assemble(detail_get_contents(detail));
}
