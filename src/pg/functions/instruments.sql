#define INSTRUMENTED_FIT(endogenous_type, instruments_type) \
    CREATE FUNCTION linreg_iv(stats linreg_stats, endogenous endogenous_type, \
            instruments instruments_type, intercept boolean DEFAULT true) RETURNS linreg_model \
        C_FUNCTION('linreg_iv') IMMUTABLE STRICT COST 500; \
    COMMENT ON FUNCTION linreg_iv(linreg_stats, endogenous_type, instruments_type, boolean) IS \
        'fits statistics by two-stage least squares';

INSTRUMENTED_FIT(text, text)
INSTRUMENTED_FIT(text, text[])
INSTRUMENTED_FIT(text[], text)
INSTRUMENTED_FIT(text[], text[])
