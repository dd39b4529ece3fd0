"""A category of many levels is factorized as a diagonal block, with the results of R."""
import random

import pytest

from support.reference import assert_close, run_r

# group_mean is a function of g, so it makes the last level of g aliased, or is aliased after it.
FORMULAS = ["y ~ a + b + g", "y ~ g + a", "y ~ 0 + g + a", "y ~ a + g + h + b",
            "y ~ a + twice_a + g + b", "y ~ a + group_mean + g + b", "y ~ a + g + group_mean + b"]


@pytest.fixture(scope="module")
def expected(db):
    rng = random.Random(1)
    rows = []
    for i in range(500):
        level, a, b = i % 60, rng.randrange(640) / 64, rng.gauss(0, 1)
        rows.append((a + b + level % 7 + rng.gauss(0, 1), a, 2 * a, b, 1 + level * level % 11,
                     f"g{level:02}", f"h{rng.randrange(40):02}"))
    db.create_table("t", """y float8, a float8, twice_a float8, b float8, group_mean float8, g text,
        h text""", rows)
    columns = dict(zip("y a twice_a b group_mean g h".split(), map(list, zip(*rows))))
    return dict(zip(FORMULAS, run_r("""lapply(formulas, function(formula) {
            fit <- lm(as.formula(formula), as.data.frame(data))
            list(coef = unname(coef(fit)), std_err = unname(sqrt(diag(vcov(fit)))))})""",
                                    data=columns, formulas=FORMULAS), strict=True))


@pytest.mark.parametrize("formula", FORMULAS)
def test_against_r(db, expected, formula):
    model = db.fetch_model(f"SELECT linreg('{formula}', t.*) FROM t")
    count = len(expected[formula]["coef"])
    assert_close(model.coef[-count:], expected[formula]["coef"], rel=1e-9)
    assert_close(model.std_err[-count:], expected[formula]["std_err"], rel=1e-9)


@pytest.mark.parametrize("formula", ["y ~ a + b + g", "y ~ a + group_mean + g + b"])
def test_a_large_offset_changes_only_the_intercept(db, expected, formula):
    model = db.fetch_model(f"""SELECT linreg('{formula}', t.*)
        FROM (SELECT y, a + 1.7e9 AS a, b, group_mean + 1e6 AS group_mean, g FROM t) t""")
    assert_close(model.coef[1:], expected[formula]["coef"][1:], rel=1e-9)
    assert_close(model.std_err[1:], expected[formula]["std_err"][1:], rel=1e-9)


@pytest.mark.usefixtures("expected")
@pytest.mark.parametrize("response, slope", [("0.1::float8", 0), ("3 * a + 0.125", 3)])
def test_a_perfect_fit_has_exact_zeros(db, response, slope):
    model = db.fetch_model(f"""SELECT linreg('y ~ a + g', t.*)
        FROM (SELECT {response} AS y, a, g FROM t) t""")
    assert model.coef[1:] == [slope] + [0] * 59
