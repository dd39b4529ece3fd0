CREATE TEMP TABLE t AS SELECT * FROM unnest('{1,2,3,4,5}'::int[], '{2,1,4,3,7}'::int[]) u (x, y);

-- R's summary(rq(y ~ x, 0.3), se = "ker").
SELECT (m).coef::numeric(12, 6)[], (m).std_err::numeric(12, 6)[], (m).r2, (m).method
FROM (SELECT linreg_quantile(y, x, 0.3) m FROM t) q;

-- An outlier above the fit can move further up without changing it.
SELECT (linreg_quantile(y, ARRAY[x], 0.3)).coef::numeric(12, 6)[]
FROM (SELECT x, CASE x WHEN 3 THEN 1e30 ELSE y END AS y FROM t) u;

-- The residuals at x = 1, 4 and 5 alternate: 11/8, -11/8, 11/8.
SELECT (m).coef::numeric(12, 6)[], (m).std_err, (m).method
FROM (SELECT linreg_minimax('y ~ x', t.*) m FROM t) q;

SELECT linreg_quantile(y, x, 1) FROM t;
