"""Second scans in batches and in the fused scan match the functions that read single rows."""
import pytest

from support.database import PARALLEL_SETTINGS
from support.fused_scan import FUSED_NODE
from support.reference import assert_close

SETUP = """CREATE TABLE t AS SELECT i, i % 3 AS part, sin(i * i) * (1 + i % 4) + i % 5 AS y,
        CASE WHEN i % 50 > 0 THEN cos(i) END AS a, (i % 7)::float8 AS w,
        repeat('s', i % 11) AS short_key, repeat(md5((i % 5)::text), 1 + i % 5 * 30) AS long_key,
        md5((i % 13)::text)::uuid AS uuid_key, (i % 17 * 1e20)::numeric AS numeric_key,
        nullif('k' || i % 19, 'k0')::char(12) AS padded_key
    FROM generate_series(1, 3000) i"""
FORMULAS = ["y ~ a", "y ~ a + short_key + uuid_key", "y ~ poly(a, 2) + long_key + padded_key",
            "y ~ a * factor(numeric_key) + offset(a)",
            "y ~ cut(a, c(-0.9, 0, 1)) + I(short_key == 'sss')"]
# Maps a name to a model and the FROM clause that goes with it.
PLANS = {"join": ("m", "t, f"),
         "computed keys": ("m", """(SELECT i, y, a, w, short_key || '' AS short_key, uuid_key,
             long_key || '' AS long_key, numeric_key + 0 AS numeric_key, padded_key
             FROM t) t, f"""),
         "subquery": ("(SELECT m FROM f)", "t")}


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute(SETUP)


def store_model(db, fit):
    db.execute(f"DROP TABLE IF EXISTS f; CREATE TABLE f AS SELECT {fit} AS m FROM t")


def assert_matches_single_rows(db, model, source, row="t.*", weight=""):
    """Without lags, Newey-West is HC0."""
    robust = f"linreg_robust({model}, {row}, 'HC0'{weight})"
    assert_close(
        db.fetch_value(f"SELECT ({robust}).std_err FROM {source}"),
        db.fetch_value(f"SELECT (linreg_newey_west(m, {row}, i, 0{weight})).std_err FROM t, f"),
        rel=1e-10)
    actual = db.fetch_row(f"SELECT (linreg_check({model}, {row}{weight})).* FROM {source}")
    expected = db.fetch_row(f"""WITH influence AS (
            SELECT (linreg_influence(m, {row}{weight})).* FROM t, f OFFSET 0),
        scaled AS (SELECT *, std_residual * sqrt(1 - leverage) AS e FROM influence
            WHERE residual IS NOT NULL),
        centered AS (SELECT *, e - avg(e) OVER () AS c, avg(leverage) OVER () AS mean FROM scaled)
        SELECT count(*) * (avg(c ^ 3) ^ 2 / avg(c ^ 2) ^ 3 / 6
                           + (avg(c ^ 4) / avg(c ^ 2) ^ 2 - 3) ^ 2 / 24) AS jarque_bera,
            count(*) FILTER (WHERE abs(student_residual) > 3) AS outlier_count,
            count(*) FILTER (WHERE leverage > 2 * mean) AS high_leverage_count FROM centered""")
    assert_close([actual.jarque_bera, actual.n_outliers, actual.n_high_leverage], list(expected),
                 rel=1e-9)


@pytest.mark.parametrize("formula", FORMULAS)
def test_formulas(db, formula):
    store_model(db, f"linreg($${formula}$$, t.*)")
    for model, source in PLANS.values():
        assert_matches_single_rows(db, model, source)


@pytest.mark.parametrize("fit, weight", [
    ("linreg('y ~ a + short_key', t.*, w)", ", w"), ("linreg('y ~ a + short_key', t.*, 2)", ", 2"),
    ("""linreg_fit('y ~ a + short_key', t.*, '{"weights": "w"}')""", "")])
def test_weights(db, fit, weight):
    store_model(db, fit)
    for model, source in PLANS.values():
        assert_matches_single_rows(db, model, source, weight=weight)


def test_arrays(db):
    store_model(db, "linreg(y, ARRAY[a, part], w)")
    assert_matches_single_rows(db, "m", "t, f", "y, ARRAY[a, part]", ", w")


@pytest.mark.parametrize("call", ["linreg_robust({}, t.*, 'HC3')::text",
                                  "linreg_check({}, t.*)::text", "linreg_plot({}, t.*)"])
def test_a_constant_model_runs_in_the_fused_scan(db, call):
    store_model(db, "linreg('y ~ a + short_key', t.*)")
    assert FUSED_NODE in db.explain(f"SELECT {call.format('(SELECT m FROM f)')} FROM t")
    for model in "NULL::linreg_model", "(SELECT linreg('y ~ a', t.*) FROM t WHERE a IS NULL)":
        query = f"SELECT {call.format(model)} FROM t"
        assert FUSED_NODE in db.explain(query)
        assert db.fetch_value(query) == db.fetch_value(
            f"SELECT {call.format('m')} FROM t, (SELECT {model} AS m OFFSET 0) f")


def test_fused_groups_rescans_and_workers(db):
    db.execute("""DROP TABLE IF EXISTS f; CREATE TABLE f AS
        SELECT part, linreg('y ~ a + short_key', t.*) AS m FROM t GROUP BY part""")
    call = "(linreg_robust(m, t.*, 'HC1')).std_err"
    expected = db.fetch_column(
        f"SELECT {call} FROM t JOIN f USING (part) GROUP BY part ORDER BY part")
    correlated = f"""SELECT (SELECT {call} FROM t WHERE t.part = f.part) FROM f ORDER BY part"""
    assert FUSED_NODE in db.explain(correlated)
    assert_close(db.fetch_column(correlated), expected, rel=1e-12)

    call = "(linreg_robust((SELECT m FROM f WHERE part = 1), t.*, 'HC1') FILTER (WHERE part = 1))"
    grouped = f"SELECT {call}.std_err FROM t GROUP BY part ORDER BY part"
    with db.connection.transaction(force_rollback=True):
        for settings in "SET max_parallel_workers_per_gather = 0", PARALLEL_SETTINGS:
            db.execute(settings)
            assert FUSED_NODE in db.explain(grouped)
            assert_close(db.fetch_column(grouped), [None, expected[1], None], rel=1e-12)
    assert_close(db.fetch_column(grouped.replace("GROUP BY part", "GROUP BY ROLLUP (part)")),
                 [None, expected[1], None, expected[1]], rel=1e-12)


@pytest.mark.parametrize("arguments, message", [
    ("CASE WHEN i < 2990 THEN m ELSE other END, t.*, 'HC1'", "more than one model"),
    ("m, t.*, CASE WHEN i < 2990 THEN 'HC1' ELSE 'HC2' END", "more than one value of kind"),
    ("m, t.*, 'HC1', CASE WHEN i < 2990 THEN 1 ELSE -1 END", "negative"),
    ("other, y, CASE WHEN i < 2990 THEN ARRAY[a] ELSE ARRAY[a, a] END, 'HC1'", "x has 2 elements")])
def test_a_late_row_is_checked(db, arguments, message):
    store_model(db, "linreg(y, a) AS other, linreg('y ~ a', t.*)")
    error = db.expect_error(f"SELECT linreg_robust({arguments}) FROM t, f")
    assert message in error.message_primary


@pytest.mark.parametrize("model, source", [PLANS["join"], PLANS["subquery"]])
def test_an_unseen_level_is_reported(db, model, source):
    store_model(db, "linreg('y ~ a + short_key', t.*) FILTER (WHERE short_key <> 'ssssssssss')")
    error = db.expect_error(f"SELECT linreg_check({model}, t.*) FROM {source}")
    assert "level that the model has not seen" in error.message_detail
