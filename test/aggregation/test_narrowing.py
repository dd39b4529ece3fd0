"""An array that mixes real with numeric or integers reaches linreg without rounding to real.

The expected result of each query is that of the same query with `temp` cast to float8, for which
PostgreSQL resolves the array to float8[].
"""
import contextlib

import pytest

from support.database import PARALLEL_SETTINGS, Database

X = "ARRAY[{temp}, secs]"
MODEL = "(SELECT m FROM models)"
WINDOW = "OVER (ORDER BY i ROWS 9 PRECEDING)"

ARRAYS = [
    X, "ARRAY[{temp}, extract(epoch FROM at)]", "ARRAY[whole, {temp}]", "ARRAY[{temp}, big]",
    "ARRAY[{temp}] || ARRAY[secs]", "ARRAY[{temp}] || secs", "whole || ARRAY[{temp}]",
    "array_cat(ARRAY[{temp}], ARRAY[big])", "array_append(ARRAY[{temp}], secs)",
    "ARRAY[{temp}, secs] || '{{}}'::float8[]", "(ARRAY[{temp}] || secs)::float8[]",
    "(ARRAY[{temp}, secs, i])[:2]", "coalesce(ARRAY[{temp}, secs], '{{0, 0}}')",
    "CASE WHEN i > 2 THEN ARRAY[{temp}, secs] END", "ARRAY[{temp}, (SELECT secs)]",
    "ARRAY[{temp}, nullif(whole, 1767225603)]",
]
QUERIES = [
    *(f"SELECT linreg_coef(y, {x}) FROM t" for x in ARRAYS),
    *(f"SELECT linreg_coef(y, {x}) {WINDOW} FROM t" for x in ARRAYS),
    *(f"SELECT linreg_predict({MODEL}, {x}) FROM t" for x in ARRAYS),
    *(f"SELECT {call} {window} FROM t" for window in ["", "OVER ()"] for call in [
        f"linreg_multi({X}, ARRAY[i, y], 2)", f"linreg_quantile(y, {X}, 0.5)",
        f"linreg_minimax(y, {X})", f"linreg_robust({MODEL}, y, {X}, 'HC1')",
        f"linreg_check({MODEL}, y, {X})", f"linreg_plot({MODEL}, y, {X})",
        f"linreg_newey_west({MODEL}, y, {X}, i, 2)"]),
    f"SELECT linreg_coef(y, {X}) FROM t GROUP BY i % 3 ORDER BY 1",
    f"SELECT i % 3 FROM t GROUP BY 1 HAVING (linreg_coef(y, {X}))[3] > 0.49 ORDER BY 1",
    f"SELECT DISTINCT linreg_coef(y, {X}) FROM t GROUP BY ROLLUP (i % 3) ORDER BY 1",
    f"SELECT rank() OVER (ORDER BY linreg_coef(y, {X})), i % 3 FROM t GROUP BY 2 ORDER BY 2",
    f"SELECT linreg_coef(DISTINCT 1, {X.replace('{temp}', '{temp} - {temp}')}) FROM t",
    f"SELECT linreg_coef(y, {X} ORDER BY i) FROM t",
    f"SELECT linreg_coef(y, x) FROM (SELECT y, {X} x FROM t) q",
    f"SELECT linreg_coef(y, x) {WINDOW} FROM (SELECT i, y, {X} x FROM t) q",
    f"SELECT linreg_predict({MODEL}, x) FROM (SELECT {X} x FROM t) q",
    f"SELECT linreg_coef(y, {X}) {WINDOW} c FROM t ORDER BY c, i",
    f"""SELECT linreg_coef(y, {X}) FILTER (WHERE i > 3) {WINDOW},
        linreg_coef(y, ARRAY[{{temp}}, big]) {WINDOW},
        linreg_coef(y, ARRAY[{{temp}}, big]) {WINDOW},
        linreg_stats(y, ARRAY[whole, {{temp}}]) FILTER (WHERE i % 2 = 0) {WINDOW} FROM t""",
    f"SELECT linreg_influence(m, y, {X}), linreg_interval(x => {X}, model => m) FROM t, models",
    f"SELECT p.* FROM t, models, linreg_interval(m, {X}) p",
    # Constants are rounded when they are folded.
    "SELECT linreg_predict(m, ARRAY[{temp}, 1767225650]) FROM t, models",
    """SELECT linreg_predict(m, ARRAY[{temp}, secs])
        FROM models, (SELECT 21.5::real AS temp, 1767225650.5 AS secs) n""",
    """SELECT linreg_predict(m, ARRAY[{temp}, 1767225650::real]),
        linreg_predict(m, ARRAY[{temp}, 1767225650]),
        linreg_predict(m, ARRAY[{temp}, 1767225650::real]) FROM t, models""",
    "SELECT linreg_test(m, ARRAY[[1, {temp}, secs], [0, 0, 1]], ARRAY[{temp}, 0.1]) FROM t, models",
    "SELECT linreg_test(m, ARRAY[[0, {temp}, 0], [1, 20, whole]]) FROM t, models",
    "SELECT linreg_lasso(m, 0, upper => ARRAY[{temp}, 0.1]) FROM t, models WHERE i = 1",
    "SELECT p.lambda FROM t, models, linreg_path(m, lambdas => ARRAY[{temp}, 0.1]) p WHERE i = 1",
]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute("""CREATE TABLE t AS
        SELECT i, (20 + sin(i * i))::real AS temp, 0.5 * i + sin(i * i * 3) AS y,
            timestamptz '2026-01-01 00:00+00' + i * interval '1 s' AS at, 1767225600.5 + i AS secs,
            1767225600 + i AS whole, 10000000000 + i AS big
        FROM generate_series(1, 300) i;
        CREATE TABLE models AS SELECT linreg(y, ARRAY[temp::float8, secs]) m FROM t; ANALYZE""")


@contextlib.contextmanager
def open_session(db, settings=""):
    """A connection that has not loaded the library."""
    session = Database(db.name)
    with session.connection:
        session.execute(settings)
        yield session


@pytest.mark.parametrize("query", QUERIES)
def test_first_and_later_queries_are_not_rounded(db, query):
    expected = db.fetch_rows(query.format(temp="temp::float8"))
    assert any(value is not None for row in expected for value in row)
    with open_session(db) as session:
        assert session.fetch_rows(query.format(temp="temp")) == expected
        assert session.fetch_rows(query.format(temp="temp")) == expected


@pytest.mark.parametrize("settings", [
    "", PARALLEL_SETTINGS, "SET linreg.enable_fused_scan = off",
    "SET jit_above_cost = 0; SET plan_cache_mode = force_generic_plan"])
@pytest.mark.parametrize("window", ["", "OVER ()"])
def test_slope_on_every_plan(db, settings, window):
    """R's lm gives a slope of 0.50056."""
    with open_session(db, settings) as session:
        slope = session.fetch_value(f"""SELECT DISTINCT
            (linreg_coef(y, ARRAY[temp, extract(epoch FROM at)]) {window})[3] FROM t""")
    assert slope == pytest.approx(0.50056, abs=5e-6)


def test_constants_of_an_aggregate_once_the_library_is_loaded(db):
    db.execute("LOAD 'linreg'")
    assert db.fetch_value("""SELECT linreg_stats(y, ARRAY[temp, 16777217])
        = linreg_stats(y, ARRAY[temp, 16777217]::float8[]) FROM t""")


@pytest.mark.parametrize("x", ["ARRAY[temp, secs::real]", "ARRAY[temp, secs]::real[]",
                               "ARRAY[temp] || ARRAY[secs]::real[]"])
@pytest.mark.parametrize("call", ["linreg_coef(y, {})", f"linreg_coef(y, {{}}) {WINDOW}",
                                  f"linreg_predict({MODEL}, {{}})"])
def test_explicit_casts_are_kept(db, call, x):
    expected = db.fetch_rows(f"""SELECT {call.format('x')}
        FROM (SELECT i, y, ARRAY[temp, secs::real] x FROM t OFFSET 0) q""")
    with open_session(db) as session:
        for _ in range(2):
            assert session.fetch_rows(f"SELECT {call.format(x)} FROM t") == expected


def test_other_functions_keep_the_rounding(db):
    db.execute("""LOAD 'linreg';
        CREATE FUNCTION linreg_last(x float8[]) RETURNS float8 RETURN x[2]""")
    assert db.fetch_value("SELECT linreg_last(ARRAY[temp, 16777217]) FROM t LIMIT 1") == 16777216


def test_every_function_that_takes_an_array_has_a_support_function(db):
    assert db.fetch_column("""SELECT DISTINCT p.proname FROM pg_proc p
        JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
        LEFT JOIN pg_aggregate ON aggfnoid = p.oid
        JOIN pg_proc called ON called.oid = coalesce(aggtransfn, p.oid)
        WHERE 'float8[]'::regtype = ANY (p.proargtypes) AND called.prosupport = 0
            AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid = p.oid)""") == []
