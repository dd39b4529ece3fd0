/* Changes to a copy of a tuple descriptor. */
#pragma once

#include "pg/compat/version.h"

#include "access/tupdesc.h"

/* Marks the zero-based `attribute` of `type` as dropped. Its storage is unchanged. */
static inline void mark_attribute_dropped(TupleDesc type, int attribute) {
    TupleDescAttr(type, attribute)->attisdropped = true;
#if PG_VERSION_NUM >= 180000
    populate_compact_attribute(type, attribute);
#endif
    finalize_tuple_descriptor(type);
}
