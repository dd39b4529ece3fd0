#define INFLUENCE_FUNCTION(parameters, volatility, ...) \
    CREATE FUNCTION linreg_influence(model linreg_model, LIST parameters, \
            weight float8 DEFAULT OMITTED_WEIGHT, \
            OUT fitted float8, OUT residual float8, OUT leverage float8, OUT std_residual float8, \
            OUT student_residual float8, OUT cooks_d float8) \
        C_FUNCTION('linreg_influence') volatility STRICT COST 10 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_influence(linreg_model, LIST parameters, float8) IS \
        'the residual, leverage and influence of a fitted row';

FOR_EACH_OBSERVATION_FORM(INFLUENCE_FUNCTION)
