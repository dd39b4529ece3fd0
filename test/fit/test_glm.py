"""Binomial and Poisson models against R's glm and fixest, and under separation."""
import math

import pytest

from support.fits import (FIXEST_PRELUDE, fetch_fit, fetch_metrics, generate_panel, index_by_term,
                          load_columns, store_fit)
from support.reference import assert_close, run_peer_r, run_r

GLM_PRELUDE = """
fit_glm <- function(formula, family, data, weights = NULL) {
  arguments <- list(as.formula(formula), family, data,
                    weights = if (!is.null(weights)) data[[weights]],
                    control = glm.control(1e-15, 200))
  fit <- suppressWarnings(do.call(glm, arguments))
  # glm reports the weights of its last iteration but one, so start it again at the estimates.
  for (i in 1:4) fit <- suppressWarnings(do.call(glm, c(arguments, list(start = coef(fit)))))
  fit
}
glm_fields <- function(fit) {
  table <- unname(summary(fit)$coefficients)
  list(coef = I(table[, 1]), std_err = I(table[, 2]), t_stat = I(table[, 3]), rss = deviance(fit),
       tss = fit$null.deviance, aic = AIC(fit), df_resid = fit$df.residual, n = nobs(fit))
}
"""
FAMILIES = {"logit": {"family": "binomial"}, "probit": {"family": "binomial", "link": "probit"},
            "poisson": {"family": "poisson"}}
R_FAMILIES = "list(logit = binomial(), probit = binomial('probit'), poisson = poisson())"
# The data, formula, model and weights of each problem.
PROBLEMS = [
    ("mtcars", "am ~ wt + hp", "logit", None), ("mtcars", "vs ~ mpg", "probit", None),
    ("mtcars", "carb ~ wt + factor(cyl)", "poisson", None),
    ("infert", "case ~ spontaneous + induced + education", "logit", None),
    ("infert", "case ~ spontaneous * age", "probit", None),
    ("warpbreaks", "breaks ~ wool * tension", "poisson", None),
    ("InsectSprays", "count ~ 0 + spray", "poisson", None),
    ("esoph", "share ~ agegp + alcgp", "logit", "total"),
    ("esoph", "share ~ agegp + tobgp", "probit", "total"),
    ("esoph", "ncases ~ alcgp + offset(log(total))", "poisson", None),
    ("quakes", "stations ~ mag + log(depth)", "poisson", None),
    *((f"panel{seed}", formula, method, weights) for seed in [1, 2]
      for formula, method, weights in [
          ("bought ~ x1 + x2 + plant", "logit", None), ("bought ~ 0 + x1 + x2", "probit", "f"),
          ("bought ~ x1 * x2 + offset(z1)", "logit", "f"), ("bought ~ 1", "logit", None),
          ("bought ~ x1 + offset(3 + z1 / 2)", "probit", None),
          ("orders ~ x1 + x2 + offset(log(exposure))", "poisson", "w"),
          ("orders ~ poly(x1, 3, raw = TRUE) + plant", "poisson", None)])]
PANELS = {f"panel{seed}": generate_panel(seed) for seed in [1, 2]}


@pytest.fixture(scope="module", autouse=True)
def panels(db):
    for name, columns in PANELS.items():
        load_columns(db, name, columns)


def test_models_equal_glm(db):
    calls = ", ".join(f"""glm_fields(fit_glm("{formula}", families${method}, as.data.frame({data}),
        {repr(weights) if weights else "NULL"}))""" for data, formula, method, weights in PROBLEMS)
    result = run_r(GLM_PRELUDE + f"""families <- {R_FAMILIES}
        esoph <- transform(esoph, total = ncases + ncontrols, share = ncases / (ncases + ncontrols))
        sets <- c("mtcars", "infert", "warpbreaks", "InsectSprays", "esoph", "quakes")
        for (name in sets) assign(name, as.data.frame(lapply(get(name), function(column)
          if (is.factor(column)) as.character(column) else column)))
        list(data = lapply(setNames(sets, sets), function(name) as.list(get(name))),
             fits = list({calls}))""", **PANELS)
    for name, columns in result["data"].items():
        load_columns(db, name, columns)
    for (data, formula, method, weights), expected in zip(PROBLEMS, result["fits"]):
        model = fetch_fit(db, formula, data, weights=weights, **FAMILIES[method])
        assert_close(model, expected | {"status": "ok"}, 1e-7, 1e-10, where=f"{formula} {method}")
        assert_close(model.r2, 1 - model.rss / model.tss, absolute=1e-12)


def test_readers_equal_r(db):
    expected = run_r(GLM_PRELUDE + f"""library(sandwich); d <- na.omit(as.data.frame(panel1))
        lapply({R_FAMILIES}, function(family) {{
          fit <- fit_glm("bought ~ x1 + plant", family, d, "f")
          link <- predict(fit, d[1:5, ], se.fit = TRUE)
          mean <- predict(fit, d[1:5, ], se.fit = TRUE, type = "response")
          test <- car::linearHypothesis(fit, paste0("plantp", 1:4))
          list(intervals = unname(cbind(mean$fit, mean$se.fit,
                 family$linkinv(link$fit - qnorm(0.95) * link$se.fit),
                 family$linkinv(link$fit + qnorm(0.95) * link$se.fit), NA, NA)),
               test = c(test$Chisq[2] / 4, test$`Pr(>Chisq)`[2]),
               conf_low = unname(confint.default(fit)[, 1]),
               p_value = unname(summary(fit)$coefficients[, 4]),
               robust = lapply(c(HC0 = "HC0", HC1 = "HC1", HC2 = "HC2", HC3 = "HC3"),
                               function(type) unname(sqrt(diag(vcovHC(fit, type))))))
        }})""", panel1=PANELS["panel1"])
    rows = "(SELECT * FROM panel1 WHERE panel1 IS NOT NULL ORDER BY i)"
    for method, fields in expected.items():
        options = FAMILIES[method] | {"weights": "f"}
        model = store_fit(db, "bought ~ x1 + plant", rows, **options)
        assert_close(model.p_value, fields["p_value"], 1e-6)
        intervals = db.fetch_rows(f"""SELECT r.* FROM fit, {rows} t, linreg_interval(m, t.*, 0.9) r
            ORDER BY i LIMIT 5""")
        assert_close(intervals, fields["intervals"], 1e-7)
        assert_close(db.fetch_column(f"SELECT linreg_predict(m, t.*) FROM fit, {rows} t ORDER BY i "
                                     "LIMIT 5"), [row.fit for row in intervals])
        assert_close(db.fetch_row("SELECT r.f_stat, r.p_value FROM fit, linreg_test(m, 'plant') r"),
                     fields["test"], 1e-7)
        assert_close(db.fetch_column("SELECT conf_low FROM fit, linreg_coefficients(m)"),
                     fields["conf_low"], 1e-7)
        assert "z value" in db.fetch_value("SELECT linreg_summary(m) FROM fit")
        for vcov, std_err in fields["robust"].items():
            assert_close(fetch_fit(db, "bought ~ x1 + plant", rows, vcov=vcov, **options).std_err,
                         std_err, 1e-7, where=f"{method} {vcov}")


def test_fixed_effects_equal_fixest(db):
    trade_formula = "Euros ~ log(dist_km) | Origin + Destination + Product + Year"
    cases = [("trade", trade_formula, "poisson", {"cluster": "Origin"}, "vcov = ~Origin"),
             ("trade", trade_formula, "poisson", {"cluster": ["Origin", "Destination"]},
              "vcov = ~Origin + Destination")]
    for method, response in [("logit", "bought"), ("probit", "bought"), ("poisson", "orders")]:
        cases += [("panel1", f"{response} ~ x1 + x2 | firm", method, {}, "vcov = 'iid'"),
                  ("panel2", f"{response} ~ x1 + offset(z1 / 4) | firm + plant", method,
                   {"vcov": "HC1", "weights": "f"}, "vcov = 'hetero', weights = ~f"),
                  ("panel2", f"{response} ~ x1 | firm + plant", method,
                   {"vcov": "driscoll_kraay", "time": "batch"}, "vcov = DK ~ batch")]
    calls = ", ".join(f"fit({formula}, {data}, families${method}, {arguments})"
                      for data, formula, method, _, arguments in cases)
    result = run_peer_r(FIXEST_PRELUDE + f"""families <- {R_FAMILIES}
        data(trade); trade <- trade[trade$Product <= 5, ]
        fit <- function(formula, data, family, ...) {{
          run <- function(...) suppressWarnings(feglm(formula, as.data.frame(data), family,
              glm.tol = 3e-13, glm.iter = 200, fixef.tol = 1e-11, fixef.iter = 1e5, ...))
          model <- run(...)
          # feglm reports the weights of its last iteration but one.
          data <- as.data.frame(data)[obs(model), ]
          for (i in 1:5) model <- run(..., etastart = model$linear.predictors)
          c(fit_fields(model)[c("coef", "std_err", "n")], rss = model$deviance)
        }}
        list(trade = as.list(trade), fits = list({calls}))""", **PANELS)
    load_columns(db, "trade", result["trade"])
    for (data, formula, method, options, _), expected in zip(cases, result["fits"]):
        model = fetch_fit(db, formula, data, **FAMILIES[method], **options)
        assert_close(index_by_term(model), expected, 1e-7, where=f"{formula} {method} {options}")


@pytest.mark.parametrize("method", FAMILIES)
def test_fixed_effects_equal_dummies(db, method):
    query = "SELECT linreg_predict(m, t.*) FROM fit, panel1 t ORDER BY i"
    options = FAMILIES[method] | {"vcov": "HC0"}
    expected = store_fit(db, "bought ~ x1 + factor(firm) + plant", "panel1", **options)
    predictions = db.fetch_column(query)
    model = store_fit(db, "bought ~ x1 | firm + plant", "panel1", keep_singletons=True, **options)
    assert_close(model, {"status": "separation", "n": expected.n, "coef": expected.coef[1:2],
                         "std_err": expected.std_err[1:2], "aic": expected.aic}, 1e-7)
    assert_close(db.fetch_column(query), predictions, 1e-7)


@pytest.mark.parametrize("method", FAMILIES)
@pytest.mark.parametrize("level", ["a", "rare"])
def test_a_level_with_one_outcome_costs_only_its_term(db, method, level):
    """The level "a" would be the reference."""
    expected = index_by_term(fetch_fit(db, "bought ~ x1 + plant", "panel1", **FAMILIES[method]))
    model = store_fit(db, "bought ~ x1 + plant", f"""(SELECT bought, x1, plant FROM panel1
        UNION ALL SELECT 0, i - 2, '{level}' FROM generate_series(1, 3) i)""", **FAMILIES[method])
    assert (model.status, model.n, fetch_metrics(db)["separated_rows"]) == (
        "separation", expected["n"], 3)
    for name in ["coef", "std_err"]:
        assert_close(index_by_term(model)[name], expected[name] | {f"plant={level}": None}, 1e-7)


@pytest.mark.parametrize("method", ["logit", "probit"])
def test_terms_of_a_separating_combination_have_no_estimate(db, method):
    """The outcome is 1 where a > b, and 0 where a < b. Only the other rows determine x1 and x2."""
    expected = index_by_term(fetch_fit(db, "bought ~ x1 + x2 + z1", "panel1", **FAMILIES[method]))
    model = fetch_fit(db, "bought ~ x1 + a + b + x2", """(
        SELECT bought, x1, x2, z1 + 5 AS a, z1 AS b FROM panel1 UNION ALL
        SELECT (z2 > 0)::int, x2, z1, price + z2 + 5, price FROM panel2)""", **FAMILIES[method])
    assert (model.status, model.n) == ("separation", expected["n"])
    for name in ["coef", "std_err"]:
        values = expected[name]
        assert_close(getattr(model, name), [None, values["x1"], None, None, values["x2"]], 1e-7)


def test_separation_by_a_term_and_the_effects_together(db):
    expected = fetch_fit(db, "orders ~ x1 | plant",
                         "(SELECT * FROM panel1 WHERE orders > 0 OR i > 50)",
                         family="poisson")
    model = fetch_fit(db, "orders ~ x1 + a | plant", """(SELECT *, ascii(right(plant, 1)) +
        (orders = 0 AND i <= 50)::int * exposure AS a FROM panel1)""", family="poisson")
    assert_close(model, {"status": "separation", "n": expected.n, "coef": expected.coef + [None]},
                 1e-7)


@pytest.mark.parametrize("method", ["logit", "probit"])
@pytest.mark.parametrize("response", ["x1 + x2 > 0.3", "true", "false"])
def test_complete_separation_gives_no_estimates(db, method, response):
    model = fetch_fit(db, "b ~ x1 + x2", f"(SELECT *, {response} AS b FROM panel1)",
                      **FAMILIES[method])
    assert (model.status, model.coef, model.aic) == ("separation", None, None)


@pytest.mark.parametrize("method", ["logit", "probit"])
@pytest.mark.parametrize("outlier", [1e3, 1e9, 1e13])
def test_an_extreme_row_is_not_separation(db, method, outlier):
    """Its outcome agrees with the others' slope, so it adds nothing to the likelihood."""
    expected = fetch_fit(db, "bought ~ x1", "panel1", **FAMILIES[method])
    model = fetch_fit(db, "bought ~ x1",
                      f"(SELECT bought, x1 FROM panel1 UNION ALL SELECT 1, {outlier})",
                      **FAMILIES[method])
    assert_close(model, {"status": "ok", "n": expected.n + 1, "coef": expected.coef,
                         "rss": expected.rss}, 1e-7)


@pytest.mark.parametrize("method", FAMILIES)
def test_the_score_is_zero_where_full_steps_diverge(db, method):
    db.execute("""DROP TABLE IF EXISTS skewed; CREATE TABLE skewed AS
        SELECT exp(4 * z1) AS x, bought AS y, w ^ 8 AS w, 6 * z2 AS o FROM panel1""")
    assert store_fit(db, "y ~ x + offset(o)", "skewed", weights="w",
                     **FAMILIES[method]).status == "ok"
    if method != "probit":
        for column in ["1", "x"]:
            assert abs(db.fetch_value(f"""SELECT sum(w * {column} * (y - linreg_predict(m, t.*)))
                / sum(w * {column} * y) FROM fit, skewed t""")) < 1e-9


@pytest.mark.parametrize("method", FAMILIES)
def test_units_and_origins_do_not_matter(db, method):
    rows = """(SELECT bought, i, x1, x1 * 1e-40 AS tiny, to_timestamp(1.7e9 + i) AS at
        FROM panel1)"""
    expected = fetch_fit(db, "bought ~ x1 + poly(i, 2)", rows, **FAMILIES[method])
    model = fetch_fit(db, "bought ~ tiny + poly(at, 2)", rows, **FAMILIES[method])
    assert_close([model.rss, model.coef[1] * 1e-40, model.t_stat[1], model.t_stat[3]],
                 [expected.rss, expected.coef[1], expected.t_stat[1], expected.t_stat[3]], 1e-8)


def test_a_saturated_model_has_errors(db):
    rows = "(VALUES (0.25, 40, false), (0.5, 60, true)) "
    model = fetch_fit(db, "p ~ treated", f"(SELECT * FROM {rows} v (p, n, treated))",
                      family="binomial", weights="n")
    assert_close(model, {"status": "ok", "df_resid": 0, "coef": [-math.log(3), math.log(3)]})
    assert_close(model.std_err[1], math.sqrt(1 / 10 + 1 / 30 + 2 / 30), 1e-8)


def test_statuses(db):
    for formula, options, status in [
            ("bought ~ x1", {"family": "binomial", "max_iterations": 2}, "not converged"),
            ("orders ~ x1", {"family": "binomial"}, "invalid response"),
            ("y ~ x1 | firm", {"family": "poisson"}, "invalid response"),
            ("orders ~ log(x1)", {"family": "poisson"}, "non-finite input")]:
        model = store_fit(db, formula, "panel1", **options)
        assert (model.status, model.coef, model.rss) == (status, None, None)
        assert status in db.fetch_value("SELECT linreg_summary(m::text::linreg_model) FROM fit")


@pytest.mark.parametrize("call", [
    "linreg_robust(m, t.*, 'HC1')", "linreg_check(m, t.*)", "linreg_influence(m, t.*)",
    "linreg_plot(m, t.*)", "linreg_newey_west(m, t.*, i, 1)", "linreg_lasso(m, 1)"])
def test_least_squares_readers_refuse(db, call):
    store_fit(db, "bought ~ x1", "panel1", family="binomial")
    error = db.expect_error(f"SELECT {call} FROM fit, panel1 t")
    assert error.sqlstate == "0A000" and "logit" in error.message_primary


@pytest.mark.parametrize("method", FAMILIES)
def test_many_rows_equal_their_counts(db, method):
    """The fit of many rows starts from that of a sample, which can lack a rare level."""
    rows = """(SELECT bought, x1, i = 7 OR i = 8 AS rare, 1 + 250 * (i > 8)::int AS k
        FROM (SELECT CASE i WHEN 7 THEN 0 WHEN 8 THEN 1 ELSE bought END AS bought, x1, i
            FROM panel1) p)"""
    expected = fetch_fit(db, "bought ~ x1 + rare", rows, weights="k", **FAMILIES[method])
    model = fetch_fit(db, "bought ~ x1 + rare", f"(SELECT * FROM {rows} r, generate_series(1, k))",
                      **FAMILIES[method])
    assert model.n > 50000
    assert_close(model, {"status": "ok", "coef": expected.coef, "std_err": expected.std_err}, 1e-7)
