"""An invalid call raises an error that contains the offending value and a hint."""
import pytest

from support.calls import FITS_QUERY, ROWS

INVALID_VALUE, NULL, DIMENSIONS, LIMIT = "22023", "22004", "2202E", "54000"
UNDEFINED_COLUMN, TYPE_MISMATCH, UNSUPPORTED = "42703", "42804", "0A000"


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(f"CREATE TABLE t AS {ROWS.format(shift=0)}; CREATE TABLE f AS {FITS_QUERY}")


@pytest.mark.parametrize(
    "call, sqlstate, value, hint",
    [("linreg(y, x[:1 + i / 12])", INVALID_VALUE, "x has 2 elements, but had 1", "same length"),
     ("linreg_coef(y, x[:1 + i / 12]) OVER (ROWS 3 PRECEDING)", INVALID_VALUE, "x has 2",
      "same length"),
     ("linreg_multi(x[:1 + i / 12], a)", INVALID_VALUE, "y has 2 elements, but had 1",
      "same length"), ("linreg_multi('{}', x)", INVALID_VALUE, "y has no elements", "at least one"),
     ("linreg(y, ARRAY[x, x])", DIMENSIONS, "x must have one dimension, not 2", "ARRAY[a, b, c]"),
     ("linreg_predict(m, ARRAY[1, 2, 3])", INVALID_VALUE, "x has 3 elements", "intercept"),
     ("s + linreg_subset(s, 'x1')", INVALID_VALUE, "of 2 and of 1 predictors", "linreg_subset"),
     ("linreg(y, x, -0.25)", INVALID_VALUE, "-0.25", "0 or NULL"),
     ("linreg(y, x, '-Infinity')", INVALID_VALUE, "-Infinity", "0 or NULL"),
     ("linreg(NULL, x, -2)", INVALID_VALUE, "-2", "0 or NULL"),
     ("linreg_stats('y ~ a', t.*, 11 - i)", INVALID_VALUE, "-1", "0 or NULL"),
     ("linreg_coef(y, x, 11 - i) OVER (ROWS 3 PRECEDING)", INVALID_VALUE, "-1", "0 or NULL"),
     ("linreg_interval(m, x, weight => -3)", INVALID_VALUE, "-3", ""),
     ("s + linreg_frequency(s)", INVALID_VALUE, "frequency weights", "linreg_frequency"),
     ("s + linreg_within(s)", INVALID_VALUE, "linreg_within", "every group"),
     ("part - s", INVALID_VALUE, "has 12 rows, left operand has 5", "Subtract only"),
     ("linreg_coefficients(m, 95)", INVALID_VALUE, "95", "0.95"),
     ("linreg_coefficients(m, 'NaN')", INVALID_VALUE, "NaN", "0.95"),
     ("linreg_interval(m, x, 0)", INVALID_VALUE, "0", "0.95"),
     ("linreg_interval(m, x, 1)", INVALID_VALUE, "1", "0.95"),
     ("linreg_named(s, 'p')", INVALID_VALUE, "1 name", "one name for each"),
     ("linreg_named(m, 'p', 'p')", INVALID_VALUE, '"p"', "its own name"),
     ("linreg_named(s, 'p', '(intercept)')", INVALID_VALUE, '"(intercept)"',
      "none for the intercept"),
     ("linreg_named(s, 'p', NULL)", NULL, "element 2 of names", "Every name"),
     ("linreg_named(fm, 'p', 'q', 'r')", UNSUPPORTED, "formula", "subquery"),
     ("linreg_named(s, 'p', 'q') + s", INVALID_VALUE, '"p"', "linreg_named"),
     ("linreg_subset(s, 'x3')", UNDEFINED_COLUMN, '"x3"', "x"),
     ("linreg_subset(s, 'x1', 'yy')", UNDEFINED_COLUMN, '"yy"', "y"),
     ("linreg('y ~ att', t.*)", UNDEFINED_COLUMN, '"att"', '"at"'),
     ("linreg(NULL::text, t.*)", NULL, "formula", "y ~ a + b"),
     ("linreg_predict(fm, x)", TYPE_MISMATCH, "y ~ a + c", "t.*"),
     ("linreg_predict(m, t.*)", TYPE_MISMATCH, "arrays", "array"),
     ("linreg_predict(linreg_ols(linreg_within(s)), x)", UNSUPPORTED, "fixed effects", "category"),
     ("linreg(y, array_fill(1, '{2001}'))", LIMIT, "2001 predictors", "linreg_fit"),
     ("linreg_multi(array_fill(1, '{1001}'), x)", LIMIT, "1001 responses", "Split"),
     ("linreg('y ~ a' || repeat(' ', 200000), t.*)", LIMIT, "200005 bytes", ""),
     ("'not a value'::linreg_stats", "22P02", "base64", "exactly as"),
     ("(m).detail::text::linreg_stats", "22P03", "not of this type", "exactly as"),])
def test_invalid_call(db, call, sqlstate, value, hint):
    error = db.expect_error(f"SELECT {call} FROM f, t")
    assert error.sqlstate == sqlstate, error.message_primary
    assert value in f"{error.message_primary} {error.message_detail}"
    assert error.message_hint and hint in error.message_hint
