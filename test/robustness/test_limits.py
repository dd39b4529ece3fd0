"""Input over a limit is rejected before the scan ends, and before its memory is allocated."""
import pytest

from support import FULL_LENGTH
from support.calls import FITS_QUERY, ROWS
from support.memory import MB, limit_address_space


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(f"CREATE TABLE t AS {ROWS.format(shift=0)}; CREATE TABLE f AS {FITS_QUERY}")


def test_address_space_limit_is_enforced(db):
    with limit_address_space(db, 16 * MB) as session:
        assert session.expect_error("SELECT linreg(1, array_fill(1, '{2000}'))").sqlstate == "53200"
        assert session.fetch_value("SELECT (linreg(y, x)).n FROM t") == 12


WIDE_ARRAY = "array_fill(1::float8, '{%d}')"
# Too many rows to read, so the error must be raised before the scan ends.
UNBOUNDED_ROWS = "(SELECT 1 AS y, generate_series(1, 1e12::bigint) AS g) e"
NAMES = [f"c{i}" for i in range(101)]
LONG_LABELS = f"(SELECT y, repeat('x', 100000) || g AS g FROM {UNBOUNDED_ROWS}) r"
# These limits are reached only after hundreds of megabytes.
FULL_LENGTH_CASES = [
    (f"SELECT linreg_fit('y ~ 1 | g', e.*) FROM {UNBOUNDED_ROWS}", 1024),
    (f"""SELECT linreg_fit('y ~ 1', e.*, '{{"cluster": "g"}}') FROM {UNBOUNDED_ROWS}""", 1024),
    (f"SELECT linreg_fit('y ~ 1 | {'+'.join(NAMES[:20])}', r.*) "
     f"FROM (SELECT y, g AS {', g AS '.join(NAMES[:20])} FROM {UNBOUNDED_ROWS}) r", 1024),
    (f"SELECT linreg_fit('y ~ 1 | g', r.*) FROM {LONG_LABELS}", 1024),
    (f"""SELECT linreg_fit('y ~ 1', r.*, '{{"cluster": "g"}}') FROM {LONG_LABELS}""", 1024)]


@pytest.mark.parametrize("query, megabytes", [
    *((f"SELECT {call} FROM {UNBOUNDED_ROWS}", 32) for call in [
        f"linreg(y, {WIDE_ARRAY % 2001})",
        f"linreg_stats(y, {WIDE_ARRAY % 500000})",
        f"linreg_coef(y, {WIDE_ARRAY % 2001}) OVER (ROWS 5 PRECEDING)",
        f"linreg_multi({WIDE_ARRAY % 1001}, 1)",
        f"linreg_multi({WIDE_ARRAY % 1000}, {WIDE_ARRAY % 2000})",
        f"linreg_quantile(y, {WIDE_ARRAY % 2001}, 0.5)",
        f"linreg_minimax(y, {WIDE_ARRAY % 2001})",
        "linreg('y ~ poly(g, 100):poly(I(g + 1), 100):poly(I(g + 2), 100)', e.*)",
        "linreg('y ~ ' || (SELECT string_agg(format('I(g + %s)', i), '*') "
        "FROM generate_series(1, 30) i), e.*)",
        "linreg('y ~ g' || repeat(' + g', 100000), e.*)",
        "linreg('y ~ ' || repeat('(', 10000) || 'g' || repeat(')', 10000), e.*)"]),
    # Levels are added incrementally, so the sums grow to the maximum size before the error.
    (f"SELECT linreg('y ~ factor(g)', e.*) FROM {UNBOUNDED_ROWS}", 160),
    (f"SELECT linreg_quantile('y ~ factor(g)', e.*, 0.5) FROM {UNBOUNDED_ROWS}", 160),
    (f"SELECT linreg_newey_west(m, y, '{{1, 2}}', g, 2000000000) FROM f, {UNBOUNDED_ROWS}", 32),
    ("SELECT linreg_path(s, n_lambdas => 2000000000) FROM f", 32),
    (f"SELECT linreg_cv(ARRAY[s, s], lambdas => {WIDE_ARRAY % 10001}) FROM f", 32),
    ("SELECT linreg_best_subsets(linreg_stats(sin(i), ARRAY(SELECT sin(i * j * j) FROM "
     "generate_series(2, 61) j))) FROM generate_series(1, 100) i", 32),
    *((f"SELECT linreg_fit({formula}, e.*, '{{{options}}}') FROM {UNBOUNDED_ROWS}", 32)
      for formula, options in [
          ("'y ~ g |' || repeat(' g +', 100000) || ' g'", ""),
          ("'y ~ 1 | g ~ ' || repeat('(', 10000) || 'y' || repeat(')', 10000)", ""),
          ("'y ~ 1 | g ~ poly(y, 100):poly(I(g + 1), 100)'", ""),
          ("'y ~ ns(g, knots = 1:100000)'", ""),
          ("'y ~ cut(g, seq(0, 1e15, by = 1))'", ""),
          ("'y ~ ns(g, df = 200):bs(y, df = 200)'", ""),
          ("'y ~ fourier(g, 7, 100):fourier(y, 7, 100)'", ""),
          ("'y ~ g'", '"vcov": "newey_west", "time": "g", "lags": 2000000000'),
          ("'y ~ g'", '"vcov": "driscoll_kraay", "time": "g", "lags": 2000000000')]),
    *((f"SELECT {call} FROM {UNBOUNDED_ROWS}", 32) for call in [
        f"linreg_ewm(y, {WIDE_ARRAY % 2001}, g, 1)",
        f"linreg_ewm_coef(y, {WIDE_ARRAY % 500000}, g, 1)"]),
    *((f"SELECT {function}('y ~ x', r.*) FROM (SELECT y, {WIDE_ARRAY % 500000} AS x "
       f"FROM {UNBOUNDED_ROWS}) r", 32) for function in ["linreg", "linreg_fit"]),
    *((f"SELECT linreg_fit('y ~ 1 | {separator.join(NAMES)}', r.*) "
       f"FROM (SELECT y, g AS {', g AS '.join(NAMES)} FROM {UNBOUNDED_ROWS}) r", 32)
      for separator in "+^"),
    (f"SELECT linreg_fit('y ~ factor(g)', e.*) FROM {UNBOUNDED_ROWS}", 160),
    (f"""SELECT linreg_fit('y ~ factor(g)', e.*, '{{"vcov": "HC1"}}') FROM {UNBOUNDED_ROWS}""", 32),
    (f"SELECT linreg_ewm_coef('y ~ factor(g)', e.*, 0, 1) FROM {UNBOUNDED_ROWS}", 160),
    *((f"SELECT linreg_fit('y ~ 1', e.*, jsonb_build_object('cluster', {value})) "
       f"FROM {UNBOUNDED_ROWS}", 32)
      for value in ["repeat('g + ', 100000) || 'g'", "array_fill('g'::text, '{30000}')"]),
    ("SELECT linreg_contrast(m, repeat('x1 + ', 100000) || '1') FROM f", 32),
    ("SELECT linreg_constrained(s, repeat('(', 10000) || 'x1 = 1') FROM f", 32),
    ("SELECT linreg_table(array_fill(m, '{101}')) FROM f", 32),
    ("""SELECT linreg_table(array_agg(m)) FROM (
        SELECT linreg('y ~ c', r.*) AS m FROM (SELECT i / 110 AS g, i AS y, i::text AS c
            FROM generate_series(0, 10999) i) r GROUP BY g) q""", 160),
    ("""SELECT linreg_to_sql(linreg_fit('y ~ 1 | g', r.*))
        FROM (SELECT i AS y, i / 2 AS g FROM generate_series(0, 200001) i) r""", 64),
    ("""SELECT linreg_to_sql(linreg_fit('y ~ 1 | g', r.*)) FROM (
        SELECT i AS y, repeat('x', 100000) || i / 2 AS g FROM generate_series(0, 399) i) r""", 256),
    ("SELECT linreg_to_sql(linreg('y ~ ' || repeat('pmax(', 90) || 'a' || repeat(', i)', 90), "
     "t.*)) FROM t", 160),
    *(FULL_LENGTH_CASES if FULL_LENGTH else []),
], ids=lambda value: str(value)[7:60])
def test_input_over_a_limit_is_rejected(db, query, megabytes):
    with limit_address_space(db, megabytes * MB) as session:
        session.execute("SET statement_timeout = '20s'")
        error = session.expect_error(query)
    assert (error.sqlstate, bool(error.message_hint)) == ("54000", True), error.message_primary


@pytest.mark.parametrize("term, limit", [
    ("fourier(g, 7, 1e9)", 100), ("ns(g, df = 1e9)", 200), ("bs(g, degree = 1e9)", 10),
    ("poly(g, 1e9)", 100)])
def test_argument_over_its_range_is_rejected(db, term, limit):
    with limit_address_space(db, 32 * MB) as session:
        session.execute("SET statement_timeout = '20s'")
        error = session.expect_error(f"SELECT linreg_fit('y ~ {term}', e.*) FROM {UNBOUNDED_ROWS}")
    assert (error.sqlstate, f"to {limit}" in error.message_primary) == ("42601", True)
