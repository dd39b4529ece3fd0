/* Recognizes the aggregate calls whose rows the fused scan passes to a RowConsumer. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/primnodes.h"

#include "pg/rows/row_source.h"

/* Returns the consumer that replaces the transition function of `aggregate`, or null. */
const RowConsumer *find_aggregate_consumer(const Aggref *aggregate);

/*
 * Returns whether `aggregate`, whose transition function has a consumer, has a formula that is the
 * same on every row, and a row whose fields can be read without building it.
 */
bool can_bind_formula_once(const Aggref *aggregate);
