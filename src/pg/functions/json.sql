CREATE FUNCTION linreg_to_json(model linreg_model, level float8 DEFAULT 0.95) RETURNS jsonb
    C_FUNCTION('linreg_to_json') IMMUTABLE STRICT COST 500;
COMMENT ON FUNCTION linreg_to_json IS 'the figures of a model, with its coefficients keyed by term';
