CREATE TABLE shrunk (x float8, y float8, z float8);
INSERT INTO shrunk VALUES (1, 2, 1), (2, 1, 0), (3, 4, 0), (4, 3, 1), (5, 7, 1);
\pset format unaligned

-- The intercept is not penalized, so a shift in y does not change the slopes.
SELECT (linreg_ridge(linreg_stats(y + shift, ARRAY[x, z]), 1, standardize => false)).coef::numeric(20, 10)[]
FROM shrunk, (VALUES (0), (1000)) s (shift) GROUP BY shift ORDER BY shift;

-- With x alone in use, the lasso's slope is 1.2 - lambda / sqrt(2).
SELECT lambda, n_terms, (model).coef::numeric(20, 10)[]
FROM linreg_path((SELECT linreg_stats(y, ARRAY[x, z]) FROM shrunk), lambdas => '{0,1,2}');

-- Leaving one row out at a time gives PRESS / n.
SELECT mse::numeric(20, 10), is_best
FROM linreg_cv(ARRAY(SELECT linreg_stats(y, x) FROM shrunk GROUP BY x), lambdas => '{0}');

SELECT (s).n, (s).mse::numeric(20, 10), (s).r2::numeric(20, 10)
FROM (SELECT linreg_score(y, 1.2 * x - 0.2) s FROM shrunk) q;

SELECT linreg_lasso(linreg_stats(y, x), -1) FROM shrunk;
DROP TABLE shrunk;
