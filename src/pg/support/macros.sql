/*
 * The install script is every .sql file under src/, passed through the C preprocessor, so that a
 * family of overloads is written once. This file and those in types/ come first.
 */
#define LIST(...) __VA_ARGS__
#define C_FUNCTION(symbol) AS 'MODULE_PATHNAME', symbol LANGUAGE c PARALLEL SAFE

/* A transition, combine, serialization or final function, whose C symbol is its name. */
#define STATE_FUNCTION(name, parameters, result, attributes, comment) \
    CREATE FUNCTION name parameters RETURNS result \
        AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE attributes; \
    COMMENT ON FUNCTION name parameters IS comment;

/* The functions that pass the internal state of the aggregate `name` between processes. */
#define PARALLEL_FUNCTIONS(name, combine_cost, serialize_cost, deserialize_cost) \
    STATE_FUNCTION(name##_combine, (internal, internal), internal, IMMUTABLE COST combine_cost, \
        'merges two states of an aggregate') \
    STATE_FUNCTION(name##_serialize, (internal), bytea, IMMUTABLE STRICT COST serialize_cost, \
        'serializes the state of an aggregate') \
    STATE_FUNCTION(name##_deserialize, (bytea, internal), internal, \
        IMMUTABLE STRICT COST deserialize_cost, 'deserializes the state of an aggregate')
#define PARALLEL_OPTIONS(name) \
    COMBINEFUNC = name##_combine, SERIALFUNC = name##_serialize, DESERIALFUNC = name##_deserialize

/* One overload of an aggregate, and its transition function name_step. It uses name_final. */
#define AGGREGATE_WITH_STEP(name, parameters, state, options, comment, step_attributes, step_comment) \
    STATE_FUNCTION(name##_step, (state, LIST parameters), state, step_attributes, step_comment) \
    CREATE AGGREGATE name parameters ( \
        SFUNC = name##_step, STYPE = state, FINALFUNC = name##_final, PARALLEL = SAFE, LIST options); \
    COMMENT ON AGGREGATE name parameters IS comment;

/*
 * The parameter lists that pass a row. Each macro calls DEFINE_OVERLOAD(parameters, volatility,
 * ...) once per list. The text form accepts untyped literals and drivers' parameters. The record
 * form is STABLE because an enum's labels can change.
 */
#define FOR_EACH_ARRAY_FORM(DEFINE_OVERLOAD, leading_parameters, ...) \
    DEFINE_OVERLOAD((LIST leading_parameters x float8[]), IMMUTABLE, __VA_ARGS__) \
    DEFINE_OVERLOAD((LIST leading_parameters x float8), IMMUTABLE, __VA_ARGS__) \
    DEFINE_OVERLOAD((LIST leading_parameters x text), IMMUTABLE, __VA_ARGS__)

/* The row parameters of a fit: (y, x) or (formula, data). */
#define FOR_EACH_FIT_FORM(DEFINE_OVERLOAD, ...) \
    FOR_EACH_ARRAY_FORM(DEFINE_OVERLOAD, (y float8,), __VA_ARGS__) \
    DEFINE_OVERLOAD((formula text, data record), STABLE, __VA_ARGS__)

/* The row parameters that accompany a model: (y, x) or (data). */
#define FOR_EACH_OBSERVATION_FORM(DEFINE_OVERLOAD, ...) \
    FOR_EACH_ARRAY_FORM(DEFINE_OVERLOAD, (y float8,), __VA_ARGS__) \
    DEFINE_OVERLOAD((data record), STABLE, __VA_ARGS__)

/* The row parameters of a prediction: (x) or (data). */
#define FOR_EACH_PREDICTOR_FORM(DEFINE_OVERLOAD, ...) \
    FOR_EACH_ARRAY_FORM(DEFINE_OVERLOAD, (), __VA_ARGS__) \
    DEFINE_OVERLOAD((data record), STABLE, __VA_ARGS__)

/* An invalid weight, so that a function can distinguish the default from an explicit 1. */
#define OMITTED_WEIGHT '-Infinity'

/* The functions of one form of a row. `create` is CREATE, or CREATE OR REPLACE in an upgrade. */
#define PREDICTION_FUNCTIONS(parameters, volatility, create) \
    create FUNCTION linreg_predict(model linreg_model, LIST parameters) RETURNS float8 \
        C_FUNCTION('linreg_predict') volatility STRICT COST 2 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_predict(linreg_model, LIST parameters) IS 'the fitted value for a row'; \
    create FUNCTION linreg_interval(model linreg_model, LIST parameters, \
            level float8 DEFAULT 0.95, weight float8 DEFAULT OMITTED_WEIGHT, OUT fit float8, \
            OUT std_err float8, OUT conf_low float8, OUT conf_high float8, OUT pred_low float8, \
            OUT pred_high float8) \
        C_FUNCTION('linreg_interval') volatility STRICT COST 10 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_interval(linreg_model, LIST parameters, float8, float8) IS \
        'the fitted value for a row, with its confidence and prediction intervals';

#define INFLUENCE_FUNCTION(parameters, volatility, create) \
    create FUNCTION linreg_influence(model linreg_model, LIST parameters, \
            weight float8 DEFAULT OMITTED_WEIGHT, \
            OUT fitted float8, OUT residual float8, OUT leverage float8, OUT std_residual float8, \
            OUT student_residual float8, OUT cooks_d float8) \
        C_FUNCTION('linreg_influence') volatility STRICT COST 10 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_influence(linreg_model, LIST parameters, float8) IS \
        'the residual, leverage and influence of a fitted row';
