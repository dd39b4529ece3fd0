"""Each result of a moving aggregate equals a fit recomputed from its frame."""
import math
import random

import pytest

from support import FULL_LENGTH
from support.reference import assert_close, run_r

FRAMES = ["ROWS 7 PRECEDING", "ROWS BETWEEN 3 PRECEDING AND 150 FOLLOWING", "RANGE 4 PRECEDING",
          "GROUPS BETWEEN 6 PRECEDING AND 2 PRECEDING", "ROWS UNBOUNDED PRECEDING",
          "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"]
FORMS = ["y, ARRAY[x, d]", "y, ARRAY[x, t], w", "'y ~ x + c', s.*",
         "'y ~ x:c + poly(t, 1)', s.*, w"]


def compare_with_recomputed_fits(db, arguments, window, rows="s", condition="true"):
    """Compares each frame's fits, and returns the number of frames that have coefficients.

    A volatile FILTER makes the executor recompute the aggregate for each frame.
    """
    moving, recomputed = (db.fetch_rows(f"""SELECT (m).terms, (m).coef, (m).std_err, (m).n,
            (m).n_skipped,
            (m).status FROM (SELECT i, linreg({arguments}) {volatile} OVER ({window}) m
                FROM {rows}) q
            WHERE {condition} ORDER BY i""") for volatile in ("", "FILTER (WHERE random() >= 0)"))
    assert recomputed
    assert_close(moving, recomputed, rel=1e-11)
    return sum(row.coef is not None for row in recomputed)


@pytest.mark.parametrize("special_probability, min_fit_count", [(0.02, 0), (0.001, 10)])
@pytest.mark.parametrize("seed", range(24))
def test_random_series_with_special_values(db, seed, special_probability, min_fit_count):
    """At the higher special_probability, every wide frame may contain a non-finite value."""
    rng = random.Random(seed)

    def generate_value():
        special_value = rng.choice([None, math.nan, math.inf, 1e9, 1e12, -1e30, 1e200, 0])
        return special_value if rng.random() < special_probability else rng.gauss(0, 1)

    db.create_table("s", "i int, k int, y float8, x float8, d float8, t float8, w float8, c text",
                    [(i, i // 3, generate_value(), generate_value(),
                      (i % 40 < 3) * 0.1, 1.7e9 + 60 * i + rng.random(), rng.choice(
                          [0, 0.3, 1, 7.7]), f"level {i // 9 + rng.randint(0, 1)}")
                     for i in range(330)])
    window = f"ORDER BY k {FRAMES[seed // 4]}"
    assert compare_with_recomputed_fits(db, FORMS[seed % 4], window) >= min_fit_count


@pytest.mark.parametrize("outlier", [1e12, 1e30])
def test_outlier_leaves_the_frame(db, outlier):
    db.create_table("s", "x float8, y float8",
                    zip([1, outlier, 2, 3, 4, 5, 6], [1, outlier, 2, 1, 4, 3, 7]))
    slopes = db.fetch_column("SELECT (linreg_coef(y, x) OVER (ROWS 2 PRECEDING))[2] FROM s")
    assert slopes[4:] == [1, 1, 1.5]


def test_infinity_leaves_the_frame(db):
    db.create_table("s", "x float8, y float8", enumerate([1, math.inf, 2, 1, 4, 3, 7]))
    models = db.fetch_models("SELECT linreg(y, x) OVER (ROWS 2 PRECEDING) FROM s")
    assert [model.status for model in models[1:4]] == ["non-finite input"] * 3
    assert [model.coef[1] for model in models[4:]] == [1, 1, 1.5]


def test_total_level_count_may_exceed_the_term_limit(db):
    rows = "(SELECT i, sin(i) AS y, i / 2 AS c FROM generate_series(1, 6000) i) s"
    assert compare_with_recomputed_fits(db, "'y ~ factor(c)', s.*", "ROWS 5 PRECEDING", rows,
                                        "i % 50 = 0") == 120


def test_rounding_error_does_not_accumulate(db):
    n = 10_000_000 if FULL_LENGTH else 400_000
    arguments = "sin(i), ARRAY[1.7e9 + i / 7::float8, cos(i * 0.37), 0.1], 1.1 + sin(i * 3)"
    last = db.fetch_value(f"""SELECT c FROM (SELECT i, linreg_coef({arguments})
        OVER (ROWS 251 PRECEDING) c
        FROM (SELECT generate_series(1, {n}) i) t) q WHERE i = {n}""")
    recomputed = db.fetch_value(
        f"SELECT linreg_coef({arguments}) FROM generate_series({n - 251}, {n}) i")
    assert_close(last, recomputed, rel=1e-13)


def test_rolling_betas(db):
    db.load_data_set("fama_french")
    expected = run_r("""t(sapply(60:nrow(fama_french), function(i)
        unname(coef(lm(I(manuf - rf) ~ mkt_rf + smb + hml, fama_french[(i - 59):i, ])))))""",
                     "fama_french")
    betas = db.fetch_column("""SELECT linreg_coef(manuf - rf, ARRAY[mkt_rf, smb, hml])
        OVER (ORDER BY month ROWS 59 PRECEDING) FROM fama_french ORDER BY month""")
    assert_close(betas[59:], expected, rel=1e-10, absolute=1e-14)
