#include "pg/functions/hypotheses.sql"
#include "pg/functions/constrained.sql"
#include "pg/functions/presentation.sql"
#include "pg/functions/json.sql"
#include "pg/functions/export.sql"
PREDICTION_FUNCTIONS((data jsonb), STABLE, CREATE)
