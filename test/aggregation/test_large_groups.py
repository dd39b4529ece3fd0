"""The fast paths that accumulate a large group in blocks give the same results as the row path."""
import random

import pytest

from support.exact import fit_exactly
from support.reference import assert_close

ROW_COUNT = 400


@pytest.fixture(params=["on", "off"])
def table_db(db, request):
    db.execute(f"""DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT i, sin(i * i) AS y, cos(i) AS a,
        sin(3 * i) AS b, i % 11 AS c, i % 4 AS w FROM generate_series(1, {ROW_COUNT}) i;
        UPDATE t SET b = NULL WHERE i % 50 = 0; UPDATE t SET w = NULL WHERE i % 70 = 0;
        ALTER TABLE t ADD x float8[]; UPDATE t SET x = ARRAY[a, b]; ANALYZE t;
        SET linreg.enable_fused_scan = {request.param}""")
    return db


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("arguments, columns", [
    ("y, x", "a, b"), ("y, ARRAY[b, a]", "b, a"), ("'y ~ a + b', t.*", "a, b"),
    ("'y ~ b + c + a', t.*", "b, c, a"), ("'y ~ a + b' || left('', i), t.*", "a, b")])
def test_skipped_rows(table_db, arguments, columns, weighted):
    usable = table_db.fetch_rows(
        f"SELECT y, w, {columns} FROM t WHERE b IS NOT NULL {'AND w > 0' * weighted}")
    expected = fit_exactly([row.y for row in usable], [row[2:] for row in usable],
                           weighted and [row.w for row in usable])
    assert_close(table_db.fetch_model(f"SELECT linreg({arguments}{', w' * weighted}) FROM t"),
                 {**expected, "n_skipped": ROW_COUNT - len(usable)}, rel=1e-13)


@pytest.mark.parametrize("arguments, sqlstate, message", [
    ("y, CASE WHEN i = 399 THEN x || a ELSE x END", "22023", "x has 3 elements"),
    ("CASE WHEN i = 399 THEN 'y ~ b + a' ELSE 'y ~ a + b' END, t.*", "22023", "different formulas"),
    ("CASE WHEN i <> 399 THEN 'y ~ a + b' END, t.*", "22004", "the formula is NULL"),
    ("'y ~ a + b', t.*, 398 - i", "22023", "must not be negative"),
    ("y, x, 398 - i", "22023", "must not be negative")])
def test_invalid_row_late_in_a_group_is_an_error(table_db, arguments, sqlstate, message):
    error = table_db.expect_error(f"SELECT linreg({arguments}) FROM t")
    assert error.sqlstate == sqlstate and message in error.message_primary


@pytest.mark.parametrize("p", [*range(1, 17), 258])
def test_every_tile_shape(db, p):
    """Sums of small integers are exact, so block and row accumulation must be bit-identical."""
    rng = random.Random(p)
    db.create_table("integers", "i int, y float8, x float8[], w float8", [
        (i, rng.randint(-99, 99), [rng.randint(-9, 9) for _ in range(p)], rng.choice([1, 1, 2]))
        for i in range(320 + rng.randint(1, 63))])
    for weight in "", ", w":
        whole = db.fetch_model(f"SELECT linreg(y, x{weight}) FROM integers")
        parts = db.fetch_model(f"""SELECT linreg_ols(linreg_merge(s))
            FROM (SELECT linreg_stats(y, x{weight}) s FROM integers GROUP BY i % 3) q""")
        assert whole.coef == parts.coef and whole.coef[1] is not None
