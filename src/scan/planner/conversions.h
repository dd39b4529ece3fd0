/* Replaces ARRAY[…] and numeric casts in the arguments of linreg's functions. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/plannodes.h"

/* Rewrites the expressions of the finished `statement` in place, and adds their dependencies. */
void replace_conversions(PlannedStmt *statement);
