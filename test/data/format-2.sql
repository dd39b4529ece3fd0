-- The rows that the queries in format-2.json read.
CREATE EXTENSION citext;
CREATE TYPE grade AS ENUM ('low', 'medium', 'high');
-- A mock of pgvector's type, which linreg reads through its cast to real[].
CREATE TYPE vector AS (elements real[]);
CREATE FUNCTION vector_to_float4(vector, int, boolean) RETURNS real[] IMMUTABLE STRICT
    RETURN $1.elements;
CREATE CAST (vector AS real[]) WITH FUNCTION vector_to_float4 AS IMPLICIT;
CREATE TABLE t AS
SELECT i, i * i % 13 / 3::float8 + i AS y, i / 7::float8 AS x, (i * 5 % 11)::float8 AS z,
       i * i % 7 + i / 4.0::float8 AS u, (i = 48)::int AS d, 1 + i * i % 5 AS w, i % 4 AS g,
       i / 9 AS h, i * i * i % 7 AS k, (ARRAY['süd', 'a,"b', 'east'])[1 + i % 3] AS c,
       (ARRAY['Ab', 'aB', 'cd'])[1 + i * i % 7 % 3]::citext AS ci,
       (enum_range(NULL::grade))[1 + i * i % 11 % 3] AS e, md5((i % 2)::text)::uuid AS id,
       i * i % 17 < 8 AS b, (i * i % 17 / 10.0 + 1)::real AS r, (i * 3 % 19)::money AS price,
       date '2026-01-01' + i * i AS day, timestamp '2026-01-01' + i * i % 29 * interval '5 days' AS ts,
       timestamptz '2026-03-20 00:00Z' + i * i % 31 * interval '19 hours' AS at,
       time '00:00' + i * 7 % 23 * interval '1 hour' AS clock, i * i % 19 * interval '1 min' AS span,
       ARRAY[i % 5, i * i % 23]::float8[] AS a, ROW(ARRAY[i % 6, i * i % 37])::vector AS v,
       (ARRAY['p', 'qq'])[1 + i * i % 13 % 2]::char(3) AS code
FROM generate_series(1, 48) i;
