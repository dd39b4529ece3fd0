CREATE TEMP TABLE t AS
SELECT x, y, (x + 1) / 2 AS pair FROM unnest('{2,1,4,3,7,9,6,8}'::int[]) WITH ORDINALITY u (y, x);
CREATE TEMP VIEW pairs AS SELECT linreg_stats(y, x) s FROM t GROUP BY pair;

-- Four clusters: slope 1.023809524, standard error 0.225066605, p 0.019902871.
SELECT (m).coef[2]::numeric(12, 9), (m).std_err[2]::numeric(12, 9), (m).p_value[2]::numeric(12, 9),
       (linreg_test(m, 'x1')).p_value::numeric(12, 9) AS wald_p, (m).df_resid
FROM (SELECT linreg_clustered(s) m FROM pairs) q;

-- Within a pair x rises by 1, and y by -1, -1, 2 and 2.
SELECT (m).terms, (m).coef[1]::numeric(12, 9), (m).df_resid
FROM (SELECT linreg_ols(linreg_merge(linreg_within(s))) m FROM pairs) q;

-- x and pair have a squared correlation of 20/21.
SELECT term, vif::numeric(12, 9) FROM linreg_vif((SELECT linreg(y, ARRAY[x, pair]) FROM t));

-- The cosine between 1 and x is c = 36 / sqrt(8 * 204), and the answer sqrt((1 + c) / (1 - c)).
SELECT linreg_condition_number(linreg(y, x))::numeric(12, 9) FROM t;

-- 44 / 60.
SELECT linreg_durbin_watson(y - 5, -x)::numeric(12, 9) FROM t;
