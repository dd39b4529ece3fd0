CREATE TEMP TABLE t AS SELECT * FROM unnest('{1,2,3,4,5}'::int[], '{2,1,4,3,7}'::int[],
    '{1,0,0,1,1}'::int[], '{1,2,1,3,1}'::int[], '{a,a,b,b,b}'::text[]) u (x, y, z, w, c);
CREATE FUNCTION pg_temp.get_fields(m linreg_model, OUT coef numeric[], OUT std_err numeric[],
    OUT r2 numeric, OUT df float8, OUT n bigint, OUT status text) LANGUAGE sql AS
    'SELECT m.coef::numeric(19, 6)[], m.std_err::numeric(12, 3)[], m.r2::numeric(7, 6),
        m.df_resid, m.n, m.status';

-- R's lm(y ~ x) and lm(y ~ x + z).
SELECT term, estimate::numeric(12, 9), std_err::numeric(12, 9), p_value::numeric(12, 9)
FROM linreg_coefficients((SELECT linreg(y, x) FROM t));
SELECT linreg_coef(y, ARRAY[x, z])::numeric(12, 9)[] FROM t;

-- Offsets and units change neither the slope nor the fit.
SELECT (m).coef[2]::numeric(12, 9), (m).std_err[2]::numeric(12, 9), (m).r2::numeric(12, 9)
FROM (SELECT linreg(y * unit, x * unit + shift) m
      FROM t, (VALUES (1::float8, 1700000000), (1e-100, 0), (1e100, 0)) v (unit, shift)
      GROUP BY unit) q;

-- Weights as precisions and as counts, no intercept, and dummies that sum to one.
SELECT (pg_temp.get_fields(linreg(y, x, w))).* FROM t
UNION ALL SELECT (pg_temp.get_fields(linreg_ols(linreg_frequency(linreg_stats(y, x, w))))).* FROM t
UNION ALL SELECT (pg_temp.get_fields(linreg_ols(linreg_stats(y + 100, x), intercept => false))).* FROM t
UNION ALL SELECT (pg_temp.get_fields(linreg(y, ARRAY[(x < 3)::int, (x >= 3)::int, x]))).* FROM t;

-- Rows of weight zero are skipped, and a degenerate group does not affect the others.
SELECT g, (pg_temp.get_fields(linreg(y, x, w))).*
FROM (SELECT g, x, y::float8, 1 AS w FROM t, generate_series(1, 2) g
      UNION ALL VALUES (1, 6, 100::float8, 0), (1, 7, -50, 0), (2, 6, 'NaN', 1), (3, 1, NULL, 1),
          (4, 1, 1, 1), (4, 3, 5, 1)) u
GROUP BY g ORDER BY g;

-- An outlier does not affect later window frames.
SELECT i, (linreg_coef(y, x) OVER (ORDER BY i ROWS 2 PRECEDING))[2]::numeric(12, 9) AS slope
FROM unnest('{1,1e12,2,3,4,5,6}'::float8[], '{1,1e12,2,1,4,3,7}'::float8[])
    WITH ORDINALITY u (x, y, i)
ORDER BY i OFFSET 4;

-- Merged partial statistics equal one scan, including after a text round trip.
SELECT (pg_temp.get_fields(linreg_ols(linreg_merge(s::text::linreg_stats)))).*
FROM (SELECT linreg_stats(y, x) s FROM t GROUP BY c) parts;

-- R's lm(y ~ x + c), and its fitted values.
SELECT (m).terms, (m).coef::numeric(12, 6)[],
    ARRAY(SELECT linreg_predict(m, t.*)::numeric(12, 6) FROM t ORDER BY x) AS fitted
FROM (SELECT linreg('y ~ x + c', t.*) m FROM t) q;

SELECT linreg(y, x, -w) FROM t;
