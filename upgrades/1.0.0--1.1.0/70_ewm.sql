#include "pg/aggregates/ewm.sql"
