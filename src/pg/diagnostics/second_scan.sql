/* The aggregates that scan the rows of a fitted model a second time. */
CREATE TYPE linreg_check_result AS (
    reset_f float8,
    reset_p float8,
    breusch_pagan float8,
    breusch_pagan_p float8,
    jarque_bera float8,
    jarque_bera_p float8,
    n_outliers bigint,
    n_high_leverage bigint,
    max_vif float8
);
COMMENT ON TYPE linreg_check_result IS 'the tests and counts of linreg_check';
COMMENT ON TYPE linreg_check_result[] IS 'results of linreg_check';

MERGEABLE_SECOND_SCANS(CREATE)

SECOND_SCAN_FINAL(linreg_newey_west, internal, linreg_model)
FOR_EACH_SECOND_SCAN_FORM(SECOND_SCAN_OVERLOAD, (, t anyelement, lags integer), CREATE,
    linreg_newey_west, internal, (SSPACE = 4096),
    'the model with standard errors that allow correlation over time')
