/* The functions that replace PostgreSQL's casts, ARRAY[…] and ROW(…) in linreg calls. */
#pragma once

#include "pg/support/pg.h"

/* Returns the numeric argument of `fcinfo` as a float8, with the same result as the cast. */
extern PGDLLEXPORT Datum linreg_float8(FunctionCallInfo fcinfo);
/* Returns the arguments of `fcinfo`, which may have any number types, as a float8[]. */
extern PGDLLEXPORT Datum linreg_array(FunctionCallInfo fcinfo);
/* Returns the arguments of `fcinfo` after the first as a record, with the first as their names. */
extern PGDLLEXPORT Datum linreg_row(FunctionCallInfo fcinfo);
