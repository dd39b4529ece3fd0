CREATE FUNCTION linreg_float8(numeric) RETURNS float8 C_FUNCTION('linreg_float8') IMMUTABLE STRICT;
COMMENT ON FUNCTION linreg_float8 IS 'a faster equivalent of the cast from numeric to float8';

CREATE FUNCTION linreg_array(VARIADIC "any") RETURNS float8[] C_FUNCTION('linreg_array') IMMUTABLE;
COMMENT ON FUNCTION linreg_array IS 'a faster equivalent of ARRAY[...]::float8[]';
