/* The implementation of core/base/progress.h for PostgreSQL. */
#include "pg/support/pg.h"

#include <limits.h>

#include "access/xact.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "core/base/progress.h"
#include "pg/support/progress_setting.h"
#include "pg/support/text.h"

constexpr int DEFAULT_INTERVAL_MS = 10'000;

static int interval_ms = DEFAULT_INTERVAL_MS;
static TimestampTz last_message_time;

void define_progress_setting(void) {
    DefineCustomIntVariable("linreg.progress_interval",
                            "Sets the time between progress notices of long iterative fits.",
                            "0 disables the notices.", &interval_ms, DEFAULT_INTERVAL_MS, 0,
                            INT_MAX, PGC_USERSET, GUC_UNIT_MS, nullptr, nullptr, nullptr);
}

/* The first interval starts with the statement, so that many short fits report as one long fit. */
bool progress_is_due(void) {
    TimestampTz statement_start_time = GetCurrentStatementStartTimestamp();
    return interval_ms > 0 &&
           TimestampDifferenceExceeds(Max(statement_start_time, last_message_time),
                                      GetCurrentTimestamp(), interval_ms);
}

void progress_send(const char *message) {
    ereport(NOTICE, errmsg_internal("linreg: %s", from_utf8(message)));
    last_message_time = GetCurrentTimestamp();
}
