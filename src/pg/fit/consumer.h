/* Adds the rows of a FitCall's source to FitStates. */
#pragma once

#include "pg/rows/row_source.h"

extern const RowConsumer FIT_CONSUMER;

/* The transition function. */
extern PGDLLEXPORT Datum linreg_fit_step(FunctionCallInfo fcinfo);
