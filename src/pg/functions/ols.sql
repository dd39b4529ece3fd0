CREATE FUNCTION linreg_ols(stats linreg_stats, intercept boolean DEFAULT true) RETURNS linreg_model
    C_FUNCTION('linreg_ols') IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_ols IS 'fits statistics by least squares';
