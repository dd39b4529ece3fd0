"""linreg_fit against fixest, on generated and public data."""
import pytest

from support.fits import (FIXEST_PRELUDE, fetch_fit, fetch_metrics, generate_panel, index_by_term,
                          load_columns, store_fit)
from support.reference import assert_close, run_peer_r

SEEDS = [1, 2, 3]
FORMULAS = ["y ~ x1 + x2", "y ~ x1 + x2 | firm", "y ~ x1 + x2 | firm + period",
            "y ~ x1 | firm + period + plant", "y ~ x1 | firm + region^period",
            "y ~ x1 | price ~ z1 + z2", "y ~ x1 | firm + period | price + x2 ~ z1 + z2 + exposure"]
# The options of linreg_fit, and fixest's vcov.
COVARIANCES = [
    ({}, "'iid'"), ({"vcov": "HC1"}, "'hetero'"), ({"cluster": "firm"}, "~firm"),
    ({"cluster": "region"}, "~region"), ({"cluster": "batch"}, "~batch"),
    ({"cluster": ["firm", "period"]}, "~firm + period"),
    ({"cluster": ["firm", "batch", "plant"]}, "~firm + batch + plant"),
    ({"cluster": "firm^plant"}, "~firm^plant"),
    ({"vcov": "driscoll_kraay", "time": "period"}, "DK ~ period"),
    ({"vcov": "newey_west", "time": "i", "lags": 3}, "NW(3) ~ i"),
    ({"vcov": "newey_west", "time": "i", "unit": "plant", "lags": 9}, "NW(9) ~ plant + i")]
# The effects firm + region^period have several components, which fixest does not count.
CASES = [(seed, formula, options | ({"weights": "w"} if seed == 2 else {}), vcov)
         for seed in SEEDS for formula in FORMULAS for options, vcov in COVARIANCES
         if "region^" not in formula or options == {"cluster": "region"}]


def get_complete_columns(options):
    clusters = options.get("cluster", [])
    return [name for name in ["firm", "period"] if name in str(clusters) + options.get("time", "")]


@pytest.fixture(scope="module")
def expected(db):
    panels = {f"panel{seed}": generate_panel(seed) for seed in SEEDS}
    for name, columns in panels.items():
        load_columns(db, name, columns)
    calls = [f"""fit({formula}, panel{seed}, {vcov}, {"~w" if "weights" in options else "NULL"},
        c({", ".join(map(repr, get_complete_columns(options)))}))"""
             for seed, formula, options, vcov in CASES]
    return run_peer_r(FIXEST_PRELUDE + """
        fit <- function(formula, data, vcov, weights, complete) {
          data <- as.data.frame(data)
          data <- data[complete.cases(data[c("i", complete)]), ]
          if (grepl("region^", deparse1(formula), fixed = TRUE)) data <- data[!is.na(data$period), ]
          model <- suppressWarnings(feols(formula, data, vcov = vcov, weights = weights,
                                          fixef.tol = 1e-11, fixef.iter = 1e5))
          c(fit_fields(model), rss = model$ssr)
        }
        list(""" + ",\n".join(calls) + ")", **panels)


@pytest.mark.parametrize("formula", FORMULAS)
def test_generated_panels(db, expected, formula):
    for (seed, case_formula, options, _), fields in zip(CASES, expected):
        if case_formula == formula:
            model = fetch_fit(db, formula, f"panel{seed}", **options)
            assert model.status == "ok"
            p_values = fields.pop("p_value")
            assert_close(index_by_term(model), fields, 1e-7, where=f"{seed} {options}")
            assert_close(index_by_term(model)["p_value"], p_values, 1e-5, where=str(options))


def test_grunfeld(db):
    db.load_data_set("grunfeld")
    model = fetch_fit(db, "invest ~ value + capital | firm + year", "grunfeld", cluster="firm")
    assert_close(model, {"coef": [0.1166811321, 0.3514356942],
                         "std_err": [0.01147547752, 0.04788372756]})


def test_petersen(db):
    db.load_data_set("petersen")
    model = fetch_fit(db, "y ~ x", "petersen", cluster=["firm", "year"])
    assert_close(model.std_err[1], 0.05529739, 1e-7)


@pytest.mark.parametrize("formula, options, std_err", [
    ("y ~ x | reg", {"cluster": "u"}, 0.1354866), ("y ~ x | u", {"vcov": "HC1"}, 0.10123506),
    ("y ~ x | u + reg^t", {"cluster": "reg"}, 0.13541472),
    ("y ~ x | u + reg:t", {"cluster": "reg"}, 0.13541472)])
def test_clusters_and_effects_at_different_levels(db, formula, options, std_err):
    rows = """(SELECT u, t, 1 + (u - 1) / 4 AS reg, x, 2 * x + sin(u ^ 2) + 0.3 * sin(t ^ 2)
            + sin(3 * (31 * u + t) ^ 2) + 0.5 * sin(u * t / 3.0) AS y
        FROM generate_series(1, 20) u, generate_series(1, 8) t,
            LATERAL (SELECT sin((31 * u + t) ^ 2) + 0.5 * sin(u ^ 2)) v (x))"""
    model = fetch_fit(db, formula, rows, **options)
    assert_close(model.std_err, [std_err], 4e-7)
    if formula == "y ~ x | reg":
        assert_close(model.coef, [2.4218462], 1e-7)


def test_aer_examples(db):
    result = run_peer_r(FIXEST_PRELUDE + """
        library(AER)
        data(CigarettesSW); data(Fatalities)
        d <- transform(CigarettesSW, rprice = price / cpi, rincome = income / population / cpi,
                       tdiff = (taxs - tax) / cpi, rtax = tax / cpi)
        f <- with(Fatalities, data.frame(rate = fatal / pop * 1e4, beertax, state, year))
        iv <- summary(ivreg(log(packs) ~ log(rprice) + log(rincome) | log(rincome) + tdiff + rtax,
                            data = d, subset = year == "1995"), diagnostics = TRUE)
        panel <- feols(log(packs) ~ log(rincome) | state + year | log(rprice) ~ tdiff + rtax, d,
                       cluster = ~state, fixef.tol = 1e-11)
        list(d = as.list(d), f = as.list(f), iv = unname(iv$coefficients[c(1, 3, 2), ]),
             tests = unname(iv$diagnostics[, 3:4]), sigma = iv$sigma, r2 = iv$r.squared,
             adj_r2 = iv$adj.r.squared, wald = iv$waldtest[1], panel = fit_fields(panel),
             panel_tests = c(panel$iv_wh$stat, panel$iv_sargan$stat),
             first_stage = anova(lm(log(rprice) ~ log(rincome) + state + year, d),
                 lm(log(rprice) ~ log(rincome) + state + year + tdiff + rtax, d))$F[2],
             fatalities = fit_fields(feols(rate ~ beertax | state + year, f, cluster = ~state)))""")
    load_columns(db, "cigarettes", result["d"])
    load_columns(db, "fatalities", result["f"])
    model = store_fit(db, "log(packs) ~ log(rincome) | log(rprice) ~ tdiff + rtax",
                      "(SELECT * FROM cigarettes WHERE year = '1995')")
    assert model.terms == ["(intercept)", "log(rincome)", "log(rprice)"]
    assert_close(list(zip(model.coef, model.std_err, model.t_stat, model.p_value)), result["iv"])
    assert_close([model.sigma, model.r2, model.adj_r2, model.f_stat],
                 [result[name] for name in ["sigma", "r2", "adj_r2", "wald"]])
    metrics = fetch_metrics(db)
    assert_close([[metrics[key, "log(rprice)"] for key in ["first_stage_f", "first_stage_p_value"]],
                  *([metrics[key], metrics[f"{key}_p_value"]] for key in ["wu_hausman", "sargan"])],
                 result["tests"], 1e-8)

    model = store_fit(db, "log(packs) ~ log(rincome) | state + year | log(rprice) ~ tdiff + rtax",
                      "cigarettes", cluster="state")
    assert_close(index_by_term(model), result["panel"], 1e-7)
    metrics = fetch_metrics(db)
    assert_close([metrics["wu_hausman"], metrics["sargan"]], result["panel_tests"], 1e-7)
    assert_close(metrics["first_stage_f", "log(rprice)"], result["first_stage"])
    model = fetch_fit(db, "rate ~ beertax | state + year", "fatalities", cluster="state")
    assert_close(index_by_term(model), result["fatalities"], 1e-7)


def test_covariance_with_negative_eigenvalues_is_repaired(db):
    columns = generate_panel(5, 60)
    load_columns(db, "small", columns)
    formula = "y ~ x1 + x2 + price + z1 + z2"
    result = run_peer_r(FIXEST_PRELUDE + f"""
        fit <- feols({formula}, as.data.frame(small))
        list(raw = suppressWarnings(min(eigen(vcov(fit, ~plant + region,
                                                   vcov_fix = FALSE))$values)),
             vcov = unname(unclass(suppressWarnings(vcov(fit, ~plant + region, attr = FALSE)))))""",
                        small=columns)
    assert result["raw"] < -1e-4
    store_fit(db, formula, "small", cluster=["plant", "region"])
    assert_close(db.fetch_value("SELECT linreg_vcov(m) FROM fit"), result["vcov"], 1e-7, 1e-12)
    assert fetch_metrics(db)["covariance_repaired"] == 1
    assert "not positive semi-definite" in db.fetch_value("SELECT linreg_summary(m) FROM fit")
