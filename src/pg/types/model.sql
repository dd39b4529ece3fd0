/* A dump of a composite does not load once a field is added, so this list is final. */
CREATE TYPE linreg_model AS (
    terms text[],
    coef float8[],
    std_err float8[],
    t_stat float8[],
    p_value float8[],
    r2 float8,
    adj_r2 float8,
    f_stat float8,
    f_p_value float8,
    sigma float8,
    rss float8,
    tss float8,
    log_lik float8,
    aic float8,
    bic float8,
    df_model float8,
    df_resid float8,
    rank integer,
    n bigint,
    n_skipped bigint,
    sum_weights float8,
    lambda float8,
    l1_ratio float8,
    response text,
    formula text,
    method text,
    status text,
    detail linreg_detail
);
COMMENT ON TYPE linreg_model IS 'a fitted regression; test its status before using it';
COMMENT ON TYPE linreg_model[] IS 'fitted regressions';

CREATE FUNCTION linreg_model_stats(linreg_model) RETURNS linreg_stats
    C_FUNCTION('linreg_model_stats') IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_model_stats IS 'the statistics that a model was fitted to';
CREATE CAST (linreg_model AS linreg_stats) WITH FUNCTION linreg_model_stats AS IMPLICIT;
COMMENT ON CAST (linreg_model AS linreg_stats) IS 'the statistics that a model was fitted to';

/*
 * With that cast, record comparison and linreg_stats comparison would be ambiguous, so models have
 * their own operators. Joins and indexes use only operators that belong to an operator class.
 */
OPERATOR_CLASSES(linreg_model, 'record_eq', 'record_ne', 'record_lt', 'record_le', 'record_gt',
    'record_ge', 'btrecordcmp', 'hash_record', 'hash_record_extended')
