CREATE FUNCTION linreg_row(names linreg_column_names, VARIADIC "any") RETURNS record
    C_FUNCTION('linreg_row') IMMUTABLE;
COMMENT ON FUNCTION linreg_row IS 'a faster equivalent of ROW(...), with column names';
