CREATE FUNCTION linreg_anova(model linreg_model, type integer DEFAULT 2)
    RETURNS TABLE (term text, df float8, sum_sq float8, f_stat float8, p_value float8)
    C_FUNCTION('linreg_anova') IMMUTABLE STRICT COST 500 ROWS 10;
COMMENT ON FUNCTION linreg_anova IS 'the analysis of variance: a test of each term';

CREATE FUNCTION linreg_compare(restricted linreg_model, unrestricted linreg_model,
        OUT statistic float8, OUT df float8, OUT df_resid float8, OUT p_value float8)
    C_FUNCTION('linreg_compare') IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_compare IS 'the F or likelihood-ratio test between two nested models';

CREATE FUNCTION linreg_contrast(model linreg_model, expression text, level float8 DEFAULT 0.95,
        OUT estimate float8, OUT std_err float8, OUT t_stat float8, OUT p_value float8,
        OUT conf_low float8, OUT conf_high float8)
    C_FUNCTION('linreg_contrast') IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_contrast IS
    'a linear combination of coefficients, with its test and confidence interval';
