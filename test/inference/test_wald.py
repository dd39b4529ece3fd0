"""linreg_test agrees with car::linearHypothesis and with exact arithmetic."""
import math
import random
from fractions import Fraction

import pytest

from support.exact import fit_exactly, invert_matrix
from support.reference import assert_close, run_r

R_WALD = """wald <- function(fit, ..., df = fit$df.residual) {
    h <- car::linearHypothesis(fit, ..., error.df = df)
    list(f_stat = h$F[2], df = h$Df[2], df_resid = df,
         p_value = pf(h$F[2], h$Df[2], df, lower.tail = FALSE))
}
"""
CLASSICAL = "(SELECT linreg(y, x, w) FROM t)"
CLUSTERED = """(SELECT linreg_clustered(s)
    FROM (SELECT linreg_stats(y, x, w) s FROM t GROUP BY g) q)"""
BASE = """(VALUES (1, 2, 1), (2, 1, 0), (3, 4, 0), (4, 3, 1), (5, 7, 1)) base (x, y, z)"""


def create_sample(db, seed, p=5, n=90, cluster_count=15, offset=0):
    rng = random.Random(seed)
    xs = [[rng.gauss(j, 1 + j) for j in range(p)] for _ in range(n)]
    ys = [1 + sum(x) / 10 + rng.gauss(0, 1 + abs(x[0])) for x in xs]
    xs = [[x[0] + offset, *x[1:]] for x in xs]
    ws = [rng.uniform(0.2, 5) for _ in xs]
    gs = [i % cluster_count for i in range(n)]
    db.create_table("t", "y float8, x float8[], w float8, g int", zip(ys, xs, ws, gs))
    return {"y": ys, "x": xs, "w": ws, "g": gs}


def run_wald_test(db, model, arguments, *parameters):
    return db.fetch_row(f"SELECT * FROM linreg_test({model}, {arguments})", parameters)


def test_random_restrictions(db):
    data = create_sample(db, 1, p=11, cluster_count=30)
    rng = random.Random(2)
    cases = [([[rng.gauss(0, 1) for _ in range(12)] for _ in range(q)],
              [rng.gauss(0, 1) for _ in range(q)]) for q in [1, 2, 5, 9, 12]]
    expected = run_r(R_WALD + """fit <- lm(y ~ x, weights = w); V <- sandwich::vcovCL(fit, g, "HC1")
        Map(function(R, r) list(wald(fit, R, r), wald(fit, R, r, vcov. = V, df = 29)), R, rhs)""",
                     R=[case[0] for case in cases], rhs=[case[1] for case in cases], **data)
    assert_close([[run_wald_test(db, model, "%s::float8[], %s::float8[]", *case)
                   for model in [CLASSICAL, CLUSTERED]] for case in cases], expected)


def test_names_and_categories(db):
    db.load_data_set("carseats")
    expected = run_r(R_WALD + """fit <- lm(sales ~ price * shelve_loc + age + us, carseats)
        lapply(c("^shelve_loc", ":", "^age|^us", "^shelve_locGood|Intercept"), function(pattern)
            wald(fit, grep(pattern, names(coef(fit)), value = TRUE)))""", "carseats")
    model = "(SELECT linreg('sales ~ price * shelve_loc + age + us', c.*) FROM carseats c)"
    assert_close([run_wald_test(db, model, terms) for terms in [
        "'shelve_loc'", "' Price : Shelve_Loc'", "ARRAY['age', 'us', 'age']",
        "'{shelve_loc=Good,(intercept)}'"]], expected)


def test_single_restriction_forms(db):
    model = f"(SELECT linreg(y, x) FROM {BASE})"
    for arguments in ["'x1'", "terms => ARRAY['x1']", "ARRAY[0, 1]", "ARRAY[[0, -3]], ARRAY[0]",
                      "'{0,1}', '{0}'", "matrix => ARRAY[0, 1], rhs => 0", "ARRAY[0, 1e-200]"]:
        assert_close(run_wald_test(db, model, arguments),
                     [(1.2 / 0.47609522857) ** 2, 1, 3, 0.086138631314], where=arguments)
    assert_close(run_wald_test(db, model, "ARRAY[0, 2], 1").f_stat, (0.7 / 0.47609522857) ** 2)


@pytest.mark.parametrize("offset, tolerance", [(1.7e9, 1e-11), (1.7e12, 1e-6)])
def test_intercept_with_a_timestamp(db, offset, tolerance):
    data = create_sample(db, 3, p=2, n=30, offset=offset)
    fit = fit_exactly(data["y"], data["x"], data["w"])
    rows = [[Fraction(v) for v in [1, *x]] for x in data["x"]]
    unscaled = invert_matrix([[sum(Fraction(w) * row[i] * row[j] for w, row in zip(data["w"], rows))
                               for j in range(3)] for i in range(3)])

    def compute_exact_f_stat(matrix, rhs):
        matrix = [[Fraction(v) for v in row] for row in matrix]
        d = [sum(a * b for a, b in zip(row, fit["coef"])) - c for row, c in zip(matrix, rhs)]
        middle = invert_matrix([[
            sum(a[i] * unscaled[i][j] * b[j] for i in range(3) for j in range(3)) for b in matrix
        ] for a in matrix])
        return sum(a * m * b for a, row in zip(d, middle)
                   for m, b in zip(row, d)) / len(d) / fit["sigma"] ** 2

    assert_close(run_wald_test(db, CLASSICAL, "ARRAY['(intercept)', 'x1']").f_stat,
                 compute_exact_f_stat([[1, 0, 0], [0, 1, 0]], [0, 0]), rel=tolerance)
    two_times = [[1.0, offset, 1.0], [1.0, offset + 1, 1.0]]
    assert_close(run_wald_test(db, CLASSICAL, "%s::float8[], ARRAY[1, 2]", two_times).f_stat,
                 compute_exact_f_stat(two_times, [1, 2]), rel=tolerance)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_scale_invariance(db, scale):
    create_sample(db, 4, p=2)
    before = [run_wald_test(db, model, "'{(intercept),x1,x2}'") for model in [CLASSICAL, CLUSTERED]]
    db.execute("UPDATE t SET y = y * %(u)s, x = ARRAY[x[1] * %(u)s, x[2] / %(u)s]", {"u": scale})
    assert_close(
        [run_wald_test(db, model, "'{(intercept),x1,x2}'") for model in [CLASSICAL, CLUSTERED]],
        before)


def test_redundant_restrictions_count_once(db):
    create_sample(db, 5, p=3)
    a, b = [0.3, 1.0, -1.0, 0.7], [0.0, 0.1, 2.0, -0.9]
    combination = [0.1 * u + 0.7 * v for u, v in zip(a, b)]
    call = "%s::float8[], %s::float8[]"
    expected = run_wald_test(db, CLASSICAL, call, [a, b], [1.0, 3.0])
    assert expected.df == 2
    assert_close(
        run_wald_test(db, CLASSICAL, call, [combination, a, [0.0] * 4, [*a], b],
                      [2.2, 1.0, 0.0, 1.0, 3.0]), expected)
    error = db.expect_error(f"SELECT linreg_test({CLASSICAL}, {call})",
                            [[a, b, combination], [1.0, 3.0, 2.3]])
    assert (error.sqlstate, error.message_primary[:25]) == ("22023", "restriction 3 contradicts")
    assert run_wald_test(db, CLASSICAL, "ARRAY[0, 0, 0, 0]")[:2] == (None, 0)


def test_more_restrictions_than_clusters_can_test(db):
    create_sample(db, 6, cluster_count=4)
    assert run_wald_test(db, CLUSTERED, "'{x1,x2,x3}'").f_stat > 0
    assert run_wald_test(db, CLUSTERED, "'{x1,x2,x3,x4}'") == (None, 4, 3, None)
    model = db.fetch_model(f"SELECT {CLUSTERED}")
    assert (model.f_stat, model.f_p_value, model.status) == (None, None, "ok")
    assert None not in model.std_err


def test_collinear_terms(db):
    full = f"(SELECT linreg(y, ARRAY[x, z, 2 * z]) FROM {BASE})"
    reduced = f"(SELECT linreg(y, ARRAY[x, z]) FROM {BASE})"
    assert_close(run_wald_test(db, full, "'{x2,x3}'"), run_wald_test(db, reduced, "'x2'"))
    assert_close(run_wald_test(db, full, "ARRAY[0, 1, -1, 0]"),
                 run_wald_test(db, reduced, "ARRAY[0, 1, -1]"))
    assert run_wald_test(db, full, "'x3'") == (None, 0, 2, None)
    assert run_wald_test(db, full, "ARRAY[[0, 1, 0, 0], [0, 0, 1, 1]]") == (None, 2, 2, None)


def test_degenerate_fits(db):
    perfect = f"(SELECT linreg(1 + 0.1 * x, x) FROM {BASE})"
    assert run_wald_test(db, perfect, "'x1'") == (math.inf, 1, 3, 0)
    assert run_wald_test(db, perfect, "ARRAY[0, 1], 0.1") == (None, 1, 3, None)
    assert run_wald_test(db, f"(SELECT linreg(y, x) FROM {BASE} WHERE x < 3)",
                         "'x1'") == (None, 1, 0, None)
    assert run_wald_test(db, "(SELECT linreg(1, NULL::float8[]))", "'x1'") == (None,) * 4


@pytest.mark.parametrize("arguments, sqlstate, expected_text", [
    ("'x9'", "42703", '"x9"'),
    ("'{}'::text[]", "22023", "empty"),
    ("ARRAY['x1', NULL]", "22004", "element 2"),
    ("ARRAY[1]", "22023", "1 columns"),
    ("ARRAY[0, 1], ARRAY[1, 2]", "22023", "2 elements"),
    ("ARRAY[0, NULL]", "22023", "element 2 of matrix is NULL"),
    ("ARRAY[0, 1], 'NaN'::float8", "22023", "rhs is NaN"),
    ("'{}'::float8[]", "2202E", "not 0"),
    ("ARRAY[[[0, 1]]]", "2202E", "not 3"),
])
def test_invalid_calls(db, arguments, sqlstate, expected_text):
    error = db.expect_error(f"SELECT linreg_test(linreg(y, x), {arguments}) FROM {BASE}")
    assert error.sqlstate == sqlstate and expected_text in error.message_primary
    assert error.message_hint


def test_other_losses(db):
    create_sample(db, 7, p=2)
    median = "(SELECT linreg_quantile(y, x, 0.5) FROM t)"
    model = db.fetch_model(f"SELECT {median}")
    assert_close(run_wald_test(db, median, "'x2'"),
                 [model.t_stat[2] ** 2, 1, model.df_resid, model.p_value[2]])
    for method, fit in [("minimax", "linreg_minimax(y, x)"),
                        ("lasso", "linreg_lasso(linreg_stats(y, x), 0.1)")]:
        error = db.expect_error(f"SELECT linreg_test({fit}, 'x1') FROM t")
        assert error.sqlstate == "0A000" and method in error.message_primary


def test_many_dense_restrictions_equal_the_same_by_name(db):
    create_sample(db, 8, p=80, n=400, cluster_count=200)
    rng = random.Random(9)
    matrix = [[rng.gauss(0, 1) * (20 <= j < 70) for j in range(81)] for _ in range(60)]
    for model in [CLASSICAL, CLUSTERED]:
        assert_close(run_wald_test(db, model, "%s::float8[]", matrix),
                     run_wald_test(db, model, "%s::text[]", [f"x{j}" for j in range(20, 70)]),
                     rel=1e-11)


def test_a_selected_model_has_only_its_own_terms(db):
    create_sample(db, 10, p=3)
    selected = "(SELECT linreg_stepwise(linreg(y, x), keep => 'x2', max_terms => 1) FROM t)"
    expected = run_wald_test(db, "(SELECT linreg(y, x[2]) FROM t)", "'x1'")
    assert_close([run_wald_test(db, selected, "'x2'"),
                  run_wald_test(db, selected, "ARRAY[0, 1]")], [expected] * 2)
    assert "not selected" in db.expect_error(
        f"SELECT linreg_test({selected}, 'x1')").message_primary
    assert db.fetch_rows(f"SELECT term, round(vif) FROM linreg_vif({selected})") == [("x2", 1)]


def test_robust_covariances(db):
    data = create_sample(db, 12, p=3)
    expected = run_r(R_WALD + """fit <- lm(y ~ x, weights = w); V <- sandwich::vcovHC(fit, "HC3")
        list(wald(fit, c("x1", "x3"), vcov. = V), wald(fit, c("x1", "x2", "x3"), vcov. = V))""",
                     **data)
    robust = f"(SELECT linreg_robust({CLASSICAL}, y, x, 'HC3', w) FROM t)"
    assert_close(run_wald_test(db, robust, "'{x1,x3}'"), expected[0])
    assert_close(db.fetch_model(f"SELECT {robust}"),
                 {"f_stat": expected[1]["f_stat"], "f_p_value": expected[1]["p_value"]})


def test_a_row_of_leverage_one(db):
    x = "ARRAY[x, (x = 5)::int]"
    robust = f"""(SELECT linreg_robust((SELECT linreg(y, {x}) FROM {BASE}), y, {x}, 'HC3')
        FROM {BASE})"""
    assert_close(run_wald_test(db, robust, "'x1'").f_stat, (0.6 / 0.6154474065) ** 2)
    assert run_wald_test(db, robust, "'{x1,x2}'") == (None, 2, 2, None)


@pytest.mark.parametrize("name, permuted", [
    ("origin:precip", "precip:origin"), ("origin:precip", " Precip : ORIGIN"),
    ("origin=c:precip", "precip:origin=c"), ("origin:precip", "precip:factor(origin)")])
def test_an_interaction_may_be_named_in_any_order(db, name, permuted):
    expected, actual = db.fetch_rows("""SELECT t.* FROM (SELECT linreg('y ~ origin * precip', q.*) m
        FROM (SELECT sin(i * i) y, chr(97 + i %% 3) origin, cos(i) precip
        FROM generate_series(1, 40) i) q) f,
        unnest(%s::text[]) name, linreg_test(m, name) t""", [[name, permuted]])
    assert actual == expected and expected.f_stat > 0
