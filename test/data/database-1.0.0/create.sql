-- A database that uses every kind of value and every function of release 1.0.0. The tests compare
-- the rows of its views. Those in the schema live depend on the rows that modify.sql changes.
CREATE TYPE grade AS ENUM ('low', 'medium', 'high');
CREATE TABLE t AS
SELECT i, i * i % 13 / 3::float8 + i AS y, i / 7::float8 AS x, (i * 5 % 11)::float8 AS z,
       (i = 24)::int AS d, 1 + i % 3 AS w, i % 4 AS g,
       (ARRAY['süd', 'a,"b', 'east'])[1 + i % 3] AS c, (ARRAY['p', 'qq'])[1 + i * i % 13 % 2]::char(3) AS code,
       (enum_range(NULL::grade))[1 + i * i % 7 % 3] AS e,
       i % 5 < 2 AS b, (i * i % 17 / 10.0)::real AS r, (i * 3 % 19 / 4.0)::numeric(4, 2) AS amount,
       date '2026-01-01' + i * i AS day, timestamp '2026-01-01' + i * i % 29 * interval '5 days' AS ts,
       timestamptz '2026-01-01 00:00Z' + i * i % 31 * interval '7 days' AS at,
       time '00:00' + i * 7 % 23 * interval '1 hour' AS clock, i * i % 19 * interval '1 min' AS span
FROM generate_series(1, 24) i;

CREATE TABLE group_statistics AS
SELECT g, linreg_stats(y, ARRAY[x, z]) AS s FROM t GROUP BY g ORDER BY g;

CREATE TABLE statistics (name text PRIMARY KEY, s linreg_stats);
INSERT INTO statistics
SELECT name, s FROM (
    SELECT ARRAY[
        ('plain', linreg_stats(y, ARRAY[x, z])),
        ('weighted', linreg_stats(y, ARRAY[x, z], w)),
        ('frequency', linreg_frequency(linreg_stats(y, ARRAY[x, z], w))),
        ('named', linreg_named(linreg_stats(y, ARRAY[x, z]), 'größe', 'a "b"')),
        ('subtracted', linreg_stats(y, ARRAY[x, z])
                       - linreg_stats(y, ARRAY[x, z]) FILTER (WHERE i < 5)),
        ('subset', linreg_subset(linreg_stats(y, ARRAY[x, w, z]), ARRAY['x1', 'x3'])),
        ('within', (SELECT linreg_merge(linreg_within(s)) FROM group_statistics)),
        ('collinear', linreg_stats(y, ARRAY[x, 2 * x])),
        ('constant response', linreg_stats(3, ARRAY[x, z])),
        ('saturated', linreg_stats(y, ARRAY[x, z]) FILTER (WHERE i < 4)),
        ('no predictors', linreg_stats(y, '{}')),
        ('no columns', linreg_stats(y, NULL::float8[])),
        ('non-finite', linreg_stats(CASE i WHEN 3 THEN 'NaN' ELSE y END, ARRAY[x, z])),
        ('overflowed', linreg_stats(y, ARRAY[CASE i WHEN 3 THEN 1e200 ELSE x END, z])),
        ('levels', linreg_stats('y ~ x + c', t.*)),
        ('interactions', linreg_stats($$y ~ poly(x, 2) * (z + factor(c, ref = 'east'))$$, t.*)),
        ('nested', linreg_stats('y ~ b / x + factor(g) + code', t.*)),
        ('transforms', linreg_stats('log(y) ~ 0 + e + sqrt(z) + i(x / w^2)', t.*)),
        ('numeric types', linreg_stats('b ~ r + amount + i', t.*)),
        ('temporal types', linreg_stats('y ~ day + ts + at + clock + span', t.*))
    ]::statistics[] FROM t) q (entries), unnest(entries);

CREATE TABLE models (name text PRIMARY KEY, m linreg_model);
INSERT INTO models SELECT name, linreg_ols(s) FROM statistics;

-- The aggregates of 1.0.0, which the new library computes again each time that this view is read.
CREATE VIEW new_models AS
SELECT name, m FROM (
    SELECT ARRAY[
        ('scalar', linreg(y, x)),
        ('formula', linreg('y ~ x * c', t.*, w)),
        ('no intercept', linreg_ols(linreg_stats(y, ARRAY[x, z]), intercept => false)),
        ('second response', (linreg_multi(ARRAY[w, y], ARRAY[x, z]))[2]),
        ('stepwise', linreg_stepwise(linreg('y ~ z + x + c', t.*), criterion => 'bic')),
        ('ridge', linreg_ridge(linreg(y, ARRAY[x, z]), 0.5)),
        ('lasso', linreg_lasso(linreg(y, ARRAY[x, z]), 0.5, lower => '{0, 0}')),
        ('elastic net', linreg_elastic_net(linreg('y ~ poly(x, 2) + c', t.*), 0.25, 0.75)),
        ('quantile', linreg_quantile(y, ARRAY[x, z], 0.3)),
        ('formula quantile', linreg_quantile('y ~ x * z', t.*, 0.45, w)),
        ('minimax', linreg_minimax(y, ARRAY[x, z])),
        ('best subset', (SELECT model FROM statistics, linreg_best_subsets(s)
                         WHERE name = 'plain' AND n_terms = 1)),
        ('cross-validated', (SELECT model FROM linreg_cv(ARRAY(SELECT s FROM group_statistics ORDER BY g),
                                                         n_lambdas => 5) WHERE is_1se)),
        ('clustered', (SELECT linreg_clustered(s) FROM group_statistics)),
        ('clustered within', (SELECT linreg_clustered(linreg_within(s)) FROM group_statistics)),
        ('robust', linreg_robust(plain, y, ARRAY[x, z], 'HC1')),
        ('formula robust', linreg_robust(interactions, t.*, 'HC2')),
        ('leverage one', linreg_robust(lever, y, ARRAY[x, d], 'HC3')),
        ('newey-west', linreg_newey_west(plain, y, ARRAY[x, z], i, 2)),
        ('driscoll-kraay', linreg_newey_west(plain, y, ARRAY[x, z], i / 2, 2))
    ]::models[]
    FROM t, (SELECT m FROM models WHERE name = 'plain') a (plain),
         (SELECT m FROM models WHERE name = 'interactions') b (interactions),
         (SELECT linreg(y, ARRAY[x, d]) FROM t) c (lever)) q (entries), unnest(entries);
INSERT INTO models TABLE new_models;

CREATE TABLE toasted (m linreg_model);
ALTER TABLE toasted ALTER m SET STORAGE EXTERNAL;
INSERT INTO toasted
SELECT linreg(y, ARRAY(SELECT i * i * j * j % 37 + i * j % 29 FROM generate_series(2, 15) j)) FROM t;

CREATE TABLE partitioned (name text, s linreg_stats) PARTITION BY HASH (s);
CREATE TABLE partition_0 PARTITION OF partitioned FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE partition_1 PARTITION OF partitioned FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO partitioned TABLE statistics;

CREATE INDEX ON statistics (s);
CREATE INDEX ON statistics USING hash (s);
CREATE INDEX ON statistics (((linreg_ols(s)).coef));
CREATE INDEX ON models (m) WHERE (m).formula IS NULL;
CREATE INDEX ON models USING hash (m);

CREATE VIEW stored_bytes AS
SELECT name, md5(linreg_detail_send((m).detail)) AS digest, linreg_model_hash(m) AS model_hash,
       linreg_stats_hash(s) AS stats_hash, rank() OVER (ORDER BY (m).detail, s) AS rank,
       ARRAY(SELECT name FROM models b WHERE b.m = a.m) AS equal_models,
       ARRAY(SELECT tableoid::regclass FROM partitioned p WHERE p.s = s.s) AS partitions
FROM models a LEFT JOIN statistics s USING (name);

CREATE VIEW refits AS
SELECT name, (linreg_ols(s)).coef, (linreg_ols(s)).status, (linreg_ols(s + s)).std_err,
       (linreg_ridge(s, 0.1)).coef AS ridge, (linreg_stepwise(s)).terms AS selected
FROM statistics;

CREATE VIEW reports AS
SELECT name, linreg_summary(m), linreg_vcov(m),
       ARRAY(SELECT conf_low FROM linreg_coefficients(m, 0.9)) AS conf_low
FROM (TABLE models UNION ALL SELECT 'toasted', m FROM toasted) q;

CREATE VIEW formula_predictions AS
SELECT name, i, linreg_predict(m, t.*), (linreg_interval(m, t.*, weight => 2)).*
FROM models, t WHERE (m).formula IS NOT NULL AND i IN (5, 18);

CREATE VIEW array_predictions AS
SELECT name, linreg_predict(m, ARRAY[1.5, 3]), (linreg_interval(m, ARRAY[1.5, 3], weight => 2)).*
FROM models WHERE (m).formula IS NULL AND (m).method NOT LIKE '%fixed effects%'
    AND name NOT IN ('scalar', 'no predictors');

CREATE VIEW diagnostics AS
SELECT name, linreg_condition_number(m), ARRAY(SELECT vif FROM linreg_vif(m)) AS vif,
       to_json(linreg_test(m, (m).terms[2])) AS term_test,
       to_json(linreg_test(m, array_fill(1, ARRAY[cardinality((m).terms)]), 1)) AS sum_test,
       (SELECT to_json(linreg_influence(m, t.*)) FROM t WHERE i = 7) AS influence,
       (SELECT linreg_check(m, t.*) FROM t),
       (SELECT length(linreg_plot(m, t.*)) > 0 FROM t) AS has_plot,
       (SELECT (linreg_robust(m, t.*, 'HC3')).std_err FROM t),
       (SELECT linreg_score(y, linreg_predict(m, t.*)) FROM t),
       (SELECT linreg_durbin_watson(y - linreg_predict(m, t.*), i) FROM t)
FROM models WHERE name IN ('levels', 'interactions', 'nested', 'transforms', 'temporal types');

CREATE VIEW selections AS
SELECT name, ARRAY(SELECT (model).coef[2] FROM linreg_path(s, n_lambdas => 4)) AS path,
       (SELECT json_agg(q) FROM linreg_stepwise_trace(s) q) AS trace,
       ARRAY(SELECT correlation FROM linreg_correlation(s)) AS correlations
FROM statistics WHERE name IN ('weighted', 'levels', 'interactions');

CREATE VIEW merges AS
SELECT name, (linreg_ols(s + new)).coef AS sum,
       (linreg_ols(new + s + s - new)).std_err AS difference
FROM statistics JOIN (SELECT name, linreg_stats((m).formula, t.*) AS new FROM models, t
                      WHERE (m).formula IS NOT NULL AND i > 6 GROUP BY name) q USING (name);

CREATE SCHEMA live;
CREATE TABLE live.orders AS SELECT i, y, x, c, g % 2 AS store FROM t;

CREATE TABLE live.rollup (
    store int PRIMARY KEY,
    s linreg_stats NOT NULL CHECK ((linreg_ols(s)).n > 0),
    m linreg_model GENERATED ALWAYS AS (linreg_ols(s)) STORED,
    slope float8 GENERATED ALWAYS AS ((linreg_ols(s)).coef[2]) STORED);
CREATE INDEX ON live.rollup (linreg_condition_number(m));
INSERT INTO live.rollup
SELECT store, linreg_stats('y ~ poly(x, 2) + c', o.*) FROM live.orders o GROUP BY store;

CREATE FUNCTION live.update_rollup() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        INSERT INTO live.rollup
        SELECT store, linreg_stats('y ~ poly(x, 2) + c', added.*) FROM added GROUP BY store
        ON CONFLICT (store) DO UPDATE SET s = rollup.s + excluded.s;
    END IF;
    IF TG_OP IN ('DELETE', 'UPDATE') THEN
        UPDATE live.rollup SET s = rollup.s - q.s
        FROM (SELECT store, linreg_stats('y ~ poly(x, 2) + c', removed.*) AS s
              FROM removed GROUP BY store) q
        WHERE rollup.store = q.store;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER on_insert AFTER INSERT ON live.orders
    REFERENCING NEW TABLE AS added EXECUTE FUNCTION live.update_rollup();
CREATE TRIGGER on_update AFTER UPDATE ON live.orders
    REFERENCING OLD TABLE AS removed NEW TABLE AS added EXECUTE FUNCTION live.update_rollup();
CREATE TRIGGER on_delete AFTER DELETE ON live.orders
    REFERENCING OLD TABLE AS removed EXECUTE FUNCTION live.update_rollup();

CREATE VIEW live.generated_columns AS SELECT store, m, slope FROM live.rollup;

CREATE VIEW live.windows AS
SELECT i, linreg_coef(y, x) OVER (ORDER BY i ROWS 5 PRECEDING),
       (linreg('y ~ x + c', o.*) OVER (ORDER BY i)).r2
FROM live.orders o;

CREATE MATERIALIZED VIEW live.fits AS
SELECT store, linreg('y ~ x + c', o.*) AS m,
       (SELECT linreg_ols(linreg_merge(s)) FROM live.rollup) AS pooled
FROM live.orders o GROUP BY store;
CREATE UNIQUE INDEX ON live.fits (store);

CREATE VIEW live.predictions AS
SELECT i, linreg_predict(m, o.*), linreg_predict(pooled, o.*) AS pooled
FROM live.orders o JOIN live.fits USING (store) WHERE i % 5 = 0;
