/* A composite datum can outlive the layout of its type. Some servers record that layout in it. */
#pragma once

#include "pg/compat/version.h"

#include "access/htup_details.h"

/* Raises an error if the server can detect that `row` does not have the layout of `type`. */
static inline void check_row_version([[maybe_unused]] HeapTupleHeader row,
                                     [[maybe_unused]] TupleDesc type) {
#ifdef HEAP_IS_DATUM
    if (HeapTupleHeaderIsVersionedDatum(row))
        heap_datum_check(row, type);
#endif
}
