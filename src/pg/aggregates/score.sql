CREATE TYPE linreg_scores AS (
    n bigint,
    mse float8,
    rmse float8,
    mae float8,
    max_error float8,
    r2 float8,
    sign_loss float8
);
COMMENT ON TYPE linreg_scores IS 'error metrics of predictions';
COMMENT ON TYPE linreg_scores[] IS 'error metrics of predictions';

STATE_FUNCTION(linreg_score_combine, (float8[], float8[]), float8[], IMMUTABLE STRICT COST 2,
    'merges two states of linreg_score')
STATE_FUNCTION(linreg_score_final, (float8[]), linreg_scores, IMMUTABLE STRICT COST 5,
    'finishes linreg_score')

#define SCORE_AGGREGATE(...) \
    AGGREGATE_WITH_STEP(linreg_score, (__VA_ARGS__), float8[], \
        (SSPACE = 256, COMBINEFUNC = linreg_score_combine), \
        'the losses of predictions against outcomes', \
        IMMUTABLE COST 2, 'adds a row to linreg_score')
SCORE_AGGREGATE(y float8, predicted float8)
SCORE_AGGREGATE(y float8, predicted float8, weight float8)
