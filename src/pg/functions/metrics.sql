CREATE FUNCTION linreg_metrics(model linreg_model)
    RETURNS TABLE (metric text, term text, value float8)
    C_FUNCTION('linreg_metrics') IMMUTABLE STRICT COST 200 ROWS 15;
COMMENT ON FUNCTION linreg_metrics IS 'a row for each figure of a fit, such as a count or a test';

CREATE FUNCTION linreg_fixed_effects(model linreg_model)
    RETURNS TABLE (effect text, level text, estimate float8)
    C_FUNCTION('linreg_fixed_effects') IMMUTABLE STRICT COST 1000 ROWS 500;
COMMENT ON FUNCTION linreg_fixed_effects IS 'a row for each level of each fixed effect';
