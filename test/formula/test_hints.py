"""A form that formulas do not support gets a hint for that form, and the limits hold."""
import pytest

ROWS = """(SELECT i AS y, i / 2.0 AS x, 'g' || i % 2 AS g, date '2020-01-01' + i AS d,
    now() AS at FROM generate_series(1, 9) i) t"""


def expect_error(db, formula):
    return db.expect_error(f"SELECT linreg(%s, t.*) FROM {ROWS.replace('%', '%%')}", [formula])


@pytest.mark.parametrize("formula, sqlstate, expected_text", [
    ("y ~ x | g", "0A000", "linreg_fit('y ~ x | g', t.*)"),
    ("y ~ I(g == 'a') | g | x ~ d", "0A000", "linreg_fit('y ~ I(g == ''a'') | g | x ~ d', t.*)"),
    ("y ~ x + (1 | g)", "0A000", "random effects"),
    ("y ~ lag(x)", "42601", "OVER (PARTITION BY"),
    ("y ~ I(x - mean(x))", "42601", "OVER ()"),
    ("cbind(y, x) ~ g", "42601", "linreg_multi"),
    ("y ~ s(x)", "42601", "ns(x, df = 4)"),
    ("y ~ max(x, 0)", "42601", "pmax(a, b)"),
    ("y ~ sqroot(x)", "42601", "meant sqrt()"),
    ("y ~ rexp_of(x)", "42601", "a subquery"),
    ("y ~ size", "42703", 'Choose from "y"'),
    ("y ~ ns(x, df = 4)", "0A000", "linreg_fit"),
    ("y ~ bs(x, knots = 3)", "0A000", "Boundary.knots = c("),
    ("y ~ I(scale(x)^2)", "0A000", "linreg_fit"),
    ("y ~ x > 3", "42601", "in I()"),
    ("y ~ I(1 < x < 3)", "42601", "x > 0 & x <= 10"),
    ("y ~ I(x > 1 AND x < 3)", "42601", "as &"),
    ("y ~ I(g = 'a')", "42601", "=="),
    ("y ~ I(x % 2)", "42601", "%%"),
    ("y ~ x %% 2", "42601", "in I()"),
    ("y ~ g %in% c('a')", "42601", "in I()"),
    ("y ~ splines::ns(x)", "42601", "package prefix"),
    ("y ~ extract(month FROM d)", "42601", "month(d)"),
    ("y ~ C(g, Sum)", "42601", "Treatment"),
    ("y ~ factor(g, levels = c('a'))", "42601", 'no argument "levels"'),
    ("y ~ relevel(g)", "42601", 'needs the argument "ref"'),
    ("y ~ log()", "42601", 'needs the argument "x"'),
    ("y ~ log(x, 2)", "42601", "log2(x)"),
    ("y ~ I(g == 1)", "42804", "single quotes"),
    ("y ~ I(g > 'a')", "42804", "not a number"),
    ("y ~ I(x == 'a')", "42601", "Single quotes"),
    ("y ~ I(d > '1/2/2020')", "22023", "ISO 8601"),
    ("y ~ month(x)", "42804", "x has type double precision"),
    ("y ~ hour(d)", "42804", "d has type date"),
    ("y ~ hour(at, tz = 'Mars')", "22023", '"Mars"'),
    ("y ~ month(d, tz = 'UTC')", "42601", "timestamptz"),
    ("y ~ cut(x, 3)", "42601", "not a bin count"),
    ("y ~ cut(x, c(1, 1))", "42601", "1 twice"),
    ("y ~ cut(x, c(1, y))", "42601", 'found the name "y"'),
    ("y ~ cut(x, 1:3, labels = c('a', 'a'))", "42601", "2 distinct texts"),
    ("y ~ log(cut(x, 1:3))", "42601", "only be a term"),
    ("y ~ poly(fourier(x, 7, 1), 2)", "42601", "not one number"),
    ("y ~ fourier(x, 0, 1)", "42601", "positive"),
    ("y ~ fourier(x, '1 week', 1)", "42804", "temporal type"),
    ("y ~ fourier(x, 7, 101)", "42601", "from 1 to 100, found 101"),
    ("y ~ ns(x, knots = 9, Boundary.knots = c(0, 9))", "42601", "strictly between"),
    ("y ~ x:offset(x)", "42601", "by itself"),
    ("y ~ x - offset(x)", "42601", "by itself"),
    ("y ~ bs(x, knots = 1:500, Boundary.knots = c(0, 999))", "54000", "limit is 200"),
    ("y ~ cut(x, 1:1e15)", "54000", "elements"),
    ("y ~ fourier(x, 7, 100):fourier(d, 7, 100)", "54000", "2000"),
    ("y ~ I(" + "!" * 101 + "x)", "54000", "100 levels"),
    ("y ~ cut(x, " + "[" * 101 + "1" + "]" * 101 + ")", "54000", "100 levels"),
], ids=lambda value: str(value)[:30])
def test_error_names_the_cause(db, formula, sqlstate, expected_text):
    error = expect_error(db, formula)
    assert error.sqlstate == sqlstate and error.message_hint
    assert expected_text in f"{error.message_primary} {error.message_hint}"


def test_a_long_chain_of_conditions(db):
    condition = " | ".join(["x > 2"] * 10000)
    query = f"SELECT linreg_coef('y ~ I({condition})', t.*) FROM {ROWS}"
    assert db.fetch_value(query) == [2.5, 4.5]
