/* Arrays that mix real with numeric or integers are not rounded to real. */
COMMENT ON FUNCTION linreg_step_support IS 'keeps the arrays of an aggregate from rounding to real';
CREATE FUNCTION linreg_function_support(internal) RETURNS internal AS 'MODULE_PATHNAME',
    'linreg_function_support' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT;
COMMENT ON FUNCTION linreg_function_support IS
    'keeps the arrays of a function from rounding to real';

#define SUPPORT_STEP(name, ...) ALTER FUNCTION name(internal, __VA_ARGS__) SUPPORT linreg_step_support;
#define SUPPORT_LOSS_STEPS(parameters, ...) \
    SUPPORT_STEP(linreg_quantile_step, LIST parameters, float8) \
    SUPPORT_STEP(linreg_quantile_step, LIST parameters, float8, float8) \
    SUPPORT_STEP(linreg_minimax_step, LIST parameters)
FOR_EACH_FIT_FORM(SUPPORT_LOSS_STEPS)
#define SUPPORT_NEWEY_WEST_STEPS(parameters, ...) \
    SUPPORT_STEP(linreg_newey_west_step, linreg_model, LIST parameters, anyelement, integer) \
    SUPPORT_STEP(linreg_newey_west_step, linreg_model, LIST parameters, anyelement, integer, float8)
FOR_EACH_OBSERVATION_FORM(SUPPORT_NEWEY_WEST_STEPS)

ALTER FUNCTION linreg_ridge(linreg_stats, float8, boolean, float8[], float8[], float8[], boolean)
    SUPPORT linreg_function_support;
ALTER FUNCTION linreg_lasso(linreg_stats, float8, boolean, float8[], float8[], float8[], boolean)
    SUPPORT linreg_function_support;
ALTER FUNCTION linreg_elastic_net(linreg_stats, float8, float8, boolean, float8[], float8[],
    float8[], boolean) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_path(linreg_stats, float8, float8[], integer, boolean, float8[], float8[],
    float8[], boolean) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_cv(linreg_stats[], float8, float8[], integer, bigint[], boolean, float8[],
    float8[], float8[], boolean) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_test(linreg_model, text[]) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_test(linreg_model, text) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_test(linreg_model, float8[], float8[]) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_test(linreg_model, float8[], float8) SUPPORT linreg_function_support;
ALTER FUNCTION linreg_test(linreg_model, float8[], text) SUPPORT linreg_function_support;

/* An omitted weight differs from a weight of 1. */
FOR_EACH_OBSERVATION_FORM(INFLUENCE_FUNCTION, CREATE OR REPLACE)
FOR_EACH_PREDICTOR_FORM(PREDICTION_FUNCTIONS, CREATE OR REPLACE)

/* Descriptions use the standard technical terms. */
COMMENT ON TYPE linreg_detail IS 'the internal representation of a fitted model, at full precision';
COMMENT ON TYPE linreg_detail[] IS
    'the internal representation of a fitted model, at full precision';
COMMENT ON AGGREGATE linreg_merge(linreg_stats) IS 'the sum of the input statistics';
COMMENT ON TYPE linreg_scores IS 'error metrics of predictions';
COMMENT ON TYPE linreg_scores[] IS 'error metrics of predictions';
COMMENT ON FUNCTION linreg_float8 IS 'a faster equivalent of the cast from numeric to float8';
COMMENT ON FUNCTION linreg_array IS 'a faster equivalent of ARRAY[...]::float8[]';
COMMENT ON FUNCTION linreg_add IS 'the sum of two sets of statistics';
COMMENT ON OPERATOR + (linreg_stats, linreg_stats) IS 'the sum of two sets of statistics';
COMMENT ON FUNCTION linreg_subtract IS 'the difference of two sets of statistics';
COMMENT ON OPERATOR - (linreg_stats, linreg_stats) IS 'the difference of two sets of statistics';
