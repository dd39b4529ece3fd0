-- Fires every trigger of create.sql. The inserted rows add a store, and a level that sorts first.
INSERT INTO live.orders
SELECT i, i * i % 7 + i, i / 9::float8, (ARRAY['Alps', 'east'])[1 + i % 2], i % 3
FROM generate_series(25, 45) i;
UPDATE live.orders SET y = y + 1 WHERE c = 'süd';
DELETE FROM live.orders WHERE i < 4;
REFRESH MATERIALIZED VIEW CONCURRENTLY live.fits;
