/* The second scans get a state that shards can return. Replacing an aggregate keeps its views. */
#include "pg/diagnostics/scan_macros.sql"

MERGEABLE_SECOND_SCANS(CREATE OR REPLACE)

#define DROP_INTERNAL_STEP(parameters, volatility, name) \
    DROP FUNCTION name##_step(internal, linreg_model, LIST parameters);

#define DROP_INTERNAL_FUNCTIONS(name, extra_parameters) \
    FOR_EACH_SECOND_SCAN_FORM(DROP_INTERNAL_STEP, extra_parameters, name) \
    DROP FUNCTION name##_combine(internal, internal), name##_final(internal);

DROP_INTERNAL_FUNCTIONS(linreg_robust, (, kind text))
DROP_INTERNAL_FUNCTIONS(linreg_check, ())
DROP_INTERNAL_FUNCTIONS(linreg_plot, ())
DROP FUNCTION linreg_second_scan_serialize(internal), linreg_second_scan_deserialize(bytea, internal);
