/* The consumer that adds rows to statistics. Its sinks are StatsState. */
#pragma once

#include "pg/aggregates/state.h"

extern const RowConsumer STATISTICS_CONSUMER;

/* RowConsumer.prepare, with its `source` and `row_count`, for any sink that starts a StatsState. */
void prepare_statistics(RowSource *source, int row_count);

/* The transition function. */
extern PGDLLEXPORT Datum linreg_step(FunctionCallInfo fcinfo);
