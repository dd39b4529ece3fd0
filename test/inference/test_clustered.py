"""Clustered standard errors and fixed effects agree with sandwich::vcovCL and with dummies."""
import random

import pytest

from support.reference import assert_close, run_r

# An R function that returns the fields that depend on the covariance V of G clusters, for the terms
# `keep`.
R_CLUSTERED_FIELDS = """clustered <- function(fit, V, G, keep = !is.na(coef(fit))) {
    b <- coef(fit)[keep]; V <- V[names(b), names(b), drop = FALSE]; se <- sqrt(diag(V))
    slopes <- names(b) != "(Intercept)"
    f <- drop(b[slopes] %*% solve(V[slopes, slopes], b[slopes])) / sum(slopes)
    list(vcov = unname(V), fields = list(coef = I(unname(b)), std_err = I(unname(se)),
         p_value = I(unname(2 * pt(-abs(b / se), G - 1))), df_resid = G - 1, f_stat = f,
         f_p_value = pf(f, sum(slopes), G - 1, lower.tail = FALSE), sigma = sigma(fit)))
}
"""
EIGHT_ROWS = """(SELECT x, y, (x + 1) / 2 AS g
    FROM unnest('{2,1,4,3,7,9,6,8}'::int[]) WITH ORDINALITY u (y, x)) t"""


def build_clustered_query(stats, source="t", group_by="g", extra_arguments=""):
    return (f"SELECT linreg_clustered(s{extra_arguments}) "
            f"FROM (SELECT {stats} s FROM {source} GROUP BY {group_by}) q")


def assert_matches(db, query, expected):
    assert_close(db.fetch_model(query), expected["fields"])
    assert_close(db.fetch_value(f"SELECT linreg_vcov(({query}))"), expected["vcov"])


@pytest.fixture
def panel(db):
    """Clusters of unequal size, each with a random subset of the levels in a random order."""
    rng = random.Random(11)
    rows = []
    for g in range(40):
        cluster_effect, levels = rng.gauss(0, 2), rng.sample("pqrs", rng.randint(1, 3))
        for _ in range(rng.choice([1, 3, 8, 150 if g % 9 == 0 else 5])):
            a, b, c = rng.gauss(cluster_effect, 1), rng.randint(-40, 40) / 8, rng.choice(levels)
            rows.append([cluster_effect + a - b + (c == "q") + rng.gauss(0, 1), a, b, c,
                         rng.randint(1, 4), g])
    db.create_table("t", "y float8, a float8, b float8, c text, w float8, g int", rows)
    return dict(zip("yabcwg", zip(*rows)))


def test_against_sandwich(db, panel):
    cases = [
        (build_clustered_query("linreg_stats(y, ARRAY[a, b])"), "y ~ a + b", "NULL"),
        (build_clustered_query("linreg_stats(y, ARRAY[a, b], w)"), "y ~ a + b", "w"),
        (build_clustered_query("linreg_stats(y, ARRAY[a, b], w)", extra_arguments=", false"),
         "y ~ a + b - 1", "w"),
        (build_clustered_query("linreg_stats('y ~ a * c + b', t.*, w)"), "y ~ a * c + b", "w"),
        (build_clustered_query("linreg_stats('y ~ a:c', t.*)"), "y ~ a:c", "NULL"),
        (build_clustered_query("linreg_stats('y ~ c + poly(b, 2) - 1', t.*)"),
         "y ~ c + b + I(b^2) - 1", "NULL"),
    ]
    fits = ", ".join(f"lm({formula}, weights = {w})" for _, formula, w in cases)
    expected = run_r(R_CLUSTERED_FIELDS + f"""lapply(list({fits}), function(fit)
        clustered(fit, sandwich::vcovCL(fit, g, "HC1"), 40))""", **panel)
    for (query, _, _), expected_fit in zip(cases, expected, strict=True):
        assert_matches(db, query, expected_fit)
    assert db.fetch_model(cases[0][0]).method == "ols; clustered CR1 standard errors, 40 clusters"


def test_frequency_weights_equal_repeated_rows(db, panel):
    repeated = db.fetch_model(
        build_clustered_query("linreg_stats(y, a)", "t, generate_series(1, w::int)"))
    weighted = db.fetch_model(build_clustered_query("linreg_frequency(linreg_stats(y, a, w))"))
    assert_close(weighted, {"std_err": repeated.std_err, "p_value": repeated.p_value}, rel=1e-12)


def test_subtracted_levels_are_omitted(db, panel):
    stats = "linreg_stats('y ~ a + c', t.*)"
    db.execute("INSERT INTO t SELECT 1, 2, 3, 'first', 1, g FROM generate_series(0, 40) g")
    subtracted = db.fetch_model(
        build_clustered_query(f"{stats} - {stats} FILTER (WHERE c = 'first')"))
    expected = db.fetch_model(build_clustered_query(f"{stats} FILTER (WHERE c <> 'first')"))
    assert_close(subtracted, {name: getattr(expected, name)
                              for name in ["terms", "coef", "std_err", "df_resid"]})


@pytest.mark.parametrize("arguments, factor", [("y, ARRAY[b + 1700000000000, a]", 1),
                                               ("y + 1e6, ARRAY[b, a]", 1),
                                               ("y * 1e100, ARRAY[b * 1e-100, a]", 1e200),
                                               ("y * 1e-100, ARRAY[b, a * 1e100]", 1e-100)])
@pytest.mark.parametrize("wrapper", ["", "linreg_within"])
def test_offsets_and_units(db, panel, wrapper, arguments, factor):
    baseline = db.fetch_model(
        build_clustered_query(f"{wrapper}(linreg_stats(y, ARRAY[b, a], w / 3))"))
    transformed = db.fetch_model(
        build_clustered_query(f"{wrapper}(linreg_stats({arguments}, w / 3))"))
    tolerance = 1e-6 if "1700000000000" in arguments else 1e-9
    assert_close([transformed.std_err[-2], transformed.f_stat],
                 [baseline.std_err[-2] * factor, baseline.f_stat], rel=tolerance)


def test_petersen(db):
    db.load_data_set("petersen")
    for group_by, std_err in [("firm", 0.050596), ("year", 0.033389)]:
        model = db.fetch_model(build_clustered_query("linreg_stats(y, x)", "petersen", group_by))
        assert (round(model.coef[1], 6), round(model.std_err[1], 6)) == (1.034833, std_err)


def test_few_clusters(db):
    query = build_clustered_query("linreg_stats(y, x)", EIGHT_ROWS)
    row = db.fetch_rows(f"SELECT * FROM linreg_coefficients(({query}))")[1]
    assert_close(row, {"estimate": 1.023809523810, "std_err": 0.225066605396,
                       "p_value": 0.0199028710035,
                       "conf_high": 1.023809523810 + run_r("qt(0.975, 3)") * 0.225066605396})


def test_fixed_effects_equal_dummies(db):
    db.load_data_set("grunfeld")
    db.execute("ALTER TABLE grunfeld ADD w float8; UPDATE grunfeld SET w = 1 + year::int % 3")
    expected = run_r(R_CLUSTERED_FIELDS + """lapply(list(NULL, 1 + grunfeld$year %% 3),
        function(w) {
        fit <- lm(invest ~ value + capital + firm, grunfeld, weights = w)
        means <- lm(invest ~ firm, grunfeld, weights = w)
        all <- lm_fields(fit); G <- nlevels(grunfeld$firm); n <- nobs(fit)
        V <- sandwich::vcovCL(fit, grunfeld$firm, "HC0") * (n - 1) / (n - 3)
        list(plain = c(lapply(all[c("coef", "std_err", "t_stat", "p_value")], `[`, 2:3),
                       all[c("sigma", "rss", "log_lik", "aic", "bic", "df_resid", "n")],
                       r2 = 1 - deviance(fit) / deviance(means), tss = deviance(means),
                       adj_r2 = 1 - sigma(fit)^2 / sigma(means)^2,
                       f_stat = anova(means, fit)$F[2], df_model = 2),
             clustered = clustered(fit, V, G, 2:3))
        })""", "grunfeld")
    for weight, expected_fit in zip(["", ", w"], expected, strict=True):
        for row in ["invest, ARRAY[value, capital]", "'invest ~ value + capital', grunfeld.*"]:
            stats = f"linreg_within(linreg_stats({row}{weight}))"
            model = db.fetch_model(f"""SELECT linreg_ols(linreg_merge(s))
                FROM (SELECT {stats} s FROM grunfeld GROUP BY firm) q""")
            assert_close(model, expected_fit["plain"])
            assert "(intercept)" not in model.terms
            assert_matches(db, build_clustered_query(stats, "grunfeld", "firm"),
                           expected_fit["clustered"])


def test_fixed_effects_with_a_category_nested_in_larger_clusters(db, panel):
    expected = run_r(R_CLUSTERED_FIELDS + """d <- subset(data.frame(y, a, c, w, g),
        ave(y, g, FUN = length) > 1)
        fit <- lm(y ~ a + c + factor(g), d, weights = w); n <- nobs(fit); pair <- d$g %/% 2
        clustered(fit, sandwich::vcovCL(fit, pair, "HC0") * (n - 1) / (n - 5),
                  length(unique(pair)), 2:5)""",
                     **panel)
    groups = "(SELECT g, linreg_within(linreg_stats('y ~ a + c', t.*, w)) s FROM t GROUP BY g) f"
    assert_matches(db, build_clustered_query("linreg_merge(s)", groups, "g / 2"), expected)


def test_a_term_that_the_fixed_effects_absorb(db, panel):
    model = db.fetch_model(
        build_clustered_query("linreg_within(linreg_stats(y, ARRAY[g * 0.1 + 1e9, a], w / 7))"))
    reduced = db.fetch_model(build_clustered_query("linreg_within(linreg_stats(y, a, w / 7))"))
    assert_close(model, {"status": "collinear", "std_err": [None, *reduced.std_err],
                         "f_stat": reduced.f_stat})


def test_empty_clusters_do_not_count(db):
    source = f"""(SELECT * FROM {EIGHT_ROWS} UNION ALL VALUES (1, NULL, 0), (NULL, 1, 9)) t"""
    for stats in ["linreg_stats(y, x)", "linreg_stats('y ~ x', t.*)",
                  "linreg_stats(y, x) FILTER (WHERE g > 0)"]:
        assert_close(
            db.fetch_model(build_clustered_query(stats, source, "g ORDER BY g")).p_value[1],
            0.0199028710035)
    assert db.fetch_value("SELECT linreg_clustered(NULL::linreg_stats)") is None


@pytest.mark.parametrize("stats, group_by, expected", [
    ("y, x", "()", {"status": "no residual degrees of freedom", "std_err": None, "df_resid": 0}),
    ("nullif(y, y), x", "g", {"status": "no usable rows", "coef": None}),
    ("y * CASE g WHEN 2 THEN 'NaN'::float8 ELSE 1 END, x", "g", {"status": "non-finite input"}),
    ("0.1 * x + 3, x", "g", {"status": "ok", "std_err": [0, 0], "p_value": [0, 0]}),
    ("0.1, x", "g", {"status": "constant response", "f_stat": None}),
    # The clusters' sums of residuals are -7, -3, 6 and 4.
    ("y, '{}'", "g", {"coef": [5], "std_err": [(110 * 4 / 3) ** 0.5 / 8], "f_stat": None}),
    # If each arm is one cluster, the residuals of each cluster sum to zero for any data.
    ("y * 0.1, (g > 2)::int", "g > 2", {"std_err": None, "p_value": None, "f_stat": None}),
    ("y, (g > 1)::int", "g", {"std_err": [None, (67 / 1.5 * 4 / 3 * 7 / 6) ** 0.5 / 6]}),
])
def test_degenerate_data(db, stats, group_by, expected):
    assert_close(
        db.fetch_model(build_clustered_query(f"linreg_stats({stats})", EIGHT_ROWS, group_by)),
        expected)


@pytest.mark.parametrize("stats, extra_arguments, sqlstate, expected_text", [
    ("linreg_stats(y, x)", ", NULL", "22004", "intercept"),
    ("g, linreg_stats(y, x)", ", g > 2", "22023", "intercept"),
    ("linreg_stats(y, array_fill(x, ARRAY[g::int]))", "", "22023", "predictors"),
    ("CASE g WHEN 2 THEN linreg_within(linreg_stats(y, x)) ELSE linreg_stats(y, x) END", "",
     "22023", "linreg_within"),
])
def test_invalid_calls(db, stats, extra_arguments, sqlstate, expected_text):
    error = db.expect_error(
        build_clustered_query(stats, EIGHT_ROWS, extra_arguments=extra_arguments))
    assert error.sqlstate == sqlstate and expected_text in error.message_primary
    assert error.message_hint


def test_in_a_window(db, panel):
    stats = "linreg_stats('y ~ a + c', t.*)"
    models = db.fetch_models(f"""SELECT linreg_clustered({stats})
        OVER (ORDER BY g ROWS 19 PRECEDING)
        FROM t GROUP BY g ORDER BY g""")
    for last in [10, 19, 39]:
        source = f"t WHERE g BETWEEN {last - 19} AND {last}"
        assert_close(models[last].std_err,
                     db.fetch_model(build_clustered_query(stats, source)).std_err)


def test_few_clusters_widen_only_the_interval_of_the_mean(db):
    model = """(SELECT linreg_clustered(s) m FROM (SELECT linreg_stats(sin(i * i), cos(i)) s
        FROM generate_series(1, 3000) i GROUP BY i % 3) q) f"""
    sigma, error, margin = db.fetch_row(f"""SELECT (m).sigma, p.std_err, p.pred_high - p.fit
        FROM {model}, linreg_interval(m, 0) p""")
    assert_close(margin, run_r("sqrt((qt(0.975, 2) * error)^2 + (qt(0.975, 2998) * sigma)^2)",
                               sigma=sigma, error=error))
