/* Implements core/base/progress.h without PostgreSQL. Every message is formatted and checked. */
#include "core/base/progress.h"

#include <string.h>

#include "native/arena.h"

bool progress_is_due(void) {
    return true;
}

void progress_send(const char *message) {
    expect(host_is_utf8(message, strlen(message)), "a progress message is not UTF-8");
    host_free((char *)message);
}
