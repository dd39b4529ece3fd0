/* Not STRICT, since NULL is the default of the arrays. Any other NULL gives NULL, or no rows. */
#define PENALTY_PARAMETERS \
    standardize boolean DEFAULT true, lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, \
    penalty_factor float8[] DEFAULT NULL, intercept boolean DEFAULT true

#define LAMBDA_GRID_PARAMETERS \
    l1_ratio float8 DEFAULT 1, lambdas float8[] DEFAULT NULL, n_lambdas integer DEFAULT 100

CREATE FUNCTION linreg_ridge(stats linreg_stats, lambda float8, PENALTY_PARAMETERS)
    RETURNS linreg_model C_FUNCTION('linreg_ridge') IMMUTABLE COST 200
    SUPPORT linreg_function_support;
COMMENT ON FUNCTION linreg_ridge IS 'fits statistics with an L2 penalty';

CREATE FUNCTION linreg_lasso(stats linreg_stats, lambda float8, PENALTY_PARAMETERS)
    RETURNS linreg_model C_FUNCTION('linreg_lasso') IMMUTABLE COST 200
    SUPPORT linreg_function_support;
COMMENT ON FUNCTION linreg_lasso IS 'fits statistics with an L1 penalty';

CREATE FUNCTION linreg_elastic_net(stats linreg_stats, lambda float8, l1_ratio float8,
                                   PENALTY_PARAMETERS)
    RETURNS linreg_model C_FUNCTION('linreg_elastic_net') IMMUTABLE COST 200
    SUPPORT linreg_function_support;
COMMENT ON FUNCTION linreg_elastic_net IS 'fits statistics with a mix of L1 and L2 penalties';

CREATE FUNCTION linreg_path(stats linreg_stats, LAMBDA_GRID_PARAMETERS, PENALTY_PARAMETERS)
    RETURNS TABLE (lambda float8, n_terms integer, model linreg_model)
    C_FUNCTION('linreg_path') IMMUTABLE COST 10000 ROWS 100 SUPPORT linreg_function_support;
COMMENT ON FUNCTION linreg_path IS 'a penalised fit for each lambda, from the largest down';

CREATE FUNCTION linreg_cv(folds linreg_stats[], LAMBDA_GRID_PARAMETERS, fold_order bigint[] DEFAULT NULL,
                          PENALTY_PARAMETERS)
    RETURNS TABLE (lambda float8, mse float8, mse_se float8, is_best boolean, is_1se boolean,
                   model linreg_model)
    C_FUNCTION('linreg_cv') IMMUTABLE COST 50000 ROWS 100 SUPPORT linreg_function_support;
COMMENT ON FUNCTION linreg_cv IS 'the cross-validated error of a penalised fit for each lambda';
