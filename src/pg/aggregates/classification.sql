CREATE TYPE linreg_classification_scores AS (
    n bigint,
    log_loss float8,
    brier float8,
    accuracy float8,
    auc float8
);
COMMENT ON TYPE linreg_classification_scores IS 'scores of predicted probabilities';
COMMENT ON TYPE linreg_classification_scores[] IS 'scores of predicted probabilities';

STATE_FUNCTION(linreg_classification_score_final, (internal), linreg_classification_scores,
    IMMUTABLE STRICT COST 100, 'finishes linreg_classification_score')

#define CLASSIFICATION_AGGREGATE(...) \
    AGGREGATE_WITH_STEP(linreg_classification_score, (__VA_ARGS__), internal, (SSPACE = 2048), \
        'the log loss, Brier score, accuracy and AUC of probabilities against binary outcomes', \
        IMMUTABLE COST 2, 'keeps a row for linreg_classification_score')
CLASSIFICATION_AGGREGATE(y boolean, probability float8)
CLASSIFICATION_AGGREGATE(y boolean, probability float8, weight float8)
CLASSIFICATION_AGGREGATE(y float8, probability float8)
CLASSIFICATION_AGGREGATE(y float8, probability float8, weight float8)
