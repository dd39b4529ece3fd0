CREATE FUNCTION linreg_vif(model linreg_model) RETURNS TABLE (term text, vif float8)
    C_FUNCTION('linreg_vif') IMMUTABLE STRICT COST 100 ROWS 10;
COMMENT ON FUNCTION linreg_vif IS 'the variance inflation factor of each predictor';

CREATE FUNCTION linreg_condition_number(model linreg_model) RETURNS float8
    C_FUNCTION('linreg_condition_number') IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_condition_number IS
    'the condition number of the design, with its columns scaled to unit length';
