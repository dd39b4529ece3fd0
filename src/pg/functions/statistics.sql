#define MERGE_OPERATOR(symbol, name, c_name, comment) \
    CREATE FUNCTION name(a linreg_stats, b linreg_stats) RETURNS linreg_stats \
        C_FUNCTION(c_name) IMMUTABLE STRICT COST 5; \
    COMMENT ON FUNCTION name IS comment; \
    CREATE OPERATOR symbol (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = name); \
    COMMENT ON OPERATOR symbol (linreg_stats, linreg_stats) IS comment;

MERGE_OPERATOR(+, linreg_add, 'linreg_add', 'the sum of two sets of statistics')
MERGE_OPERATOR(-, linreg_subtract, 'linreg_subtract', 'the difference of two sets of statistics')

CREATE FUNCTION linreg_frequency(stats linreg_stats) RETURNS linreg_stats
    C_FUNCTION('linreg_frequency') IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_frequency IS 'the statistics, with weights read as counts of rows';

CREATE FUNCTION linreg_within(stats linreg_stats) RETURNS linreg_stats
    C_FUNCTION('linreg_within') IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_within IS 'the statistics about their own means, for fixed effects';

/* A text[] overload would conflict with the variadic one. varchar[] accepts a text[] too. */
#define NAMED_FUNCTIONS(parameter, type, c_name) \
    CREATE FUNCTION linreg_named(parameter type, VARIADIC names text[]) RETURNS type \
        C_FUNCTION(c_name) IMMUTABLE STRICT COST 20; \
    COMMENT ON FUNCTION linreg_named(type, text[]) IS 'the same, with its predictors named'; \
    CREATE FUNCTION linreg_named(parameter type, names varchar[]) RETURNS type \
        C_FUNCTION(c_name) IMMUTABLE STRICT COST 20; \
    COMMENT ON FUNCTION linreg_named(type, varchar[]) IS 'the same, with its predictors named';

NAMED_FUNCTIONS(stats, linreg_stats, 'linreg_named_stats')
NAMED_FUNCTIONS(model, linreg_model, 'linreg_named_model')

#define SUBSET_FUNCTION(type) \
    CREATE FUNCTION linreg_subset(stats linreg_stats, terms type, response text DEFAULT NULL) \
        RETURNS linreg_stats C_FUNCTION('linreg_subset') IMMUTABLE COST 20; \
    COMMENT ON FUNCTION linreg_subset(linreg_stats, type, text) IS 'the statistics of some columns';

SUBSET_FUNCTION(text[])
SUBSET_FUNCTION(text)

CREATE FUNCTION linreg_correlation(stats linreg_stats)
    RETURNS TABLE (term_a text, term_b text, correlation float8)
    C_FUNCTION('linreg_correlation') IMMUTABLE STRICT COST 100 ROWS 25;
COMMENT ON FUNCTION linreg_correlation IS 'the correlation of every pair of columns';
