"""A prediction that is not estimable is NULL."""
import pytest

from support.reference import assert_close


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute("""CREATE TABLE cells AS SELECT a, b, i, ascii(a) * ascii(b) + sin(i * i) y
        FROM unnest('{p,q,r}'::text[]) a, unnest('{u,v}'::text[]) b, generate_series(1, 5) i
        WHERE (a, b) <> ('r', 'v');
        CREATE TABLE ledger AS SELECT revenue, cost, revenue - cost AS profit, sin(i * i) AS y,
            1767225600 + i AS t, (i / 7.0)::real AS p, (1 - i / 7.0)::real AS q, 3 AS constant
        FROM generate_series(1, 50) i,
            LATERAL (SELECT 1e7 + i * i * 0.37 revenue, 1e7 + i * 1.01 cost) v""")


@pytest.mark.parametrize("fit",
                         ["linreg({})", "linreg_quantile({}, 0.5)", "linreg_ridge(linreg({}), 0)"])
@pytest.mark.parametrize("formula", [
    "y ~ a * b", "y ~ factor(a, ref = ''r'') * b", "y ~ a * factor(b, ref = ''v'')", "y ~ a:b",
    "y ~ 0 + a:b", "y ~ a / b", "y ~ a * b * poly(i, 2)"])
def test_a_combination_without_rows(db, fit, formula):
    model = fit.format(f"'{formula}', cells.*")
    rows = db.fetch_rows(f"""SELECT a, b, linreg_predict(m, n.*) AS fit,
        (linreg_interval(m, n.*)).fit AS mean
        FROM (SELECT {model} m FROM cells) f,
            (SELECT a, b, 1 AS i
            FROM unnest('{{p,q,r}}'::text[]) a, unnest('{{u,v}}'::text[]) b) n""")
    assert len(rows) == 6
    for a, b, prediction, mean in rows:
        expected = None if (a, b) == ("r", "v") else ord(a) * ord(b)
        assert_close([prediction, mean], [expected] * 2, absolute=1.5)


def test_main_effects_and_penalties_determine_every_combination(db):
    assert None not in db.fetch_row("""SELECT linreg_predict(additive, n.*),
        linreg_predict(penalized, n.*)
        FROM (SELECT linreg('y ~ a + b', cells.*) additive,
            linreg_ridge(linreg('y ~ a * b', cells.*), 0.1) penalized FROM cells) f,
        (SELECT 'r' a, 'v' b) n""")


@pytest.mark.parametrize("columns, satisfying, violating", [
    ("revenue, cost, profit", "2e7 + 0.1, 5e6 + 0.3, 1.5e7 - 0.2", "1e7, 1e7, 0.01"),
    ("t, constant, revenue", "1867225600, 3, 1e7", "1767225600, 3.001, 1e7"),
    ("p::float8, q, revenue", "0.3, 0.7, 1e7 + 5", "0.3, 0.701, 1e7 + 5"),
    ("t, t * 2.0, revenue", "1767229999, 2.0 * 1767229999, 1e7", "1767225600, 3534451201, 1e7"),
])
def test_dependent_columns(db, columns, satisfying, violating):
    model = f"(SELECT linreg(y, ARRAY[{columns}]) m FROM ledger) f"
    assert db.fetch_value(
        f"SELECT count(linreg_predict(m, ARRAY[{columns}])) FROM {model}, ledger") == 50
    assert db.fetch_row(f"""SELECT (m).status, linreg_predict(m, ARRAY[{satisfying}]) IS NULL,
        linreg_predict(m, ARRAY[{violating}]) IS NULL,
        (linreg_influence(m, 0, ARRAY[{violating}])).fitted
        FROM {model}""") == ("collinear", False, True, None)
