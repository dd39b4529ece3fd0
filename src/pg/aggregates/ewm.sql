PARALLEL_FUNCTIONS(linreg_ewm, 10, 5, 5)
STATE_FUNCTION(linreg_ewm_final, (internal), linreg_model, IMMUTABLE STRICT COST 200,
    'finishes an aggregate')
STATE_FUNCTION(linreg_ewm_coef_final, (internal), float8[], IMMUTABLE STRICT COST 20,
    'finishes an aggregate')

#define EWM_AGGREGATE(name, state_size, parameters, volatility, comment) \
    AGGREGATE_WITH_STEP(name, parameters, internal, \
        (SSPACE = state_size, PARALLEL_OPTIONS(linreg_ewm)), comment, \
        volatility COST 5 SUPPORT linreg_step_support, 'adds a row to an aggregate')

#define EWM_AGGREGATES(parameters, volatility, ...) \
    EWM_AGGREGATE(linreg_ewm, 2560, (LIST parameters, __VA_ARGS__), volatility, \
        'fits a regression whose weights halve with each half_life of age') \
    EWM_AGGREGATE(linreg_ewm_coef, 1280, (LIST parameters, __VA_ARGS__), volatility, \
        'the coefficients of linreg_ewm')
FOR_EACH_FIT_FORM(EWM_AGGREGATES, t float8, half_life float8)
FOR_EACH_FIT_FORM(EWM_AGGREGATES, t timestamptz, half_life interval)
