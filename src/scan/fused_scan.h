/*
 * The fused scan: one plan node that reads heap pages, filters, groups and accumulates, and emits
 * partial statistics for PostgreSQL's Gather and Finalize Aggregate to finish.
 */
#pragma once

/* Defines linreg.enable_fused_scan and installs the planner hooks. */
void fused_scan_install(void);
