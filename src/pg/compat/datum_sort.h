/* Reads a tuplesort of datums, whose interface differs between PostgreSQL's versions. */
#pragma once

#include "pg/compat/version.h"

#include "utils/tuplesort.h"

/* Copies the next datum of `sort`, which has no NULL, to `value`. Returns false at the end. */
static inline bool copy_sorted_datum(Tuplesortstate *sort, Datum *value) {
    bool is_null;
#if PG_VERSION_NUM >= 160000
    return tuplesort_getdatum(sort, true, true, value, &is_null, nullptr);
#else
    return tuplesort_getdatum(sort, true, value, &is_null, nullptr);
#endif
}
