STATE_FUNCTION(linreg_durbin_watson_step, (internal, float8, anyelement), internal,
    IMMUTABLE COST 2, 'keeps a residual for linreg_durbin_watson')
STATE_FUNCTION(linreg_durbin_watson_final, (internal), float8, IMMUTABLE STRICT COST 100,
    'finishes linreg_durbin_watson')

CREATE AGGREGATE linreg_durbin_watson(residual float8, t anyelement) (
    SFUNC = linreg_durbin_watson_step, STYPE = internal, SSPACE = 2048,
    FINALFUNC = linreg_durbin_watson_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_durbin_watson(float8, anyelement) IS
    'the Durbin-Watson statistic of residuals, taken in the order of t';
