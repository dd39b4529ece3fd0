"""Fixed effects against the same fit with a dummy for each level, and against refitting."""
import itertools

import pytest

from support.fits import (fetch_fit, fetch_metrics, generate_panel, index_by_term, load_columns,
                          store_fit)
from support.reference import assert_close, run_r

WEIGHTS = [{}, {"weights": "w"}, {"weights": "f", "weight_type": "frequency"}]
COMPLETE_ROWS = """CREATE OR REPLACE VIEW complete AS SELECT * FROM panel
    WHERE num_nulls(y, x1, firm, period, w, bought, orders) = 0"""


def load_panel(db, seed, **arguments):
    columns = generate_panel(seed, **arguments)
    load_columns(db, "panel", columns)
    db.execute(COMPLETE_ROWS)
    return columns


def get_slopes(model, terms):
    fields = index_by_term(model)
    return {name: {term: fields[name][term] for term in terms} for name in ["coef", "std_err"]}


@pytest.mark.parametrize("seed", range(12))
def test_effects_equal_dummies(db, seed):
    load_panel(db, seed, is_disconnected=seed % 2 == 1)
    effects = [["firm"], ["firm", "period"], ["firm", "period", "plant"], ["firm", "region"]][
        seed // 3]
    dummies = " + ".join(f"factor({name})" for name in effects)
    for vcov in ["iid", "HC0", "HC1"]:
        options = WEIGHTS[seed % 3] | {"vcov": vcov}
        expected = store_fit(db, f"y ~ x1 + x2 + {dummies}", "panel", **options)
        predictions = db.fetch_column("SELECT linreg_predict(m, t.*) FROM fit, panel t ORDER BY i")
        actual = store_fit(db, f"y ~ x1 + x2 | {' + '.join(effects)}", "panel",
                           keep_singletons=True, **options)
        assert_close(index_by_term(actual), get_slopes(expected, ["x1", "x2"]))
        assert_close(actual, {name: getattr(expected, name) for name in [
            "n", "n_skipped", "df_resid", "rss", "sigma", "log_lik", "aic", "sum_weights"]})
        assert_close(fetch_metrics(db)["overall_r2"], expected.r2)
        assert_close(db.fetch_column("SELECT linreg_predict(m, t.*) FROM fit, panel t ORDER BY i"),
                     predictions, absolute=1e-8)


@pytest.mark.parametrize("effects", [
    ["firm", "period", "region"], ["firm", "period", "plant", "region^plant"],
    ["plant", "firm", "batch", "period"]])
def test_redundant_effects_absorb_no_degrees_of_freedom_in_any_order(db, effects):
    load_panel(db, 3, is_disconnected=True)
    dummies = " + ".join(f"factor({name})".replace("^", "):factor(") for name in effects)
    expected = fetch_fit(db, f"y ~ x1 + x2 + {dummies}", "complete")
    clustered = []
    for order in itertools.permutations(effects):
        formula = f"y ~ x1 + x2 | {' + '.join(order)}"
        actual = fetch_fit(db, formula, "complete", keep_singletons=True)
        assert actual.df_resid == expected.df_resid
        assert_close(index_by_term(actual), get_slopes(expected, ["x1", "x2"]))
        clustered.append(fetch_fit(db, formula, "complete", cluster="firm").std_err)
    assert_close(clustered, clustered[:1] * len(clustered))


def test_an_effect_that_another_determines_leaves_clustered_errors_unchanged(db):
    load_panel(db, 3)
    for cluster in ["firm", "batch", "period"]:
        expected, actual = (fetch_fit(db, f"y ~ x1 | {effects}", "complete", cluster=cluster)
                            for effects in ["firm + period", "firm + period + region"])
        assert_close(actual.std_err, expected.std_err)


def test_singletons_are_removed_repeatedly(db):
    load_panel(db, 1)
    # Each row but the first is a singleton only once the previous one is gone.
    db.execute("""INSERT INTO panel (y, x1, x2, firm, period) VALUES
        (1, 2, 3, 500, 50), (2, 1, 5, 501, 50), (7, 1, 1, 501, 51), (3, 3, 0, 0, 51)""")
    kept = fetch_fit(db, "y ~ x1 + x2 | firm + period", "panel", keep_singletons=True)
    model = store_fit(db, "y ~ x1 + x2 | firm + period", "panel")
    own_count = db.fetch_value("""SELECT count(*) FROM (SELECT firm FROM panel
        WHERE num_nulls(y, x1, firm, period) = 0 AND period < 50
        GROUP BY 1 HAVING count(*) = 1) q""")
    assert kept.n - model.n == fetch_metrics(db)["singleton_rows"] == own_count + 4
    assert_close(model, {"coef": kept.coef, "std_err": kept.std_err, "df_resid": kept.df_resid})


@pytest.mark.parametrize("formula, options", [
    ("y ~ x1 + plant", {"vcov": "HC3"}), ("y ~ x1 | firm", {"vcov": "HC2"}),
    ("y ~ x1 | firm + period", {"cluster": ["firm", "batch"]}),
    ("y ~ x1 | firm", {"vcov": "CR3", "cluster": "region"}),
    ("y ~ x1 | firm", {"vcov": "driscoll_kraay", "time": "period"}),
    ("y ~ x1 | firm | price ~ z1 + z2", {"vcov": "HC1"}), ("y ~ x1 | price ~ z1 + z2", {}),
    ("bought ~ x1 + x2", {"family": "binomial", "vcov": "HC3"}),
    ("orders ~ x1 | firm", {"family": "poisson", "vcov": "HC1"}),
    ("orders ~ x1 | firm", {"family": "poisson"}), ("y ~ ns(x1, df = 3) + scale(x2)", {})])
def test_frequency_weights_equal_repeated_rows(db, formula, options):
    load_panel(db, 4)
    expected = store_fit(db, formula, "(SELECT * FROM panel, generate_series(1, f::int))",
                         **options)
    expected_metrics = fetch_metrics(db)
    actual = store_fit(db, formula, "panel", weights="f", weight_type="frequency", **options)
    assert_close(actual, {name: getattr(expected, name) for name in [
        "coef", "std_err", "p_value", "df_resid", "rss", "tss", "aic", "bic"]}, 1e-7)
    assert actual.sum_weights == expected.n
    assert_close(fetch_metrics(db), {key: value for key, value in expected_metrics.items()
                                     if key in ["sargan", "wu_hausman"]})


def test_leverage_corrections_equal_sandwich(db):
    columns = load_panel(db, 6)
    expected = run_r("""library(sandwich)
        d <- na.omit(as.data.frame(panel)[c("y", "x1", "x2", "firm", "w")])
        d <- d[ave(d$y, d$firm, FUN = length) > 1, ]
        fit <- lm(y ~ x1 + x2 + factor(firm), d, weights = w)
        lapply(c(HC2 = "HC2", HC3 = "HC3"),
               function(type) unname(sqrt(diag(vcovHC(fit, type)))[2:3]))""",
                     panel=columns)
    for vcov, std_err in expected.items():
        for keep_singletons in [False, True]:
            model = fetch_fit(db, "y ~ x1 + x2 | firm", "panel", vcov=vcov, weights="w",
                              keep_singletons=keep_singletons)
            assert_close(model.std_err, std_err)


@pytest.mark.parametrize("formula", ["y ~ x1 + x2 + plant", "y ~ x1 + x2 | firm",
                                     "y ~ x1 + x2 | firm + region^period"])
def test_jackknife_equals_refitting_without_each_cluster(db, formula):
    load_panel(db, 7)
    model = fetch_fit(db, formula, "complete", vcov="CR3", cluster="region", weights="w")
    refits = [fetch_fit(db, formula, f"(SELECT * FROM complete WHERE region <> {region})",
                        weights="w").coef for region in range(6)]
    assert_close(model.std_err, [(5 / 6 * sum((refit[j] - coef) ** 2 for refit in refits)) ** 0.5
                                 for j, coef in enumerate(model.coef)], 1e-8)
    assert model.df_resid == 5


def test_jackknife_has_no_error_for_a_term_of_one_cluster(db):
    load_panel(db, 7)
    model = fetch_fit(db, "y ~ x1 + I(region == 2)", "complete", vcov="CR3", cluster="region")
    refits = [fetch_fit(db, "y ~ x1 + I(region == 2)",
                        f"(SELECT * FROM complete WHERE region <> {region})").coef[1]
              for region in range(6)]
    assert model.std_err[2] is None
    assert_close(model.std_err[1], (5 / 6 * sum((c - model.coef[1]) ** 2 for c in refits)) ** 0.5)


@pytest.mark.parametrize("absorbed", [
    "firm * 0.1", "firm * 0.1 + sin(period)", "1.7e9 + firm * 1e5 + period", "x1 + cos(firm)",
    "(firm * 0.1)::real", "5"])
def test_absorbed_terms_are_dropped(db, absorbed):
    load_panel(db, 8)
    expected = store_fit(db, "y ~ x1 | firm + period", "complete", cluster="firm")
    rows = f"(SELECT *, {absorbed} AS a FROM complete)"
    query = f"SELECT linreg_predict(m, t.*) FROM fit, {rows} t ORDER BY i"
    predictions = db.fetch_column(query)
    model = store_fit(db, "y ~ x1 + a | firm + period", rows, cluster="firm")
    assert_close(model, {"status": "collinear", "coef": expected.coef + [None],
                         "std_err": expected.std_err + [None]})
    assert_close(db.fetch_column(query), predictions, absolute=1e-8)
    assert not any(db.fetch_column(query.replace("AS a", "+ 1e3 AS a")))


def test_columns_far_from_zero_keep_their_accuracy(db):
    load_panel(db, 9)
    # Every value is exact, so the offsets change no estimate.
    rows = """(SELECT firm, period,
        round(y * 1024) / 1024 + {0} * (2e9 + firm * 3e7 - period * 1e6) AS y,
        round(x1 * 1024) / 1024 + {0} * (1.7e9 + firm * firm * 1e5 + period * 86400) AS x1, x2
        FROM complete)"""
    expected, actual = (fetch_fit(db, "y ~ x1 + x2 | firm + period", rows.format(factor),
                                  vcov="HC1")
                        for factor in [0, 1])
    assert_close(actual, {"status": "ok", "coef": expected.coef, "std_err": expected.std_err})


@pytest.mark.parametrize("terms", ["x1 + x2", "poly(x1, 2) + x1:x2 + x2", "x1 * region"])
def test_effects_are_the_coefficients_of_dummies(db, terms):
    load_panel(db, 10)
    dummies = index_by_term(fetch_fit(db, f"y ~ 0 + factor(firm) + plant + {terms} - region",
                                      "complete"))["coef"]
    store_fit(db, f"y ~ {terms} | firm + plant", "complete", keep_singletons=True)
    effects = {f"{row.effect}={row.level}": row.estimate
               for row in db.fetch_rows("SELECT e.* FROM fit, linreg_fixed_effects(m) e")}
    assert effects.pop("plant=p0") == 0
    assert_close(effects, {term: value for term, value in dummies.items() if "=" in term}, 1e-7)


def test_predictions_need_known_and_connected_levels(db):
    load_panel(db, 11, is_disconnected=True)
    store_fit(db, "y ~ x1 | firm + period", "panel")
    assert fetch_metrics(db)["components"] == 2
    assert db.fetch_column("""SELECT linreg_predict(m, t.*) IS NOT NULL FROM fit,
        (VALUES (1, 0, 3), (1, 1, 11), (1, 0, 11), (1, 999, 3), (1, NULL, 3)) t (x1, firm, period)
        """) == [True, True, False, False, False]


def test_an_unfinished_solver_gives_no_estimates(db):
    load_panel(db, 2)
    model = fetch_fit(db, "y ~ x1 | firm + period + plant", "panel", max_iterations=1)
    assert (model.status, model.coef) == ("not converged", None)


@pytest.mark.parametrize("formula, stats, arguments", [
    ("y ~ x1 | price ~ z1 + z2", "linreg_stats('y ~ x1 + price + z1 + z2', t.*)",
     "'{price}', '{z1, z2}'"),
    ("y ~ x1 | price ~ z1 + z2", "linreg_stats(y, ARRAY[x1, price, z1, z2])", "'{x2}', '{x3, x4}'"),
    ("y ~ x1 | price + price:x1 ~ z1 + z1:x1 + plant",
     "linreg_stats('y ~ x1 * price + z1 * x1 + plant', t.*)",
     "ARRAY['price', 'x1:price'], ARRAY['z1', 'x1:z1', 'plant']"),
    ("y ~ 0 + x1 | price ~ z1", "linreg_stats('y ~ x1 + price + z1', t.*)",
     "'{price}', '{z1}', intercept => false"),
    ("y ~ x1 | price ~ z1", "linreg_stats('y ~ x1 + price + z1', t.*)", "'price', 'z1'"),
    ("y ~ x1 | price ~ z1", "linreg_stats('y ~ x1 + price + z1', t.*)", "'price', ARRAY['z1']")])
def test_instruments_from_statistics(db, formula, stats, arguments):
    load_panel(db, 3)
    expected = fetch_fit(db, formula, "panel")
    actual = db.fetch_model(f"SELECT linreg_iv({stats}, {arguments}) FROM panel t")
    assert_close(actual, {"coef": expected.coef, "std_err": expected.std_err, "r2": expected.r2})


def test_instruments_equal_ivreg(db):
    """Powers and products are summed about origins only where that changes neither stage."""
    columns = load_panel(db, 3)
    cases = {"y ~ poly(x1, 2) | price + price:x2 ~ z1 + z2 + z1:x2":
             "y ~ poly(x1, 2, raw = TRUE) + price + price:x2 "
             "| poly(x1, 2, raw = TRUE) + z1 + z2 + z1:x2",
             "y ~ x1 | poly(price, 2) ~ poly(z1, 2) + z2":
             "y ~ x1 + poly(price, 2, raw = TRUE) | x1 + poly(z1, 2, raw = TRUE) + z2",
             "y ~ x1 | plant ~ factor(batch) + z1": "y ~ x1 + plant | x1 + factor(batch) + z1"}
    expected = run_r("""library(AER); lapply(formulas, function(text) {
        fit <- ivreg(as.formula(text), data = na.omit(as.data.frame(panel)), weights = w)
        list(coef = unname(coef(fit)), std_err = unname(sqrt(diag(sandwich(fit)))),
             fitted = unname(fitted(fit)))})""", panel=columns, formulas=list(cases.values()))
    for formula, fields in zip(cases, expected):
        fitted = fields.pop("fitted")
        assert_close(store_fit(db, formula, "complete", weights="w", vcov="HC0"), fields, 1e-8)
        assert_close(db.fetch_column("""SELECT linreg_predict(m, t.*)
            FROM fit, (SELECT i, x1, x2, price, plant FROM complete) t ORDER BY i"""), fitted, 1e-8)


def test_irrelevant_instruments_give_no_estimates(db):
    load_panel(db, 3)
    for formula in ["y ~ x1 | price ~ I(2 * x1)", "y ~ x1 | firm | price ~ region",
                    "y ~ x1 | plant ~ I(z1 > 0)"]:
        model = fetch_fit(db, formula, "complete", vcov="HC1")
        assert (model.status, model.coef) == ("not identified", None)
