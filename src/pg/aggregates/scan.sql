#define FINAL_FUNCTION(name, result, cost) \
    STATE_FUNCTION(name, (linreg_stats), result, IMMUTABLE STRICT COST cost, 'finishes an aggregate') \
    STATE_FUNCTION(name, (internal), result, IMMUTABLE STRICT COST cost, 'finishes a moving aggregate')
FINAL_FUNCTION(linreg_final_stats, linreg_stats, 5)
FINAL_FUNCTION(linreg_final_model, linreg_model, 100)
FINAL_FUNCTION(linreg_final_coef, float8[], 20)
FINAL_FUNCTION(linreg_final_models, linreg_model[], 500)

STATE_FUNCTION(linreg_combine, (linreg_stats, linreg_stats), linreg_stats, IMMUTABLE COST 5,
    'merges two states of an aggregate')

#define STEP_FUNCTIONS(parameters, volatility) \
    STATE_FUNCTION(linreg_step, (linreg_stats, LIST parameters), linreg_stats, \
        volatility COST 2 SUPPORT linreg_step_support, 'adds a row to an aggregate') \
    STATE_FUNCTION(linreg_enter, (internal, LIST parameters), internal, volatility COST 5, \
        'adds a row to a window') \
    STATE_FUNCTION(linreg_leave, (internal, LIST parameters), internal, volatility COST 5, \
        'takes a row out of a window')

/* SSPACE is the state size in bytes of a small group with up to five predictors. */
#define SCAN_AGGREGATE(name, parameters, final, comment) \
    CREATE AGGREGATE name parameters ( \
        SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, \
        FINALFUNC = final, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, \
        MFINALFUNC = final, PARALLEL = SAFE); \
    COMMENT ON AGGREGATE name parameters IS comment;

#define SINGLE_RESPONSE_AGGREGATES(parameters, volatility) \
    STEP_FUNCTIONS(parameters, volatility) \
    SCAN_AGGREGATE(linreg, parameters, linreg_final_model, 'fits a regression by least squares') \
    SCAN_AGGREGATE(linreg_stats, parameters, linreg_final_stats, 'the statistics of a regression') \
    SCAN_AGGREGATE(linreg_coef, parameters, linreg_final_coef, 'the least-squares coefficients')

#define MULTIPLE_RESPONSE_AGGREGATE(parameters, volatility) \
    STEP_FUNCTIONS(parameters, volatility) \
    SCAN_AGGREGATE(linreg_multi, parameters, linreg_final_models, 'fits one model per response')

#define WITH_AND_WITHOUT_WEIGHT(parameters, volatility, AGGREGATES) \
    AGGREGATES(parameters, volatility) \
    AGGREGATES((LIST parameters, weight float8), volatility)

FOR_EACH_FIT_FORM(WITH_AND_WITHOUT_WEIGHT, SINGLE_RESPONSE_AGGREGATES)
FOR_EACH_ARRAY_FORM(WITH_AND_WITHOUT_WEIGHT, (y float8[],), MULTIPLE_RESPONSE_AGGREGATE)

CREATE AGGREGATE linreg_merge(stats linreg_stats) (
    SFUNC = linreg_combine, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine,
    FINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_merge(linreg_stats) IS 'the sum of the input statistics';
