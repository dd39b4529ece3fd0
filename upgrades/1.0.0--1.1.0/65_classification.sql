#include "pg/aggregates/classification.sql"
