/*
 * Measures the maximum cancel latency of a statement: the longest interval between two calls of
 * CHECK_FOR_INTERRUPTS.
 *
 * A timer signal sets InterruptPending without a pending interrupt, and CHECK_FOR_INTERRUPTS clears
 * it. The timer counts CPU time, so the result does not depend on the machine's load.
 */
#include "pg/support/pg.h"

#include <sys/time.h>

PG_MODULE_MAGIC;

constexpr int TIMER_INTERVAL_MS = 10;

static volatile sig_atomic_t latency_ms;
static volatile sig_atomic_t max_latency_ms;
static volatile sig_atomic_t remaining_ms;

static void handle_timer_signal(int) {
    latency_ms = InterruptPending ? latency_ms + TIMER_INTERVAL_MS : TIMER_INTERVAL_MS;
    max_latency_ms = Max(max_latency_ms, latency_ms);
    if (remaining_ms > 0) {
        remaining_ms -= TIMER_INTERVAL_MS;
        if (remaining_ms <= 0)
            QueryCancelPending = true;
    }
    InterruptPending = true;
}

static void set_timer_interval(long microseconds) {
    struct timeval period = {.tv_usec = microseconds};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, nullptr);
}

/*
 * probe_start(timeout_ms) starts measuring, and cancels the statement after timeout_ms of CPU time.
 */
SQL_FUNCTION(probe_start) {
    remaining_ms = PG_GETARG_INT32(0);
    latency_ms = max_latency_ms = 0;
    pqsignal(SIGPROF, handle_timer_signal);
    set_timer_interval(TIMER_INTERVAL_MS * 1000L);
    PG_RETURN_VOID();
}

/* probe_stop() stops measuring, and returns the maximum latency in milliseconds. */
SQL_FUNCTION(probe_stop) {
    (void)fcinfo;
    set_timer_interval(0);
    PG_RETURN_INT32(max_latency_ms);
}
