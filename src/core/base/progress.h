/*
 * Progress messages of long iterative work. PostgreSQL sends them as a NOTICE, at most once per
 * linreg.progress_interval (pg/support/progress.c).
 */
#pragma once

#include "core/base/bytes.h"
#include "core/base/host.h"

/* Returns whether the interval has passed since the last message. It reads the clock once. */
bool progress_is_due(void);
/* Sends `message`, and starts the next interval. */
void progress_send(const char *message);

/*
 * Checks for interrupts, and sends a message if one is due. The arguments are as for printf, and
 * are evaluated only then. The message has the form "phase: progress".
 */
#define REPORT_PROGRESS(...)                                                                       \
    do {                                                                                           \
        host_check_interrupts();                                                                   \
        if (progress_is_due())                                                                     \
            progress_send(format_string(__VA_ARGS__));                                             \
    } while (false)
