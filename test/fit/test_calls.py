"""The formula and the options of linreg_fit, as people type them and as they mistype them."""
import pytest

from support.fits import build_fit_query, fetch_fit, generate_panel, load_columns
from support.reference import assert_close


@pytest.fixture(scope="module", autouse=True)
def panel(db):
    load_columns(db, "panel", generate_panel(1))
    db.execute("""CREATE VIEW t AS SELECT y, x1, price, z1, firm, period, plant, w, bought,
        firm AS "Firm Id", point(1, 2) AS location FROM panel""")


@pytest.mark.parametrize("formula, options", [
    ("Y~X1|FIRM+Period", {"Cluster": ["FIRM", " period "], "WEIGHTS": "W", "VCOV": " Cluster"}),
    ('y ~ x1 | "Firm Id" + factor(period) + period',
     {"cluster": "~ firm + period", "weights": '"w"'}),
    ("y ~ x1 | `Firm Id` + C(period)", {"cluster": ["Firm Id", "period"], "weights": "~w",
                                        "family": "Gaussian", "link": None}),
    ("y ~ x1 | FACTOR(firm) + As.Factor(period)", {"cluster": "firm + period", "weights": "w"}),
    ("y ~ 0 + x1 | firm + period", {"cluster": "firm, period", "weights": "w",
                                    "keep_singletons": "false", "max_iterations": "500"}),
    ("y ~ . - price - z1 - plant - bought - location - `Firm Id` | firm + period",
     {"cluster": ["firm", "period"], "weights": "w", "weight-type": "PRECISION"})])
def test_spellings_give_the_same_model(db, formula, options):
    expected = fetch_fit(db, "y ~ x1 | firm + period", "t", cluster=["firm", "period"], weights="w")
    assert_close(fetch_fit(db, formula, "t", **options),
                 {"terms": ["x1"], "std_err": expected.std_err, "formula": formula})


def test_a_term_on_both_sides_of_the_instruments_is_exogenous(db):
    expected = fetch_fit(db, "y ~ x1 | price + price:x1 ~ z1 + x1:z1", "t")
    for formula in ["y ~ x1 | price * x1 ~ z1 * x1", "y ~ 1 | x1 * price ~ x1 * z1"]:
        assert_close(fetch_fit(db, formula, "t"), {"coef": expected.coef})


@pytest.mark.parametrize("term", ["scale(z1)", "ns(z1, df = 3)"])
def test_a_removed_term_needs_no_sample_parameters(db, term):
    assert_close(fetch_fit(db, f"y ~ {term} + scale(x1) - {term}", "t"),
                 {"coef": fetch_fit(db, "y ~ scale(x1)", "t").coef})


def test_bins_of_a_scaled_variable_use_its_sample_parameters(db):
    db.execute("""CREATE VIEW scaled AS SELECT y, 100 + z1 AS z,
            (z1 - avg(z1) OVER ()) / stddev(z1) OVER () AS score
        FROM t WHERE y IS NOT NULL""")
    expected = fetch_fit(db, "y ~ cut(score, c(-1, 0, 1))", "scaled")
    assert expected.n > 100 and expected.n_skipped > 10
    assert_close(fetch_fit(db, "y ~ cut(scale(z), c(-1, 0, 1))", "scaled"),
                 {"coef": expected.coef, "n": expected.n, "n_skipped": expected.n_skipped})


@pytest.mark.parametrize("formula, cluster", [("y ~ x1 + {first} | {key}", "firm"),
                                              ("y ~ x1 + {elements}", "{key}")])
def test_an_array_can_be_a_term_and_a_grouping(db, formula, cluster):
    db.execute("""CREATE OR REPLACE VIEW pairs AS SELECT y, x1, firm, a[1] AS a1, a[2] AS a2, a,
        a::text AS label FROM t, LATERAL (SELECT ARRAY[period, period::int % 3] AS a) v
        WHERE period IS NOT NULL""")

    def fetch_results(**names):
        fit = build_fit_query(formula.format(**names), "pairs", cluster=cluster.format(**names))
        return db.fetch_row(f"""SELECT (m).std_err,
            ARRAY(SELECT linreg_predict(m, p.*) FROM pairs p) AS predictions FROM ({fit}) q (m)""")

    actual = fetch_results(first="a[1]", elements="a", key="a")
    expected = fetch_results(first="a1", elements="a1 + a2", key="label")
    assert any(expected.predictions)
    assert_close(actual, expected._asdict())


def test_without_options_it_equals_linreg(db):
    assert db.fetch_row("""SELECT linreg_fit(f, t.*) = linreg(f, t.*),
            linreg_fit(f, t.*, NULL) = linreg(f, t.*), linreg_fit(f, t.*, '{}') = linreg(f, t.*)
        FROM t, (VALUES ('y ~ x1 * plant + I(price > 0 | z1 > 1)')) v (f)""") == (True,) * 3


@pytest.mark.parametrize("formula, options, sqlstate, text", [
    ("y ~ x1", {"clusters": "firm"}, "22023", '"cluster"'),
    ("y ~ x1 | price ~ z1 + offset(w)", {}, "42601", "before the first"),
    ("y ~ 0 + x1 | price ~ 1 + z1", {}, "42601", "before the first"),
    ("y ~ scale(x1):scale(x1)", {}, "42601", "I(scale(x1)^2)"),
    ("y ~ x1", {"vcov": "newey"}, "22023", "newey_west"),
    ("y ~ x1", {"family": "binomal"}, "22023", '"binomial"'),
    ("y ~ x1", {"family": "logit"}, "22023", '"link": "logit"'),
    ("y ~ x1", {"family": "poisson", "link": "logit"}, "22023", "does not have the link"),
    ("y ~ x1", {"vcov": "HC1", "VCOV": "HC0"}, "22023", "twice"),
    ("y ~ x1", {"vcov": 1}, "22023", "expected a string, found 1"),
    ("y ~ x1", {"cluster": []}, "22023", "found []"),
    ("y ~ x1", {"cluster": ["firm", 3]}, "22023", "array of columns"),
    ("y ~ x1", {"cluster": ["firm", "period", "plant", "bought"]}, "22023", "at most 3"),
    ("y ~ x1", {"cluster": "frim"}, "42703", '"firm"'),
    ("y ~ x1", {"cluster": "firm", "vcov": "HC1"}, "22023", "applies only with"),
    ("y ~ x1", {"vcov": "CR3"}, "22023", '"cluster" is required'),
    ("y ~ x1", {"vcov": "newey_west"}, "22023", '"time" is required'),
    ("y ~ x1", {"vcov": "newey_west", "time": "plant"}, "42804", "needs a number or a time"),
    ("y ~ x1", {"vcov": "newey_west", "time": "period", "lags": -1}, "22023", "found -1"),
    ("y ~ x1", {"vcov": "newey_west", "time": "period", "lags": 2e9}, "54000", "limit"),
    ("y ~ x1", {"lags": 2}, "22023", "applies only with"),
    ("y ~ x1", {"weight_type": "frequency"}, "22023", '"weights"'),
    ("y ~ x1", {"weights": "x1"}, "22023", "weight"),
    ("y ~ x1", {"weights": "w + firm"}, "22023", "one column"),
    ("y ~ x1", {"max_iterations": 0.5}, "22023", "integer from 1"),
    ("y ~ x1 | location", {}, "42804", "cannot be grouped"),
    ("y ~ x1 | firm[period]", {}, "42601", "factor(firm):year"),
    ("y ~ x1 | log(firm)", {}, "42601", "expected a column name"),
    ("y ~ x1 |", {}, "42601", "found the end"),
    ("y ~ x1 | firm | period", {}, "42601", "endogenous ~ instruments"),
    ("y ~ x1 | price ~ z1 | firm", {}, "42601", "endogenous ~ instruments"),
    ("y ~ x1 | price ~ z9", {}, "42703", "z9"),
    ("y ~ 1 | price + x1 ~ z1", {}, "22023", "expected at least 2"),
    ("y ~ x1 | price ~ x1", {}, "22023", "too few instruments"),
    ("y ~ x1 | price ~ price + z1", {}, "22023", "no endogenous term"),
    ("y ~ price | price + x1 ~ z1 + w", {}, "22023", "both exogenous and endogenous"),
    ("bought ~ x1 | price ~ z1", {"family": "binomial"}, "0A000", "cannot have instruments"),
    ("y ~ x1 | price ~ z1", {"vcov": "HC3"}, "0A000", "HC1"),
    ("y ~ x1 | firm + period", {"vcov": "HC2"}, "0A000", "factor()"),
    ("y ~ x1 | period", {"vcov": "CR3", "cluster": "firm"}, "0A000", "nested"),
    ("y ~ x1", {"vcov": "CR3", "cluster": ["firm", "period"]}, "0A000", "one cluster"),
    ("bought ~ x1", {"vcov": "CR3", "cluster": "firm", "family": "binomial"}, "0A000", "CR3")])
def test_invalid_calls(db, formula, options, sqlstate, text):
    error = db.expect_error(build_fit_query(formula, "t", **options))
    assert error.sqlstate == sqlstate
    assert error.message_hint and text in error.message_primary + error.message_hint


@pytest.mark.parametrize("call, sqlstate, text", [
    ("linreg_fit('y ~ x1', t.*, '[1]')", "22023", "expected a JSON object"),
    ("linreg_fit(NULL, t.*)", "22004", "formula is NULL"),
    ("linreg_iv(linreg_stats(y, ARRAY[x1, price, z1]), '{x1, x2}', '{x3}')", "22023", "too few"),
    ("linreg_iv(linreg_stats(y, ARRAY[x1, z1]), '{x1}', '{x1}')", "22023", "cannot be"),
    ("linreg_iv(linreg_stats(y, ARRAY[x1, z1]), '{x1}', '{z}')", "42703", "z"),
    ("linreg_interval(linreg_fit('y ~ x1 | firm', t.*), ROW(1))", "0A000", "fixed effects"),
    ("linreg_predict(linreg_fit('y ~ 1 | firm', t.*), ROW(1))", "42703", '"firm"'),
    ("linreg_ols(linreg_fit('y ~ x1 | price ~ z1', t.*))", "0A000", "2sls"),
    ("linreg_fixed_effects(linreg_ols(linreg_within(linreg_stats(y, x1))))", "0A000", "fixed")])
def test_other_invalid_calls(db, call, sqlstate, text):
    error = db.expect_error(f"SELECT {call} FROM t")
    assert error.sqlstate == sqlstate and text in error.message_primary
