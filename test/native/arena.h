/* Memory management and error handling of the standalone host. */
#pragma once

#include <setjmp.h>

#include "core/base/host.h"

/* Frees every allocation made by host_alloc. */
void arena_free_all(void);

/* The longjmp target of host_raise_error. If it is nullptr, an error aborts the program. */
extern jmp_buf *error_handler;

/* Executes the statements. If they raise an error, execution continues after the macro. */
#define RUN_IGNORING_ERRORS(...)                                                                   \
    do {                                                                                           \
        jmp_buf *saved_handler = error_handler;                                                    \
        jmp_buf handler;                                                                           \
        error_handler = &handler;                                                                  \
        if (setjmp(handler) == 0) {                                                                \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        error_handler = saved_handler;                                                             \
    } while (false)

/* Executes the statements. If they raise an error, the program aborts. */
#define RUN_EXPECTING_SUCCESS(...)                                                                 \
    do {                                                                                           \
        jmp_buf *saved_handler = error_handler;                                                    \
        error_handler = nullptr;                                                                   \
        __VA_ARGS__;                                                                               \
        error_handler = saved_handler;                                                             \
    } while (false)

/* Prints `message` and a stack trace, and aborts the program. */
[[noreturn]] void abort_with_message(const char *message);

/* Aborts the program with `message` unless `condition` is true. */
static inline void expect(bool condition, const char *message) {
    if (!condition)
        abort_with_message(message);
}
