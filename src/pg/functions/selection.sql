/*
 * `keep` takes one name or an array of them. Two overloads would be ambiguous when it is omitted,
 * and anycompatible, unlike anyelement, reads an untyped literal as text.
 */
#define SCOPE_PARAMETERS \
    keep anycompatible DEFAULT NULL::text[], max_terms integer DEFAULT NULL, \
    intercept boolean DEFAULT true
#define STEPWISE_PARAMETERS \
    stats linreg_stats, direction text DEFAULT 'mixed', criterion text DEFAULT 'aic', \
    p_enter float8 DEFAULT 0.05, p_remove float8 DEFAULT 0.10, SCOPE_PARAMETERS

CREATE FUNCTION linreg_stepwise(STEPWISE_PARAMETERS) RETURNS linreg_model
    C_FUNCTION('linreg_stepwise') IMMUTABLE COST 500;
COMMENT ON FUNCTION linreg_stepwise IS 'the model that adding and removing terms one at a time leads to';

CREATE FUNCTION linreg_stepwise_trace(STEPWISE_PARAMETERS)
    RETURNS TABLE (step integer, action text, term text, rss float8, criterion_value float8,
                   p_value float8)
    C_FUNCTION('linreg_stepwise_trace') IMMUTABLE COST 500 ROWS 10;
COMMENT ON FUNCTION linreg_stepwise_trace IS 'a row per step of linreg_stepwise';

CREATE FUNCTION linreg_best_subsets(stats linreg_stats, SCOPE_PARAMETERS)
    RETURNS TABLE (n_terms integer, terms text[], rss float8, adj_r2 float8, cp float8, aic float8,
                   bic float8, model linreg_model)
    C_FUNCTION('linreg_best_subsets') IMMUTABLE COST 5000 ROWS 10;
COMMENT ON FUNCTION linreg_best_subsets IS 'the best-fitting subset of the terms, of each size';
