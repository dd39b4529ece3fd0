"""Robust standard errors, influence measures and checks match R, and require the fitted rows."""
import functools
import random
import re

import pytest

from support.database import PARALLEL_SETTINGS
from support.reference import assert_close, run_r

KINDS = ["HC0", "HC1", "HC2", "HC3"]
BASE = "(VALUES (1, 2, 0), (2, 1, 0), (3, 4, 0), (4, 3, 0), (5, 7, 1)) v (x, y, d)"
AGGREGATES = ["linreg_robust({}, 'HC3'{})", "linreg_newey_west({}, i, 2{})", "linreg_check({}{})",
              "linreg_plot({}{})"]
COLUMNS = "i int, y float8, a float8, b float8, g text, w float8, day int"

# R's weighted bptest depends on the scale of the weights, and resettest ignores them, so both are
# run on the equivalent unweighted problem.
R_REFERENCE = """
everything <- function(fit, d) {
  X <- model.matrix(fit); w <- weights(fit); if (is.null(w)) w <- rep(1, nrow(X))
  n <- nrow(X); u <- sqrt(w) * resid(fit); f <- fitted(fit); c <- u - mean(u)
  reset <- anova(fit, lm(y ~ 0 + X + I(f^2) + I(f^3), data.frame(y = d$y), weights = w))
  bp <- lmtest::bptest(I(root * y) ~ 0 + I(root * X), ~ X, data = cbind(d, root = sqrt(w)))
  jb <- n * (mean(c^3)^2 / mean(c^2)^3 / 6 + (mean(c^4) / mean(c^2)^2 - 3)^2 / 24)
  list(hc = lapply(paste0("HC", 0:3), function(k) unname(sandwich::vcovHC(fit, k))),
       hc3_p = unname(lmtest::coeftest(fit, sandwich::vcovHC(fit, "HC3"))[, 4]),
       newey_west = lapply(c(0, 1, 5), function(lags)
         unname(sandwich::NeweyWest(fit, lag = lags, prewhite = FALSE, adjust = FALSE))),
       panel = unname(sandwich::vcovPL(fit, cluster = d$i %% 4, order.by = d$day, lag = 2,
                                       adjust = FALSE)),
       influence = unname(cbind(f, resid(fit), influence.measures(fit)$infmat[, "hat"],
                                rstandard(fit), rstudent(fit), cooks.distance(fit))),
       check = list(reset_f = reset$F[2], reset_p = reset$`Pr(>F)`[2],
                    breusch_pagan = unname(bp$statistic), breusch_pagan_p = unname(bp$p.value),
                    jarque_bera = jb, jarque_bera_p = pchisq(jb, 2, lower.tail = FALSE),
                    n_outliers = sum(abs(rstudent(fit)) > 3),
                    n_high_leverage = sum(hatvalues(fit) > 2 * fit$rank / n)))
}
"""

# Maps a name to (row count, arguments of lm, SQL fit, row arguments, weight argument).
CASES = {
    "small": (24, "y ~ a + b", "linreg(y, ARRAY[a, b])", "y, ARRAY[a, b]", ""),
    "large": (600, "y ~ a + b", "linreg(y, ARRAY[a, b])", "y, ARRAY[a, b]", ""),
    "scalar": (60, "y ~ a", "linreg(y, a)", "y, a", ""),
    "literal": (60, "y ~ a + b", "linreg(y, ARRAY[a, b])", "y, ARRAY[a, b]::text", ""),
    "weights": (300, "y ~ a + b, weights = w", "linreg(y, ARRAY[a, b], w)", "y, ARRAY[a, b]",
                ", w"),
    "no intercept": (60, "y ~ 0 + a + b", "linreg_ols(linreg_stats(y, ARRAY[a, b]), false)",
                     "y, ARRAY[a, b]", ""),
    "formula": (300, "y ~ a + I(a^2) + g + b:g, weights = w",
                "linreg('y ~ poly(a, 2) + g + b:g', t.*, w)", "t.*", ", w"),
    "dummies only": (60, "y ~ 0 + a + g", "linreg('y ~ 0 + a + g', t.*)", "t.*", ""),
}


def generate_sample(n, seed=0):
    rng = random.Random(seed + n)
    rows, noise = [], 0
    for i in range(n):
        a, b = rng.lognormvariate(1, 0.5), rng.gauss(0, 2)
        noise = noise / 2 + rng.gauss(0, a / 3) + 25 * (i == 7)
        rows.append((i, 1 + a + a * a / 9 - b + noise, a, b, "pqr"[i % 3], rng.uniform(0.2, 5),
                     i // 4))
    return rows


@pytest.fixture(autouse=True)
def disable_jit(db):
    """Compiling these small queries would take longer than running them."""
    db.execute("SET jit = off")


def load_rows(db, rows):
    db.create_table("t", COLUMNS, random.Random(1).sample(rows, len(rows)))


def transpose_rows(rows):
    return dict(zip("i y a b g w day".split(), map(list, zip(*rows))))


@functools.cache
def compute_r_results():
    fits = ", ".join(f"""`{name}` = {{ d <- as.data.frame(data[["{n}"]]);
                                       everything(lm({fit}, data = d), d) }}"""
                     for name, (n, fit, *_) in CASES.items())
    return run_r(f"{R_REFERENCE}\nlist({fits})",
                 data={n: transpose_rows(generate_sample(n))
                       for n, *_ in CASES.values()})


def build_second_scan_query(call, fit, source="t", suffix=""):
    return f"SELECT {call} FROM {source}, (SELECT {fit} m FROM {source}) f {suffix}"


@pytest.mark.parametrize("name", CASES)
def test_against_r(db, name):
    n, _, fit, row, weight = CASES[name]
    expected = compute_r_results()[name]
    load_rows(db, generate_sample(n))

    def fetch_vcov(call):
        return db.fetch_value(build_second_scan_query(f"linreg_vcov({call})", fit))

    for kind, matrix in zip(KINDS, expected["hc"], strict=True):
        assert_close(fetch_vcov(f"linreg_robust(m, {row}, '{kind}'{weight})"), matrix, where=kind)
    robust = db.fetch_model(
        build_second_scan_query(f"linreg_robust(m, {row}, ' hc3 '{weight})", fit))
    assert_close(robust.p_value, expected["hc3_p"])
    assert robust.method.endswith("; HC3 standard errors")
    for lags, matrix in zip([0, 1, 5], expected["newey_west"], strict=True):
        assert_close(fetch_vcov(f"linreg_newey_west(m, {row}, i, {lags}{weight})"), matrix)
    assert_close(fetch_vcov(f"linreg_newey_west(m, {row}, day, 2{weight})"), expected["panel"])
    assert_close(
        db.fetch_rows(
            build_second_scan_query("o.*", fit, suffix=f", linreg_influence(m, {row}{weight}) o "
                                    "ORDER BY i")), expected["influence"])
    assert_close(db.fetch_row(build_second_scan_query(f"(linreg_check(m, {row}{weight})).*", fit)),
                 expected["check"])


def test_against_lmtest_and_car(db):
    db.load_data_set("mtcars")
    expected = run_r("""fit <- lm(mpg ~ hp + wt + disp, mtcars)
        reset <- lmtest::resettest(fit); bp <- lmtest::bptest(fit)
        list(check = list(reset_f = unname(reset$statistic), reset_p = reset$p.value,
                          breusch_pagan = unname(bp$statistic), max_vif = max(car::vif(fit))),
             hc3 = list(std_err = unname(sqrt(diag(car::hccm(fit)))),
                        f_stat = lmtest::waldtest(fit, vcov = car::hccm(fit))$F[2]))""", "mtcars")
    fit, source = "linreg('mpg ~ hp + wt + disp', t.*)", "mtcars t"
    assert_close(db.fetch_row(build_second_scan_query("(linreg_check(m, t.*)).*", fit, source)),
                 expected["check"])
    assert_close(
        db.fetch_model(build_second_scan_query("linreg_robust(m, t.*, 'HC3')", fit, source)),
        expected["hc3"])


def fetch_aggregate_results(db, fit, row, weight="", source="t"):
    """Returns the HC0 to HC3 and Newey-West standard errors, and the fields of linreg_check."""
    errors = [f"linreg_robust(m, {row}, '{kind}'{weight})" for kind in KINDS]
    errors.append(f"linreg_newey_west(m, {row}, i, 3{weight})")
    calls = ", ".join(f"({call}).std_err" for call in errors)
    return list(
        db.fetch_row(
            build_second_scan_query(f"{calls}, (linreg_check(m, {row}{weight})).*", fit, source)))


def test_frequency_weights_equal_repeated_rows(db):
    load_rows(db, generate_sample(80))
    repeated = "(SELECT t.* FROM t, generate_series(0, i % 3)) t"
    assert_close(
        fetch_aggregate_results(db, "linreg_ols(linreg_frequency(linreg_stats(y, a, 1 + i % 3)))",
                                "y, a", ", 1 + i % 3"),
        fetch_aggregate_results(db, "linreg(y, a)", "y, a", source=repeated))


@pytest.mark.parametrize("y, a, w, y_scale, a_scale", [
    ("y + 1.7e9", "a + 1.7e9", "w", 1, 1), ("y * 1e100", "a * 1e100", "w", 1e100, 1e100),
    ("y * 1e-100", "a * 1e-100", "w", 1e-100, 1e-100), ("y", "a * 1e-120", "w * 1e200", 1, 1e-120),
    ("y", "a", "w * 1e-200", 1, 1)])
def test_offset_and_scale_invariance(db, y, a, w, y_scale, a_scale):
    load_rows(db, generate_sample(200))
    db.execute("UPDATE t SET y = round(y * 64) / 64, a = round(a * 64) / 64")
    baseline = fetch_aggregate_results(db, "linreg(y, a, w)", "y, a", ", w")
    transformed = fetch_aggregate_results(db, f"linreg({y}, {a}, {w})", f"{y}, {a}", f", {w}")
    assert_close([se[1] * a_scale / y_scale for se in transformed[:5]] + transformed[5:],
                 [se[1] for se in baseline[:5]] + baseline[5:], rel=1e-9)


def test_collinear_columns_and_skipped_rows(db):
    load_rows(db, generate_sample(50))
    baseline = fetch_aggregate_results(db, "linreg(y, ARRAY[a, b], w)", "y, ARRAY[a, b]", ", w")
    db.execute("""INSERT INTO t (i, y, a, b, w) VALUES (NULL, NULL, 1, 1, 1), (3, 1, NULL, 1, 1),
              (4, 9, 9, 9, 0), (5, 9, 9, 9, NULL)""")
    wide = fetch_aggregate_results(db, "linreg(y, ARRAY[a, 2 * a, b], w)", "y, ARRAY[a, 2 * a, b]",
                                   ", w")
    assert_close(wide,
                 [[*se[:2], None, se[2]] for se in baseline[:5]] + baseline[5:-1] + [float("inf")])


def test_a_selected_model_reads_the_full_x(db):
    load_rows(db, generate_sample(50))
    selected = "linreg_stepwise(linreg_stats(y, ARRAY[day % 2, a]), keep => '{x2}', max_terms => 1)"
    assert_close(fetch_aggregate_results(db, selected, "y, ARRAY[day % 2, a]"),
                 fetch_aggregate_results(db, "linreg(y, a)", "y, a"))


def test_leverage_one(db):
    fit = "linreg(y, ARRAY[x, d])"
    hc1, hc3 = (db.fetch_model(
        build_second_scan_query(f"linreg_robust(m, y, ARRAY[x, d], '{kind}')", fit, BASE))
                for kind in ["HC1", "HC3"])
    assert_close([hc1.std_err[1], *hc3.std_err[1:]], [0.37947331922, 0.6154474065, None])
    row = db.fetch_row(
        build_second_scan_query("o.*", fit, BASE,
                                ", linreg_influence(m, y, ARRAY[x, d]) o WHERE d = 1"))
    assert_close(row, [7, 0, 1, None, None, None], absolute=1e-25)


def test_newey_west_of_a_mean(db):
    source = "unnest('{2,1,4,3,7,9,6,8}'::float8[]) WITH ORDINALITY v (y, i)"
    model = db.fetch_model(
        build_second_scan_query("linreg_newey_west(m, y, '{}', i, 2)", "linreg(y, '{}')", source))
    assert_close(model, {"coef": [5], "std_err": [1.30304131426],
                         "method": "ols; Newey-West standard errors, 2 lags"})


@pytest.mark.parametrize("lags", [3, 7, 8, 9, 1000, 16_000_000])
def test_newey_west_by_its_definition(db, lags):
    rng = random.Random(lags)
    rows = [(rng.gauss(0, 1), f"day {day}") for day in range(9) for _ in range(rng.randint(1, 3))]
    db.create_table("t", "y float8, day text", rng.sample(rows, len(rows)))
    mean = sum(y for y, _ in rows) / len(rows)
    meat = sum((y - mean) * (z - mean) * max(0, 1 - abs(int(t[4:]) - int(u[4:])) / (lags + 1))
               for y, t in rows for z, u in rows)
    model = db.fetch_model(
        build_second_scan_query(f"linreg_newey_west(m, y, '{{}}', day, {lags})", "linreg(y, '{}')"))
    # There are 9 periods.
    assert_close(model.std_err, [meat ** 0.5 / len(rows)] if lags < 9 else None, rel=1e-11)
    assert "Driscoll-Kraay" in model.method


def test_one_period_gives_no_standard_errors(db):
    model = db.fetch_model(
        build_second_scan_query("linreg_newey_west(m, y, x, 1, 2)", "linreg(y, x)", BASE))
    assert_close(model, {"coef": [-0.2, 1.2], "std_err": None})


def test_newey_west_spills(db):
    load_rows(db, generate_sample(6000))
    query = build_second_scan_query(
        "linreg_newey_west(m, y, ARRAY[a, b], date '2000-01-01' + day, 9)",
        "linreg(y, ARRAY[a, b])")
    in_memory = db.fetch_model(query)
    db.execute("SET work_mem = '64kB'")
    assert_close(db.fetch_model(query).std_err, in_memory.std_err, rel=1e-14)


def test_covariance_replaces_the_previous_one(db):
    inner = build_second_scan_query("linreg_robust(m, y, ARRAY[x, d], 'HC3')",
                                    "linreg(y, ARRAY[x, d])", BASE)
    call = "linreg_robust(m, y, ARRAY[x, d], 'HC0')"
    assert (db.fetch_model(f"SELECT {call} FROM {BASE}, ({inner}) f (m)")
            == db.fetch_model(build_second_scan_query(call, "linreg(y, ARRAY[x, d])", BASE)))


@pytest.mark.parametrize("seed", range(4))
def test_sample_check_has_no_false_positives(db, seed):
    """Exact and nearly exact fits of nearly collinear designs, at several offsets."""
    rng = random.Random(seed)
    rows = []
    for group in range(400):
        p = rng.randint(0, 6)
        offset, noise = rng.choice([0, 1e3, 1e9, 1e13]), rng.choice([0, 0, 1e-15, 1e-12, 1e-6, 1])
        separation, spread = 10 ** rng.uniform(-16, 0), rng.choice([0, 1, 12])
        slopes = [rng.choice([0, 0.1, 1e-14, 7]) for _ in range(p)]
        for i in range(rng.choice([1, 2, p + 1, p + 2, 20, 150])):
            u = rng.random()
            x = [(offset + u + separation * rng.random(), (u + 3) ** (j + 1))[group % 2]
                 for j in range(p)]
            y = 0.3 + sum(b * v for b, v in zip(slopes, x)) + noise * rng.gauss(0, 1)
            rows.append((group, i, y, x, 10 ** (spread * rng.uniform(-1, 1))))
    db.create_table("t", "g int, i int, y float8, x float8[], w float8", rows)
    calls = ", ".join(f"{call.format('m, y, x', ', w')}::text" for call in AGGREGATES)
    results = db.fetch_rows(f"""SELECT {calls}
        FROM t JOIN (SELECT g, linreg(y, x, w) m FROM t GROUP BY g) f USING (g) GROUP BY g""")
    assert len(results) == 400
    assert not any(re.search(r"[{(,]NaN[,})]|[ M\",>-]nan", text or "")
                   for row in results for text in row)


def test_sample_check_passes_after_subtraction(db):
    load_rows(db, generate_sample(300))
    fit = "linreg_ols(linreg_stats(y, a + 1e6) - linreg_stats(y, a + 1e6) FILTER (WHERE i >= 20))"
    call = "(linreg_robust(m, y, a + 1e6, 'HC3')).std_err"
    assert_close(
        db.fetch_value(build_second_scan_query(call, fit, suffix="WHERE i < 20")),
        db.fetch_value(
            build_second_scan_query(call, "linreg(y, a + 1e6)",
                                    "(SELECT * FROM t WHERE i < 20) t")))


def test_perfect_fit(db):
    source = "(SELECT i, i / 10.0 x, 0.3 + i * 0.7 y FROM generate_series(1, 9) i) t"
    assert fetch_aggregate_results(db, "linreg(y, x)", "y, x", source=source) \
        == [[0, 0]] * 5 + [None] * 6 + [0, 0, 1]


def test_degenerate_group_does_not_affect_others(db):
    db.create_table("t", "g int, i int, y float8, x float8",
                    [(1, i, y, i) for i, y in enumerate([2, 1, 4, 3, 7])]
                    + [(2, 1, 1, 1), (3, 1, None, 1), (4, 1, "NaN", 1), (4, 2, 1, 2), (5, 1, 1, 1)])
    calls = ", ".join(f"{call.format('m, y, x', '')}::text" for call in AGGREGATES)
    valid, single, empty, non_finite, absent = db.fetch_rows(f"""SELECT m::text, {calls}
        FROM t LEFT JOIN (SELECT g, linreg(y, x) m FROM t WHERE g < 5 GROUP BY g) f USING (g)
        GROUP BY g, m ORDER BY g""")
    assert None not in valid and "HC3" in valid[1]
    assert "no residual degrees of freedom" in single[1] and single[3] == "(,,,,,,0,0,)"
    for failed in empty, non_finite:
        assert list(failed[1:]) == [failed[0], failed[0], None, None]
    assert set(absent) == {None}


@pytest.mark.parametrize("call", AGGREGATES)
@pytest.mark.parametrize("row, weight, suffix, detail", [
    ("y, ARRAY[a, b]", ", w", "WHERE i > 0", "200 in the fit, 199 now"),
    ("y, ARRAY[a, b]", "", "", "Sum of the weights"),
    ("y, ARRAY[b, a]", ", w", "", "predictors or weights differ"),
    ("y + (i = 5)::int * 0.001, ARRAY[a, b]", ", w", "", "residuals"),
    ("CASE i WHEN 5 THEN 'NaN' ELSE y END, ARRAY[a, b]", ", w", "", "residuals"),
    ("CASE i WHEN 5 THEN 2 * linreg_predict(m, ARRAY[a, b]) - y ELSE y END, ARRAY[a, b]", ", w", "",
     "residuals")])
def test_different_sample_is_rejected(db, call, row, weight, suffix, detail):
    load_rows(db, generate_sample(200))
    error = db.expect_error(
        build_second_scan_query(call.format(f"m, {row}", weight), "linreg(y, ARRAY[a, b], w)",
                                suffix=suffix))
    assert error.sqlstate == "22023" and "rows that the model was fitted" in error.message_primary
    assert detail in error.message_detail


@pytest.mark.parametrize("call, fit, sqlstate, expected_text", [
    ("linreg_robust(m, y, a, 'HC9')", None, "22023", "HC9"),
    ("linreg_robust(m, y, a, NULL)", None, "22004", "kind"),
    ("linreg_robust(m, y, a, 'HC' || i % 2)", None, "22023", "more than one value of kind"),
    ("linreg_robust(m, y, ARRAY[a, b], 'HC0')", None, "22023", "2 elements"),
    ("linreg_newey_west(m, y, a, i, -1)", None, "22023", "-1"),
    ("linreg_newey_west(m, y, a, i, 2000000000)", None, "54000", "2000000000"),
    ("linreg_newey_west(m, y, a, nullif(i, 3), 1)", None, "22004", "t is NULL"),
    ("linreg_newey_west(m, y, a, i, i)", None, "22023", "more than one value of lags"),
    ("linreg_check(m, y, a)", "linreg_ols(linreg_within(linreg_stats(y, a)))", "0A000", "fixed"),
    ("linreg_influence(m, y, a)", "linreg_ols(linreg_within(linreg_stats(y, a)))", "0A000",
     "fixed"),
    ("linreg_plot(m, y, a)", "linreg_lasso(linreg_stats(y, a), 0.1)", "0A000", "lasso"),
    ("linreg_influence(m, y, a)", "linreg_lasso(linreg_stats(y, a), 0.1)", "0A000", "lasso"),
    ("linreg_check(m, t.*)", "linreg('y ~ g', t.*) FILTER (WHERE g < 'r')", "22023", "fitted to")])
def test_invalid_calls(db, call, fit, sqlstate, expected_text):
    load_rows(db, generate_sample(24))
    error = db.expect_error(build_second_scan_query(call, fit or "linreg(y, a)"))
    assert (error.sqlstate, expected_text in error.message_primary) == (sqlstate, True)
    assert error.message_hint


@pytest.mark.parametrize("call", AGGREGATES)
def test_a_group_has_one_model(db, call):
    load_rows(db, generate_sample(24))
    error = db.expect_error(f"""SELECT {call.format('m, y, a', '')}
        FROM t JOIN (SELECT g, linreg(y, a) m FROM t GROUP BY g) f USING (g)""")
    assert "more than one model" in error.message_primary


def test_windows(db):
    load_rows(db, generate_sample(450))
    models = "(SELECT g, linreg(y, a) m FROM t GROUP BY g) f"
    for call in [call.format("m, y, a", "") for call in AGGREGATES[:3]]:
        field = "reset_f" if "check" in call else "std_err"
        assert_close(db.fetch_rows(f"""SELECT DISTINCT g, ({call} OVER (PARTITION BY g)).{field}
                                 FROM t JOIN {models} USING (g) ORDER BY g"""),
                     db.fetch_rows(f"""SELECT g, ({call}).{field}
                                 FROM t JOIN {models} USING (g) GROUP BY g ORDER BY g"""))


def test_partial_states_combine(db):
    """Partitions ensure that several partial states are combined, for any worker scheduling."""
    db.execute("""CREATE TABLE parts (i int, k int, y float8, x float8[]) PARTITION BY RANGE (i);
        CREATE TABLE part1 PARTITION OF parts FOR VALUES FROM (0) TO (90);
        CREATE TABLE part2 PARTITION OF parts FOR VALUES FROM (90) TO (9000);
        CREATE TABLE part3 PARTITION OF parts FOR VALUES FROM (9000) TO (20000);
        INSERT INTO parts SELECT i, k, CASE WHEN k < 3 THEN sin(i) + tan(i) / 99 END,
            ARRAY[cos(i * 2), (i IN (9001, 12))::int] FROM generate_series(1, 12000) i,
            LATERAL (SELECT CASE WHEN i % 50 = 0 THEN 2 + i / 50 % 2 ELSE i % 2 END) g (k);
        CREATE TABLE fits AS SELECT array_agg(m ORDER BY k) models
            FROM (SELECT k, linreg(y, x) m FROM parts GROUP BY k) f;
        ANALYZE parts""")
    m = "(SELECT models FROM fits)[k + 1]"
    query = f"""SELECT (linreg_robust({m}, y, x, 'HC3')).std_err, linreg_plot({m}, y, x),
                       (linreg_check({m}, y, x)).* FROM parts GROUP BY k ORDER BY k"""
    db.execute("SET max_parallel_workers_per_gather = 0")
    serial = db.fetch_rows(query)
    assert serial[0].std_err[1] > 0 and serial[0].std_err[2] is None
    for settings in ["SET enable_partitionwise_aggregate = on", PARALLEL_SETTINGS]:
        db.execute(settings)
        if settings != PARALLEL_SETTINGS:
            db.execute("SET cpu_tuple_cost = 10")
        assert "Partial" in db.explain(query)
        assert_close(db.fetch_rows(query), serial, rel=1e-10)
    assert "Gather" in db.explain(query)
