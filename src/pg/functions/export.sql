CREATE FUNCTION linreg_to_sql(model linreg_model, table_alias text DEFAULT NULL) RETURNS text
    C_FUNCTION('linreg_to_sql') IMMUTABLE COST 500;
COMMENT ON FUNCTION linreg_to_sql IS 'the prediction as an SQL expression that needs no extension';
