"""Stepwise selection and best subsets agree with R's step and leaps, and with brute force."""
import itertools
import random

import pytest

from support.reference import assert_close, run_r

FORMULAS = {
    "credit": "balance ~ .",
    "hitters": "salary ~ .",
    "prostate": "lpsa ~ lcavol + lweight + age + lbph + svi + lcp + gleason + pgg45",
    "diabetes": "y ~ .",
    "carseats": "sales ~ (price + income + advertising + shelve_loc + us + urban)^2",
}
DIRECTIONS = ["forward", "backward", "mixed"]
BASE = "(VALUES (1, 2, 1), (2, 1, 0), (3, 4, 0), (4, 3, 1), (5, 7, 1)) base (x, y, z)"


def load_formula_stats(db, table):
    db.load_data_set(table)
    return f"(SELECT linreg_stats('{FORMULAS[table]}', t.*) FROM {table} t)"


def fetch_trace(db, stats, options=""):
    return db.fetch_rows(f"SELECT * FROM linreg_stepwise_trace({stats}{options and ', '}{options})")


def format_moves(steps):
    return [f"{'+' if step.action == 'add' else '-'} {step.term}" for step in steps[1:]]


def fit_stepwise(db, stats, options=""):
    return db.fetch_model(f"SELECT linreg_stepwise({stats}{options and ', '}{options})")


def fetch_best_subsets(db, stats, options=""):
    return db.fetch_rows(f"""SELECT n_terms, terms, rss, adj_r2, cp, aic, bic, (model).status
                       FROM linreg_best_subsets({stats}{options and ', '}{options})""")


def load_array_stats(db, ys, xs, weights=None):
    db.create_table("t", "y float8, x float8[], w float8", zip(ys, xs, weights or [1] * len(ys)))
    return f"(SELECT linreg_stats(y, x{', w' if weights else ''}) FROM t)"


def generate_sample(seed, n, p, correlation=0.6, signal=0.4):
    """Returns (ys, xs), where each column of xs is correlated with the previous column."""
    rng = random.Random(seed)
    xs = [list(itertools.accumulate((rng.gauss(0, 1) for _ in range(p)),
                                    lambda previous, new: correlation * previous + new))
          for _ in range(n)]
    coef = [rng.choice([0, 1, -1]) * signal for _ in range(p)]
    return [sum(b * v for b, v in zip(coef, x)) + rng.gauss(0, 1) for x in xs], xs


def fit_all_subsets(db, stats, names, intercept=True):
    """Maps each subset of names to its rss and rank, from a separate factorization."""
    rows = db.fetch_rows(f"""
        SELECT terms, (m).rss, (m).rank, (m).df_resid FROM (SELECT {stats} s OFFSET 0) q,
            generate_series(0, {2 ** len(names) - 1}) bits,
            LATERAL (SELECT ARRAY(SELECT name FROM unnest(%s::text[]) WITH ORDINALITY u (name, i)
                                  WHERE bits >> (i::int - 1) & 1 = 1) terms OFFSET 0) chosen,
            LATERAL (SELECT linreg_ols(linreg_subset(s, terms), {intercept}) m OFFSET 0) fit
        """, [names])
    return {frozenset(row.terms): row for row in rows}


def list_predictor_names(p):
    return [f"x{i}" for i in range(1, p + 1)]


def run_r_step(table):
    return run_r(f"""
        d <- na.omit({table})
        full <- lm({FORMULAS[table]}, d)
        empty <- update(full, . ~ 1)
        lapply(c(aic = 2, bic = log(nrow(d))), function(k)
          lapply(c(forward = "forward", backward = "backward", mixed = "both"), function(way) {{
            fit <- step(if (way == "backward") full else empty, formula(full), direction = way,
                        k = k, trace = 0)
            list(moves = I(as.character(fit$anova$Step[-1])), rss = I(fit$anova$"Resid. Dev"),
                 fields = lm_fields(fit)[c("r2", "aic", "bic", "f_stat", "rank")])
          }}))""", table)


def normalize_move(move):
    """R names an interaction in the order that its variables entered."""
    return move[0], sorted(move[2:].split(":"))


@pytest.mark.parametrize("table", FORMULAS)
def test_stepwise_matches_r(db, table):
    stats = load_formula_stats(db, table)
    r_results = run_r_step(table)
    for criterion, direction in itertools.product(["aic", "bic"], DIRECTIONS):
        expected = r_results[criterion][direction]
        options = f"'{direction}', '{criterion}'"
        steps, model = fetch_trace(db, stats, options), fit_stepwise(db, stats, options)
        assert (list(map(normalize_move, format_moves(steps)))
                == list(map(normalize_move, expected["moves"])))
        assert [step.step for step in steps] == list(range(len(steps)))
        assert_close([step.rss for step in steps], expected["rss"], rel=1e-11)
        assert_close(model, expected["fields"], rel=1e-10)
        assert_close(steps[-1].criterion_value, getattr(model, criterion), rel=1e-13)


def test_p_values_match_r(db):
    stats = load_formula_stats(db, "credit")
    expected = run_r("""
        full <- lm(balance ~ ., credit)
        walk <- function(fit, table, pick, passes, sign) {
          p <- c()
          repeat {
            tests <- table(fit)[-1, ]
            i <- pick(tests$"Pr(>F)")
            if (!passes(tests$"Pr(>F)"[i])) return(as.list(p))
            p[paste(sign, rownames(tests)[i])] <- tests$"Pr(>F)"[i]
            fit <- update(fit, paste(". ~ .", sign, rownames(tests)[i]))
          }
        }
        list(forward = walk(lm(balance ~ 1, credit), function(f) add1(f, formula(full), test = "F"),
                            which.min, function(p) p < 0.35, "+"),
             backward = walk(full, function(f) drop1(f, test = "F"),
                             which.max, function(p) p > 0.01, "-"))""", "credit")
    for direction, p in expected.items():
        steps = fetch_trace(db, stats, f"'{direction}', 'p', p_enter => 0.35, p_remove => 0.01")
        assert format_moves(steps) == list(p)
        assert_close([step.p_value for step in steps], [None, *p.values()], rel=1e-8)
        assert [step.criterion_value for step in steps] == [step.p_value for step in steps]


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("criterion", ["aic", "bic", "adj_r2", "p"])
def test_advertising_keeps_tv_and_radio(db, direction, criterion):
    db.load_data_set("advertising")
    model = "(SELECT linreg('sales ~ newspaper + radio + tv', a.*) FROM advertising a)"
    chosen = fit_stepwise(db, model, f"' {direction.upper()} ', '{criterion}'")
    assert chosen.terms == ["(intercept)", "radio", "tv"]
    assert chosen.method.startswith("stepwise")


def test_selected_model_predicts_from_all_of_x_and_warns(db):
    ys, xs = generate_sample(1, 50, 5)
    fit = f"linreg_stepwise({load_array_stats(db, ys, xs)}, keep => 'x4', max_terms => 1)"
    expected = run_r("unname(fitted(lm(y ~ x[, 4])))", y=ys, x=xs)
    assert_close(db.fetch_column(f"SELECT linreg_predict({fit}, x) FROM t"), expected)
    assert "optimistic" in db.fetch_value(f"SELECT linreg_summary({fit})")


def refit_stepwise(fits, names, direction, keep, max_terms):
    """Returns the path of stepwise selection by adjusted R², computed from the table fits."""
    def compute_variance(terms):
        return fits[terms].rss / fits[terms].df_resid

    path = [frozenset(names if direction == "backward" else keep)]
    while True:
        current = path[-1]
        options = [current - {name} for name in current - keep if direction != "forward"]
        if direction != "backward" and len(current) < max_terms:
            options += [current | {name} for name in set(names) - current]
        best = min(options, key=compute_variance, default=current)
        if len(current) <= max_terms and compute_variance(best) >= compute_variance(current):
            return path
        path.append(best)


@pytest.mark.parametrize("seed", range(16))
def test_both_searches_match_refitting(db, seed):
    rng = random.Random(seed)
    p, intercept = 8, seed % 4 > 0
    ys, xs = generate_sample(seed, rng.choice([12, 40]), p, rng.choice([0, 0.9, 3]),
                             rng.choice([0, 0.5]))
    weights = [rng.uniform(0.1, 5) for _ in ys] if seed % 2 else None
    stats, names = load_array_stats(db, ys, xs, weights), list_predictor_names(p)
    keep, max_terms = set(rng.sample(names, seed % 3)), rng.choice([2, 5, 20])
    options = f"keep => '{{{','.join(keep)}}}', max_terms => {max_terms}, intercept => {intercept}"
    fits = fit_all_subsets(db, stats, names, intercept)

    for direction in DIRECTIONS:
        path = refit_stepwise(fits, names, direction, keep, max_terms)
        steps = fetch_trace(db, stats, f"'{direction}', 'adj_r2', {options}")
        assert_close([step.rss for step in steps], [fits[terms].rss for terms in path], rel=1e-12)
        model = fit_stepwise(db, stats, f"'{direction}', 'adj_r2', {options}")
        assert model.terms == ["(intercept)"] * intercept + sorted(path[-1])
        assert_close(steps[-1].criterion_value, model.adj_r2, absolute=1e-13)

    assert [set(row.terms) for row in fetch_best_subsets(db, stats, options)] == [
        min((terms for terms in fits if len(terms) == size and terms >= keep),
            key=lambda terms: fits[terms].rss)
        for size in range(len(keep), min(max_terms, p) + 1)]


def test_mixed_by_p_removes_what_later_terms_replace(db):
    rng = random.Random(3)
    pairs = [(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(200)]
    stats = load_array_stats(db, [a + b + rng.gauss(0, 0.1) for a, b in pairs],
                             [[a + b + rng.gauss(0, 0.5), a, b] for a, b in pairs])
    steps = format_moves(fetch_trace(db, stats, "criterion => 'p'"))
    assert (steps[0], sorted(steps[1:3]), steps[3:]) == ("+ x1", ["+ x2", "+ x3"], ["- x1"])


def test_p_values_that_underflow_still_rank(db):
    stats = """(SELECT linreg_stats('y ~ g + x', t.*) FROM (
        SELECT 3 * sin(i) + i % 3 + cos(7 * i) / 9 y, sin(i) x, (i % 3)::text g
        FROM generate_series(1, 50000) i) t)"""
    steps = fetch_trace(db, stats, "'forward', 'p'")
    assert (format_moves(steps), steps[1].p_value) == (["+ x", "+ g"], 0)


@pytest.mark.parametrize("criterion", ["aic", "bic", "adj_r2", "p"])
def test_boundary_cases(db, criterion):
    """Backward selection without a significant term; a perfect fit; a constant response."""
    stats = load_array_stats(db, [1, -1, -1, 1] * 3,
                             [[i % 2, i % 4 // 2, i // 4] for i in range(12)])
    assert fit_stepwise(db, stats, f"'backward', '{criterion}'").terms == ["(intercept)"]

    _, xs = generate_sample(2, 20, 4)
    exact = load_array_stats(db, [2 * x[0] + 1 for x in xs], xs)
    for direction in DIRECTIONS:
        model = fit_stepwise(db, exact, f"'{direction}', '{criterion}'")
        assert_close(model, {"terms": ["(intercept)", "x1"], "coef": [1, 2], "rss": 0})
    assert [(s.term, s.p_value) for s in fetch_trace(db, exact, f"'forward', '{criterion}'")] == [
        (None, None), ("x1", 0)]
    assert [row.terms for row in fetch_best_subsets(db, exact)] == [[], ["x1"]]

    constant = load_array_stats(db, [0.1] * 20, xs)
    for direction in DIRECTIONS:
        assert_close(fit_stepwise(db, constant, f"'{direction}', '{criterion}'"),
                     {"terms": ["(intercept)"], "status": "constant response"})


def generate_degenerate_sample(seed):
    """Returns dependent, constant and badly scaled columns, for some seeds more than rows."""
    rng = random.Random(seed)
    ys, xs = generate_sample(seed, rng.choice([5, 8, 30]), 5, signal=2)
    order = rng.sample(range(10), 10)
    rows = [[a, b, a + b, 1e-80 * a, 1e7 * c + d, 1e7 * c, 1e7 * c + d - 1e7 * c,
             e + 1.7e9, 0.1, 0.0]
            for a, b, c, d, e in xs]
    return ys, [[row[j] for j in order] for row in rows]


@pytest.mark.parametrize("seed", range(12))
def test_collinear_candidates(db, seed):
    stats = load_array_stats(db, *generate_degenerate_sample(seed))
    fits = fit_all_subsets(db, stats, list_predictor_names(10)).values()
    rows = fetch_best_subsets(db, stats)
    assert [row.n_terms for row in rows] == list(range(len(rows)))
    assert len(rows) == max(fit.rank for fit in fits if fit.df_resid > 0)
    for row in rows:
        min_rss = min(fit.rss for fit in fits if len(fit.terms) == row.n_terms)
        # Columns that differ only by rounding error tie within their precision.
        assert_close(row, {"rss": min_rss, "status": "ok"}, rel=1e-5)
    for direction in DIRECTIONS:
        model = fit_stepwise(db, stats, f"'{direction}'")
        assert model.status == "ok"
        assert_close(fetch_trace(db, stats, f"'{direction}'")[-1].rss, model.rss, rel=1e-9)


def test_offset_and_scale_invariance(db):
    ys, xs = generate_sample(4, 60, 7)
    xs = [[round(16 * value) for value in x] for x in xs]

    def fetch_results(stats):
        return ([format_moves(fetch_trace(db, stats, f"'{direction}'"))
                 for direction in DIRECTIONS],
                [row.terms for row in fetch_best_subsets(db, stats)])

    baseline = fetch_results(load_array_stats(db, ys, xs))
    assert fetch_results(load_array_stats(db, ys,
                                          [[v + 1.7e12 for v in x] for x in xs])) == baseline
    for scale in 1e-100, 1e100:
        assert fetch_results(load_array_stats(db, [y * scale for y in ys],
                                              [[v / scale for v in x] for x in xs])) == baseline


def test_backward_recovers_from_a_nearly_singular_start(db):
    ys, xs = generate_sample(5, 40, 6)
    stats = load_array_stats(db, ys, [[*x[1:], x[1] + 3e-13 * x[0]] for x in xs])
    options = "'backward', max_terms => 2"
    assert_close(
        fetch_trace(db, stats, options)[-1].rss,
        fit_stepwise(db, stats, options).rss, rel=1e-14)


def test_a_category_regains_the_level_that_a_removed_term_covered(db):
    db.execute("""DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT i % 3 + sin(i) y,
        (i % 3 = 1)::int d, (i % 3)::text g FROM generate_series(1, 60) i""")
    stats = "(SELECT linreg_stats('y ~ d + g', t.*) FROM t)"
    steps = fetch_trace(db, stats, "'backward'")
    assert format_moves(steps) == ["- d"]
    assert_close(steps[1], {"rss": steps[0].rss, "p_value": None})
    assert fit_stepwise(db, stats, "'backward'").terms == ["(intercept)", "g=1", "g=2"]


@pytest.mark.parametrize("table", ["hitters", "prostate", "diabetes"])
def test_best_subsets_match_leaps(db, table):
    expected = run_r(f"""
        s <- summary(leaps::regsubsets({FORMULAS[table]}, {table}, nvmax = 99))
        list(rss = s$rss, adj_r2 = s$adjr2, cp = s$cp, bic = diff(s$bic))""", table)
    _, *rows = fetch_best_subsets(db, load_formula_stats(db, table))
    actual = {name: [getattr(row, name) for row in rows] for name in expected}
    actual["bic"] = [b - a for a, b in itertools.pairwise(actual["bic"])]
    assert_close(actual, expected, rel=1e-9)


@pytest.mark.parametrize("p, correlation, signal, max_terms", [
    (28, 0, 0, 28), (28, 0.95, 0.2, 28), (70, 0.5, 0.1, 3)])
def test_large_searches_match_leaps(db, p, correlation, signal, max_terms):
    ys, xs = generate_sample(p, 120, p, correlation, signal)
    expected = run_r(
        f"summary(leaps::regsubsets(x, y, nvmax = {max_terms}, really.big = TRUE))$rss", y=ys, x=xs)
    rows = fetch_best_subsets(db, load_array_stats(db, ys, xs), f"max_terms => {max_terms}")
    assert_close([row.rss for row in rows[1:]], expected, rel=1e-9)


def generate_near_tie_sample(seed):
    """Returns data with equal effect sizes, so that many subsets are near the optimal RSS."""
    rng = random.Random(seed)
    n, p = rng.choice([25, 100, 600]), rng.randint(6, 18)
    _, xs = generate_sample(seed, n, p, rng.choice([0, 0, 0.8, -0.8]))
    shared, signs = rng.choice([0, 1, 3]), rng.choice([[1], [1, -1]])
    xs = [[value + common for value in x] for x in xs for common in [shared * rng.gauss(0, 1)]]
    coef = [rng.choice(signs) for _ in range(p)]
    return [sum(b * v for b, v in zip(coef, x)) + rng.gauss(0, 1) for x in xs], xs


def test_near_ties_match_leaps(db):
    samples = [generate_near_tie_sample(seed) for seed in range(60)]
    expected = run_r("""unname(lapply(samples, function(s)
        summary(leaps::regsubsets(s$x, s$y, nvmax = 99))$rss))""",
                     samples={str(i): {"y": ys, "x": xs} for i, (ys, xs) in enumerate(samples)})
    assert_close([[row.rss for row in fetch_best_subsets(db, load_array_stats(db, ys, xs))[1:]]
                  for ys, xs in samples], expected, rel=1e-8)


@pytest.mark.parametrize("table, formula, keep", [
    ("credit", "balance ~ income + limit + rating + cards + age + student + ethnicity", []),
    ("carseats", "sales ~ price * shelve_loc * us + poly(age, 2) + income", []),
    ("carseats", "income ~ (price + age + shelve_loc + urban)^2", ["age:urban"]),
])
def test_best_subsets_of_formula_terms_match_brute_force(db, table, formula, keep):
    db.load_data_set(table)
    expected = run_r(f"""
        frame <- model.frame({formula}, {table})
        labels <- attr(terms(frame), "term.labels")
        x <- model.matrix(terms(frame), frame)
        parts <- strsplit(labels, ":")
        within <- sapply(parts, function(outer) sapply(parts, function(p) all(p %in% outer)))
        sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(labels))))
        sets <- sets[apply(sets, 1, function(s) all(s[labels %in% keep]) && !any(within[!s, s])), ]
        rss <- apply(sets, 1, function(s)
          sum(.lm.fit(x[, c(TRUE, s)[attr(x, "assign") + 1], drop = FALSE],
                      frame[[1]])$residuals^2))
        unname(lapply(split(seq_along(rss), rowSums(sets)), function(i) {{
          s <- sets[i[which.min(rss[i])], ]
          list(n_terms = sum(s), terms = I(labels[s]), rss = min(rss[i]))
        }}))""", table, keep=keep)
    rows = fetch_best_subsets(db, f"(SELECT linreg_stats('{formula}', t.*) FROM {table} t)",
                              f"keep => '{{{','.join(keep)}}}'")
    assert_close(rows, expected, rel=1e-11)


def test_frequency_weights_and_fixed_effects(db):
    ys, xs = generate_sample(6, 45, 5)
    db.create_table("t", "y float8, x float8[], g int", zip(ys, xs, itertools.cycle([1, 2, 3])))

    def fetch_results(stats):
        return ([step[3:] for step in fetch_trace(db, stats, "'backward', 'bic'")],
                [(row.rss, row.cp, row.aic) for row in fetch_best_subsets(db, stats)])

    assert_close(fetch_results("(SELECT linreg_frequency(linreg_stats(y, x, g)) FROM t)"),
                 fetch_results("(SELECT linreg_stats(y, x) FROM t, generate_series(1, g))"))
    dummies = "(SELECT linreg_stats(y, x || ARRAY[g / 3, g % 2]::float8[]) FROM t)"
    keep = "keep => ARRAY['x6', 'x7']"
    assert_close(
        fetch_results("""(SELECT linreg_merge(linreg_within(s))
                    FROM (SELECT linreg_stats(y, x) s FROM t GROUP BY g) q)"""),
        ([step[3:] for step in fetch_trace(db, dummies, f"'backward', 'bic', {keep}")],
         [(row.rss, row.cp, row.aic) for row in fetch_best_subsets(db, dummies, keep)]))


@pytest.mark.parametrize("rows, status", [
    ("(NULL::float8, NULL::float8[])", "no usable rows"),
    ("(1, ARRAY[1, 2]), ('NaN'::float8, ARRAY[2, 1])", "non-finite input"),
    ("(1e200, ARRAY[1, 2]), (1, ARRAY[2, 1])", "out of range"),
    ("(1, ARRAY[1, 2])", "no residual degrees of freedom"),
])
def test_degenerate_group_sets_the_status(db, rows, status):
    stats = f"(SELECT linreg_stats(y, x::float8[]) FROM (VALUES {rows}) v (y, x))"
    for direction in DIRECTIONS:
        assert fit_stepwise(db, stats, f"'{direction}', keep => 'x1'").status == status
    assert [step.action for step in fetch_trace(db, stats)] == ["start"]
    assert [(row.status, row.cp) for row in fetch_best_subsets(db, stats)] == [(status, None)]


def test_precision_loss_is_reported_for_unselected_terms(db):
    stats = f"""(SELECT linreg_stats(y, ARRAY[x, z]) + outlier - outlier
                 FROM {BASE}, (SELECT linreg_stats(1, ARRAY[pi(), 1e30 / 3]) outlier) o
                 GROUP BY outlier)"""
    assert fit_stepwise(db, stats, "max_terms => 0").status == "precision lost"
    assert [row.status for row in fetch_best_subsets(db, stats)] == ["precision lost"]


def test_no_predictors_and_null_arguments(db):
    stats = f"(SELECT linreg_stats(y, '{{}}') FROM {BASE})"
    assert_close(fit_stepwise(db, stats).coef, [3.4])
    assert [(row.n_terms, row.terms) for row in fetch_best_subsets(db, stats)] == [(0, [])]
    assert db.fetch_row(f"SELECT linreg_stepwise(NULL), linreg_stepwise({stats}, NULL)") == (None,
                                                                                             None)
    assert fetch_trace(db, "NULL") == fetch_best_subsets(db, "NULL") == []


@pytest.mark.parametrize("keep", ["'z'", "' Z '", "'{z}'", "ARRAY['z', 'z', '(intercept)']",
                                  "'z'::varchar", "ARRAY['z']::varchar[]", "%s"])
def test_keep_argument_forms(db, keep):
    assert db.fetch_value(f"""SELECT (linreg_stepwise(linreg('y ~ x + z', base.*), keep => {keep},
                                                max_terms => 1)).terms FROM {BASE}""",
                          [["z"]] if keep == "%s" else None) == ["(intercept)", "z"]


@pytest.mark.parametrize("options, sqlstate, expected_text", [
    ("'sideways'", "22023", "sideways"),
    ("criterion => 'cp'", "22023", '"cp"'),
    ("p_enter => 5", "22023", "not 5"),
    ("p_remove => 'NaN'", "22023", "NaN"),
    ("criterion => 'p', p_enter => 0.2", "22023", "above p_remove"),
    ("max_terms => -1", "22023", "-1"),
    ("keep => ARRAY['x1', 'x2'], max_terms => 1", "22023", "keep holds 2"),
    ("keep => 'x3'", "42703", "x3"),
    ("keep => 1", "42804", "integer"),
    ("keep => ARRAY['x1', NULL]", "22004", "element 2"),
])
def test_invalid_calls(db, options, sqlstate, expected_text):
    error = db.expect_error(
        f"SELECT linreg_stepwise(linreg_stats(y, ARRAY[x, z]), {options}) FROM {BASE}")
    assert error.sqlstate == sqlstate and expected_text in error.message_primary
    assert error.message_hint


def test_oversized_search_is_rejected_with_a_max_terms_hint(db):
    stats = load_array_stats(db, *generate_sample(7, 120, 100))
    error = db.expect_error(f"SELECT linreg_best_subsets({stats})")
    assert error.sqlstate == "54000" and "max_terms => 4" in error.message_hint
    assert len(fetch_best_subsets(db, stats, "max_terms => 4")) == 5
