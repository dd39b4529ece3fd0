/* The setting of the standalone implementation of core/base/spool.h. */
#pragma once

#include "core/base/spool.h"

/* The value that spool_get_memory_limit returns. The spools themselves stay in memory. */
extern size_t spool_memory_limit;
