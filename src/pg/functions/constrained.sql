/* Not STRICT, since NULL is the default of the bounds. Any other NULL gives NULL. */
#define CONSTRAINED_FIT(type) \
    CREATE FUNCTION linreg_constrained(stats linreg_stats, constraints type, \
            lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, \
            intercept boolean DEFAULT true) RETURNS linreg_model \
        C_FUNCTION('linreg_constrained') IMMUTABLE COST 200 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_constrained(linreg_stats, type, float8[], float8[], boolean) IS \
        'fits statistics by least squares, under linear equalities and bounds';

CONSTRAINED_FIT(text[])
CONSTRAINED_FIT(text)
