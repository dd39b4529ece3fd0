/* The date parts of a timestamptz depend on TimeZone, which another server does not share. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/params.h"
#include "nodes/primnodes.h"

#include "scan/rewrite/row_call.h"

typedef enum TimeZoneUse {
    TIME_ZONE_UNUSED,
    TIME_ZONE_PINNED,  /* the formula now carries this session's zone */
    TIME_ZONE_UNKNOWN, /* the result may depend on the zone of the server that computes it */
} TimeZoneUse;

/*
 * Attaches this session's zone to the formula of `call` if its result on `row` depends on it, and
 * `parameters` make it a constant.
 */
TimeZoneUse pin_time_zone(const RowCall *call, const RowExpr *row, ParamListInfo parameters);
