CREATE FUNCTION linreg_coefficients(model linreg_model, level float8 DEFAULT 0.95)
    RETURNS TABLE (term text, estimate float8, std_err float8, t_stat float8, p_value float8,
                   conf_low float8, conf_high float8)
    C_FUNCTION('linreg_coefficients') IMMUTABLE STRICT COST 200 ROWS 10;
COMMENT ON FUNCTION linreg_coefficients IS 'a row per term, with its test and confidence interval';

CREATE FUNCTION linreg_summary(model linreg_model) RETURNS text
    C_FUNCTION('linreg_summary') IMMUTABLE STRICT COST 500;
COMMENT ON FUNCTION linreg_summary IS 'the model as a printed report';

CREATE FUNCTION linreg_vcov(model linreg_model) RETURNS float8[]
    C_FUNCTION('linreg_vcov') IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_vcov IS 'the covariance matrix of the coefficients';
