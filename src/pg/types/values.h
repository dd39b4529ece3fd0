/* linreg_stats, linreg_detail and linreg_model as datums. */
#pragma once

#include "pg/support/pg.h"

#include "formula/statistics/stored.h"
#include "pg/support/call_site.h"

/* Returns the datum `stats` detoasted and in the current format version. It may not be a copy. */
static inline Stats *get_stats_argument(Datum stats) {
    return stats_upgrade((Stats *)PG_DETOAST_DATUM(stats));
}

/* As get_stats_argument, but returns a copy of `stats` that the caller may modify. */
static inline Stats *copy_stats_argument(Datum stats) {
    return stats_upgrade((Stats *)PG_DETOAST_DATUM_COPY(stats));
}

/* Sets the varlena header of `stats`, and returns it as a datum. */
static inline Datum make_stats_result(Stats *stats) {
    SET_VARSIZE(stats, stats_get_size(stats));
    return PointerGetDatum(stats);
}

/*
 * The header of a linreg_detail. It is followed by the statistics, the output of model_write, and a
 * 64-bit hash of all preceding bytes. `detail` is the last field of linreg_model, so a model's
 * final bytes identify it.
 */
typedef struct Detail {
    int32 varlena_header;
    uint32 fit_size;
} Detail;

/* Returns a detail that holds a copy of `stored`. */
Detail *detail_create(StoredModel stored);
/* Returns the stored model in `detail`. The result points into `detail`. */
StoredModel detail_get_contents(const Detail *detail);
/* Returns `model` serialized as a detail. */
Detail *detail_pack(const Model *model);
/* Returns the model that `detail` encodes. The result points into `detail`. */
Model *detail_unpack(const Detail *detail);

/* Returns the `detail` field of the linreg_model datum `model`. */
const Detail *get_model_detail(Datum model);
/*
 * Decodes the linreg_model datum `model` without caching. A function that is called per row uses
 * load_model.
 */
Model *get_model_argument(Datum model);
/* Returns `model` as a linreg_model datum with every field set. `fcinfo` caches the row type. */
Datum make_model_result(Model *model, FunctionCallInfo fcinfo);
