STATE_FUNCTION(linreg_quantile_final, (internal), linreg_model, IMMUTABLE STRICT COST 10000,
    'finishes an aggregate')
STATE_FUNCTION(linreg_minimax_final, (internal), linreg_model, IMMUTABLE STRICT COST 10000,
    'finishes an aggregate')

/* These aggregates have no combine function, so one process receives all the rows of a group. */
#define LOSS_AGGREGATE(name, parameters, volatility, comment) \
    AGGREGATE_WITH_STEP(name, parameters, internal, (SSPACE = 16384), comment, \
        volatility COST 5 SUPPORT linreg_step_support, 'adds a row to an aggregate')

#define QUANTILE_AGGREGATE(parameters, volatility) \
    LOSS_AGGREGATE(linreg_quantile, parameters, volatility, \
        'fits a conditional quantile; tau 0.5 minimises the absolute residuals')

#define LOSS_AGGREGATES(parameters, volatility, ...) \
    QUANTILE_AGGREGATE((LIST parameters, tau float8), volatility) \
    QUANTILE_AGGREGATE((LIST parameters, tau float8, weight float8), volatility) \
    LOSS_AGGREGATE(linreg_minimax, parameters, volatility, \
        'fits a regression that minimises the largest absolute residual')
FOR_EACH_FIT_FORM(LOSS_AGGREGATES)
