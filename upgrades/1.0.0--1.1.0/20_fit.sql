#include "pg/fit/fit.sql"
#include "pg/functions/instruments.sql"
#include "pg/functions/metrics.sql"
