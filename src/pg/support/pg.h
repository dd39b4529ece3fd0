/* The PostgreSQL headers that every file of this layer needs. Include it first. */
#pragma once

#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "pg/compat/version.h"

/* Begins the definition of `name`, a function that SQL can call. */
#define SQL_FUNCTION(name)                                                                         \
    extern PGDLLEXPORT Datum name(FunctionCallInfo fcinfo);                                        \
    PG_FUNCTION_INFO_V1(name);                                                                     \
    Datum name(FunctionCallInfo fcinfo)
