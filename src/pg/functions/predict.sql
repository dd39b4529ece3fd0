#define PREDICTION_FUNCTIONS(parameters, volatility, ...) \
    CREATE FUNCTION linreg_predict(model linreg_model, LIST parameters) RETURNS float8 \
        C_FUNCTION('linreg_predict') volatility STRICT COST 2 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_predict(linreg_model, LIST parameters) IS 'the fitted value for a row'; \
    CREATE FUNCTION linreg_interval(model linreg_model, LIST parameters, \
            level float8 DEFAULT 0.95, weight float8 DEFAULT OMITTED_WEIGHT, OUT fit float8, \
            OUT std_err float8, OUT conf_low float8, OUT conf_high float8, OUT pred_low float8, \
            OUT pred_high float8) \
        C_FUNCTION('linreg_interval') volatility STRICT COST 10 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_interval(linreg_model, LIST parameters, float8, float8) IS \
        'the fitted value for a row, with its confidence and prediction intervals';

FOR_EACH_PREDICTOR_FORM(PREDICTION_FUNCTIONS)
