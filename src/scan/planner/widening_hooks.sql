/* Every function with a float8[] parameter that users pass names one of these as its SUPPORT. */
CREATE FUNCTION linreg_step_support(internal) RETURNS internal
    C_FUNCTION('linreg_step_support') IMMUTABLE STRICT;
COMMENT ON FUNCTION linreg_step_support IS 'keeps the arrays of an aggregate from rounding to real';

CREATE FUNCTION linreg_function_support(internal) RETURNS internal
    C_FUNCTION('linreg_function_support') IMMUTABLE STRICT;
COMMENT ON FUNCTION linreg_function_support IS 'keeps the arrays of a function from rounding to real';
