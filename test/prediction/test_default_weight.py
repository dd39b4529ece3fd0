"""linreg_influence and linreg_interval without `weight`."""
import pytest


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute("""CREATE TABLE t AS SELECT i::float8 x, i + sin(i * i) y, 100 + i % 3 AS w
            FROM generate_series(1, 30) i;
        CREATE TABLE f AS SELECT linreg(y, x) unweighted, linreg(y, x, w) weighted,
            linreg('y ~ x', t.*, w) formula,
            linreg_ols(linreg_frequency(linreg_stats(y, x, w))) frequency FROM t""")


@pytest.mark.parametrize("arguments", ["weighted, y, x", "weighted, y, ARRAY[x]", "formula, t.*"])
def test_influence_requires_a_precision_weight(db, arguments):
    error = db.expect_error(f"SELECT linreg_influence({arguments}) FROM t, f")
    assert error.sqlstate == "22023" and "weight => w" in error.message_hint
    leverage_sum = db.fetch_value(
        f"SELECT sum((linreg_influence({arguments}, weight => w)).leverage) FROM t, f")
    assert leverage_sum == pytest.approx(2)
    assert db.fetch_value(f"SELECT count(linreg_influence({arguments}, 1)) FROM t, f") == 30
    assert db.fetch_value(
        f"SELECT count(linreg_influence({arguments}, NULL::float8)) FROM t, f") == 0


@pytest.mark.parametrize("arguments", ["weighted, x", "formula, t.*"])
def test_prediction_limits_require_a_precision_weight(db, arguments):
    query = "SELECT p.* FROM t, f, linreg_interval({}) p WHERE x = 3"
    explicit = db.fetch_row(query.format(f"{arguments}, weight => 1"))
    assert explicit.pred_low < explicit.conf_low
    assert db.fetch_row(query.format(arguments)) == explicit._replace(pred_low=None, pred_high=None)


@pytest.mark.parametrize("model", ["unweighted", "frequency"])
@pytest.mark.parametrize("call", ["linreg_influence({}, y, x{})", "linreg_interval({}, x{})"])
def test_other_models_default_to_one(db, call, model):
    assert db.fetch_value(f"""SELECT bool_and({call.format(model, '')} IS NOT NULL AND
        {call.format(model, '')} = {call.format(model, ', weight => 1')}) FROM t, f""")
