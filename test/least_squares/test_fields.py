"""Every field and reader of a least-squares model agrees with R."""
import random

import pytest

from support.reference import assert_close, run_r


def generate_sample(seed):
    rng = random.Random(seed)
    n, p = rng.choice([12, 60, 700]), rng.randint(1, 6)
    xs = [[rng.gauss(j, 1 + j) for j in range(p)] for _ in range(n)]
    ys = [2 + sum(x) / p + rng.gauss(0, 2) for x in xs]
    return ys, xs, [rng.uniform(0.1, 9) for _ in xs]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_fields_and_readers(db, seed, weighted, intercept):
    ys, xs, ws = generate_sample(seed)
    db.create_table("t", "y float8, x float8[], w float8", zip(ys, xs, ws))
    fit = f"SELECT linreg_ols(linreg_stats(y, x{', w' * weighted}), {intercept}) m FROM t"
    expected = run_r(f"""
        fit <- lm(y ~ x + {int(intercept)}{', weights = w' * weighted})
        new <- list(x = x[1, , drop = FALSE] + 1)
        at <- function(kind) predict(fit, new, interval = kind, level = 0.9, weights = 4)
        list(fields = lm_fields(fit), vcov = unname(vcov(fit)),
             limits = unname(confint(fit, level = 0.8)),
             interval = c(at("confidence")[1], predict(fit, new, se.fit = TRUE)$se.fit,
                          at("confidence")[2:3], at("prediction")[2:3]),
             correlation = cov.wt(cbind(x, y), {'w' if weighted else 'w^0'}, cor = TRUE)$cor)
        """, y=ys, x=xs, w=ws)
    new_x = [value + 1 for value in xs[0]]

    assert_close(db.fetch_model(fit), expected["fields"], rel=1e-10)
    assert_close(db.fetch_value(f"SELECT linreg_vcov(({fit}))"), expected["vcov"], rel=1e-10)
    assert_close(
        db.fetch_rows(f"SELECT conf_low, conf_high FROM linreg_coefficients(({fit}), 0.8)"),
        expected["limits"], rel=1e-10)
    assert_close(
        db.fetch_row(f"SELECT * FROM linreg_interval(({fit}), %s, level => 0.9, weight => 4)",
                     [new_x]), expected["interval"], rel=1e-10)
    assert_close(db.fetch_value(f"SELECT linreg_predict(({fit}), %s)", [new_x]),
                 expected["interval"][0])
    assert_close(db.fetch_column(f"SELECT correlation FROM linreg_correlation(({fit}))"),
                 sum(expected["correlation"], []), rel=1e-10)


def test_frequency_weights_equal_repeated_rows(db):
    ys, xs, _ = generate_sample(7)
    counts = [1 + i % 4 for i in range(len(ys))]
    db.create_table("t", "y float8, x float8[], w int", zip(ys, xs, counts))
    expected = run_r("i <- rep(seq_along(y), w); lm_fields(lm(y[i] ~ x[i, ]))", y=ys, x=xs,
                     w=counts)
    model = db.fetch_model("SELECT linreg_ols(linreg_frequency(linreg_stats(y, x, w))) FROM t")
    assert_close(model, {**expected, "n": len(ys), "sum_weights": sum(counts)}, rel=1e-10)


def test_advertising(db):
    db.load_data_set("advertising")
    model = db.fetch_model("SELECT linreg(sales, ARRAY[tv, radio, newspaper]) FROM advertising")
    assert [round(value, 3) for value in model.coef] == [2.939, 0.046, 0.189, -0.001]
    assert [round(value, 2) for value in model.t_stat] == [9.42, 32.81, 21.89, -0.18]
    assert (round(model.p_value[3], 4), round(model.r2, 4)) == (0.8599, 0.8972)
    assert round(model.f_stat, 1) == 570.3
    simple_model = db.fetch_model("SELECT linreg(sales, tv) FROM advertising")
    assert [round(value, 4) for value in simple_model.coef] == [7.0326, 0.0475]
    assert round(simple_model.r2, 3) == 0.612


def test_multiple_responses(db):
    db.load_data_set("linnerud")
    expected = run_r("""lapply(c("weight", "waist", "pulse"), function(y)
        lm_fields(lm(reformulate(c("chins", "situps", "jumps"), y), linnerud)))""", "linnerud")
    models = db.fetch_models("""SELECT unnest(linreg_multi(ARRAY[weight, waist, pulse],
        ARRAY[chins, situps, jumps])) FROM linnerud""")
    assert_close(models, expected, rel=1e-11)
    assert [model.response for model in models] == ["y1", "y2", "y3"]
