#include "pg/types/column_names.sql"
#include "pg/functions/row.sql"
