-- Robust standard errors, with a row of leverage 1.
CREATE TEMP TABLE base (x, y, d) AS VALUES (1, 2, 0), (2, 1, 0), (3, 4, 0), (4, 3, 0), (5, 7, 1);
CREATE TEMP TABLE fit AS SELECT linreg(y, ARRAY[x, d]) AS m FROM base;
ANALYZE base, fit;
SELECT kind, (linreg_robust(m, y, ARRAY[x, d], kind)).std_err[2:3]::numeric(9, 6)[] AS std_err
FROM base, fit, unnest('{HC1,HC3}'::text[]) kind GROUP BY kind ORDER BY kind;
SELECT x, leverage::numeric(9, 6), cooks_d::numeric(9, 6)
FROM base, fit, linreg_influence(m, y, ARRAY[x, d]) ORDER BY x;
SELECT (linreg_check(m, y, x)).breusch_pagan::numeric(9, 6), left(linreg_plot(m, y, x), 4) AS plot
FROM base, (SELECT linreg(y, x) AS m FROM base) f;
-- Rows that differ from the fitted rows are an error.
SELECT linreg_check(m, y, ARRAY[x, d]) FROM base, fit WHERE x > 1;
-- Newey-West standard errors of a mean.
WITH s AS (SELECT * FROM unnest('{2,1,4,3,7,9,6,8}'::float8[]) WITH ORDINALITY s (y, t))
SELECT (linreg_newey_west(m, y, '{}', t, 2)).std_err::numeric(9, 6)[]
FROM s, (SELECT linreg(y, '{}') AS m FROM s) f;
