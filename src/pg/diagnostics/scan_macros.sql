/* Calls DEFINE_OVERLOAD(parameters, volatility, ...) for each parameter list after the model. */
#define FOR_EACH_SECOND_SCAN_FORM(DEFINE_OVERLOAD, extra_parameters, ...) \
    FOR_EACH_OBSERVATION_FORM(SECOND_SCAN_WEIGHT_FORMS, DEFINE_OVERLOAD, extra_parameters, __VA_ARGS__)

/* `extra_parameters` is empty, or starts with a comma. */
#define SECOND_SCAN_WEIGHT_FORMS(parameters, volatility, DEFINE_OVERLOAD, extra_parameters, ...) \
    DEFINE_OVERLOAD((LIST parameters LIST extra_parameters), volatility, __VA_ARGS__) \
    DEFINE_OVERLOAD((LIST parameters LIST extra_parameters, weight float8), volatility, __VA_ARGS__)

#define SECOND_SCAN_FINAL(name, state, result) \
    STATE_FUNCTION(name##_final, (state), result, IMMUTABLE STRICT COST 200, 'finishes an aggregate')

#define SECOND_SCAN_OVERLOAD(parameters, volatility, create, name, state, aggregate_options, comment) \
    STATE_FUNCTION(name##_step, (state, linreg_model, LIST parameters), state, \
        volatility COST 10 SUPPORT linreg_step_support, 'adds a row to an aggregate') \
    create AGGREGATE name(model linreg_model, LIST parameters) ( \
        SFUNC = name##_step, STYPE = state, FINALFUNC = name##_final, PARALLEL = SAFE, \
        LIST aggregate_options); \
    COMMENT ON AGGREGATE name(linreg_model, LIST parameters) IS comment;

/* A shard runs the aggregate without a final function. */
#define MERGEABLE_SECOND_SCAN_OVERLOAD(parameters, volatility, create, name, state_size, comment) \
    SECOND_SCAN_OVERLOAD(parameters, volatility, create, name, bytea, \
        (SSPACE = state_size, COMBINEFUNC = name##_combine), comment) \
    CREATE AGGREGATE name##_state(model linreg_model, LIST parameters) ( \
        SFUNC = name##_step, STYPE = bytea, PARALLEL = SAFE, SSPACE = state_size, \
        COMBINEFUNC = name##_combine); \
    COMMENT ON AGGREGATE name##_state(linreg_model, LIST parameters) IS \
        'the state of an aggregate, as a shard computes it';

/* `state_size` is the state size in bytes of a small group with three predictors. */
#define MERGEABLE_SECOND_SCAN(create, name, extra_parameters, result, state_size, comment) \
    STATE_FUNCTION(name##_combine, (bytea, bytea), bytea, IMMUTABLE STRICT COST 50, \
        'merges two states of an aggregate') \
    SECOND_SCAN_FINAL(name, bytea, result) \
    FOR_EACH_SECOND_SCAN_FORM(MERGEABLE_SECOND_SCAN_OVERLOAD, extra_parameters, create, name, state_size, comment)

/* `create` is CREATE, or CREATE OR REPLACE in an upgrade script. */
#define MERGEABLE_SECOND_SCANS(create) \
    MERGEABLE_SECOND_SCAN(create, linreg_robust, (, kind text), linreg_model, 2048, \
        'the model with standard errors that allow non-constant variance') \
    MERGEABLE_SECOND_SCAN(create, linreg_check, (), linreg_check_result, 4096, \
        'tests what least squares assumes') \
    MERGEABLE_SECOND_SCAN(create, linreg_plot, (), text, 8192, 'four plots of the residuals, as SVG')
