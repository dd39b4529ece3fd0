STATE_FUNCTION(linreg_clustered_final, (internal), linreg_model, IMMUTABLE STRICT COST 500,
    'finishes linreg_clustered')

#define CLUSTERED_AGGREGATE(...) \
    AGGREGATE_WITH_STEP(linreg_clustered, (__VA_ARGS__), internal, (SSPACE = 16384), \
        'fits the statistics of clusters by least squares, with cluster-robust standard errors', \
        IMMUTABLE COST 10, 'adds a cluster to linreg_clustered')
CLUSTERED_AGGREGATE(stats linreg_stats)
CLUSTERED_AGGREGATE(stats linreg_stats, intercept boolean)
