/*
 * The query that loads the library is planned without its planner hook, and Citus has copied that
 * query before any other hook runs. Where that makes the query fail, the error names the setting.
 */
#pragma once

#include "pg/support/pg.h"

/* Installs the executor hook of expect_worker_error. Call it once, when the library is loaded. */
void install_preload_hint(void);

/* Adds the hint to an error about a row in the next statement, which calls `aggregate`. */
void expect_worker_error(Oid aggregate);

/* Raises the error for a formula whose time zone may not reach the workers. */
[[noreturn]] void raise_time_zone_needs_preload(void);
