PARALLEL_FUNCTIONS(linreg_fit, 50, 50, 1)
STATE_FUNCTION(linreg_fit_final, (internal), linreg_model, STABLE STRICT COST 10000,
    'finishes an aggregate')

#define FIT_AGGREGATE(...) \
    AGGREGATE_WITH_STEP(linreg_fit, (__VA_ARGS__), internal, \
        (SSPACE = 4096, PARALLEL_OPTIONS(linreg_fit)), \
        'fits a regression with robust errors, fixed effects, instruments or a family', \
        STABLE COST 5 SUPPORT linreg_step_support, 'adds a row to an aggregate')
FIT_AGGREGATE(formula text, data record)
FIT_AGGREGATE(formula text, data record, options jsonb)
