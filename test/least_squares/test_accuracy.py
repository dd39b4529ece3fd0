"""Agreement with NIST's certified values and with exact arithmetic, on every kernel and plan."""
import random
import re

import psycopg
import pytest

from support.database import PARALLEL_SETTINGS, get_data_path
from support.exact import fit_exactly
from support.nist import DEGREES, count_correct_digits, load_design, read_certified_values
from support.reference import assert_close, run_r

KERNELS = ["avx512", "avx2", "portable"]


def use_kernel(db, kernel):
    try:
        db.execute(f"LOAD 'linreg'; SET linreg.kernel = {kernel}")
    except psycopg.errors.InvalidParameterValue:
        pytest.skip(f"this CPU has no {kernel}")


def read_attainable_digits(name):
    """Returns the attainable digits of the coefficients and standard errors, from digits.md."""
    table = get_data_path("nist/certified").with_name("digits.md").read_text()
    return [float(line.split("|")[7]) for line in re.findall(rf"^\| {name} .*", table, re.M)[:2]]


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("name", DEGREES)
def test_nist(db, name, parallel):
    query = load_design(db, name)
    if parallel:
        db.execute(f"{PARALLEL_SETTINGS}; SET parallel_leader_participation = off")
        assert "Gather" in db.explain(query)
    model = db.fetch_model(query)
    for actual, expected, attainable in zip((model.coef, model.std_err),
                                            read_certified_values(name),
                                            read_attainable_digits(name), strict=True):
        assert count_correct_digits(actual, expected) >= attainable - 0.5


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", DEGREES)
def test_nist_through_the_block_kernel(db, name, kernel):
    """Repeated rows give the same coefficients, and exceed the block kernel's row threshold."""
    use_kernel(db, kernel)
    model = db.fetch_model(load_design(db, name, copies=300))
    assert count_correct_digits(
        model.coef,
        read_certified_values(name)[0]) >= read_attainable_digits(name)[0] - 0.5


@pytest.mark.parametrize("copies", [1, 50])
def test_filip_as_a_formula(db, copies):
    db.load_data_set("nist/filip")
    model = db.fetch_model(f"""SELECT linreg('y ~ poly(x, 10)', filip.*)
        FROM filip, generate_series(1, {copies})""")
    coef, std_err = read_certified_values("filip")
    assert count_correct_digits(model.coef, coef) >= 12
    assert copies > 1 or count_correct_digits(model.std_err, std_err) >= 12


def generate_problem(rng):
    n, p = rng.choice([15, 127, 129, 193, 600]), rng.choice([1, 2, 3, 6, 7, 11])
    scales = [10.0 ** rng.randint(-30, 30) for _ in range(p + 1)]
    offsets = [rng.choice([0, 0, 1e3, 1e7]) for _ in range(p + 1)]
    samples = [[rng.gauss(0, 1) for _ in range(p)] for _ in range(n)]
    rows = [[(v + offset) * scale
             for v, offset, scale in zip([sum(sample) + rng.gauss(0, 1), *sample], offsets, scales)]
            for sample in samples]
    unit = rng.choice([None, 1, 1e-20, 1e20])
    return [row[0] for row in rows], [row[1:] for row in rows], \
        unit and [unit * rng.uniform(0.01, 3) for _ in rows]


@pytest.mark.parametrize("seed", range(60))
def test_random_problems_against_exact_arithmetic(db, seed):
    rng = random.Random(seed)
    use_kernel(db, KERNELS[seed % 3])
    db.execute(f"SET linreg.enable_fused_scan = {seed % 2}")
    ys, xs, weights = generate_problem(rng)
    expected = fit_exactly(ys, xs, weights)

    # Skipped rows and an aliased column must not change the other results.
    collinear = rng.random() < 0.4
    ratio = xs[0][0] / xs[0][-1]
    xs = [x + [3 * x[0] - x[-1] * ratio] * collinear for x in xs]
    rows = list(zip(ys, xs, weights or [1] * len(ys)))
    skipped = [(None, xs[0], 1), (1, None, 1), (1, [None, *xs[0][1:]], 1)][:rng.randint(0, 3)]
    for row in skipped:
        rows.insert(rng.choice([0, rng.randrange(len(rows))]), row)
    db.create_table("t", "y float8, x float8[], w float8", rows)
    for field in "coef", "std_err":
        expected[field] += [None] * collinear

    model = db.fetch_model(f"SELECT linreg(y, x{', w' * bool(weights)}) FROM t")
    assert_close(model, {**expected, "n_skipped": len(skipped),
                         "status": "collinear" if collinear else "ok"}, rel=1e-12)


@pytest.mark.parametrize("arguments",
                         ["y, ARRAY[{}]", "y, ARRAY[{}], w", "'y ~ poly(x, 3) * g', t.*"])
def test_every_kernel_gives_the_same_bits(db, arguments):
    db.execute("""DROP TABLE IF EXISTS t; CREATE TABLE t AS
        SELECT sin(i) AS y, cos(i * i::float8) AS x,
        1.5 + sin(3 * i) AS w, 'g' || i % 3 AS g FROM generate_series(1, 777) i""")
    results = []
    for kernel in reversed(KERNELS):
        use_kernel(db, kernel)
        results.append([db.fetch_value("SELECT linreg({})::text FROM t".format(arguments.format(
            ", ".join(f"sin({k} * x + w)" for k in range(p))))) for p in (*range(1, 8), 21, 70)])
        assert results[-1] == results[0]


@pytest.mark.parametrize("weight", ["", ", 0.3"])
def test_constant_column_is_detected_in_a_long_scan(db, weight):
    """A constant column's rounding errors have the same sign, so they grow with the row count."""
    model = db.fetch_model(f"""SELECT linreg(i % 10, ARRAY[0.1, 1 / 3.0, pi(), i]::float8[]{weight})
        FROM (SELECT generate_series(1, 2000000) i) t""")
    assert model.coef[1:4] == [None] * 3 and model.status == "collinear"


def test_small_p_values_match_r(db):
    """The weight w sets the degrees of freedom, and noise sets the t statistic."""
    models = db.fetch_models("""SELECT linreg_ols(linreg_frequency(linreg_stats(x + noise * e, x,
        w)))
        FROM (VALUES (-1, 1), (-1, -1), (1, 1), (1, -1)) v (x, e),
            unnest('{0.75, 1, 1.3, 2, 5, 7.5, 8, 63, 250, 1e4, 1e6, 2.5e8}'::float8[]) w,
            unnest('{0.01, 0.2, 1, 3, 10, 30, 100, 1e3, 1e4, 1e5, 1e8}'::float8[]) noise
        GROUP BY w, noise""")
    expected = run_r("2 * pt(-t, df)", t=[m.t_stat[1] for m in models],
                     df=[m.df_resid for m in models])
    assert sum(1e-300 < p < 1e-20 for p in expected) > 10
    for field in [m.p_value[1] for m in models], [m.f_p_value for m in models]:
        assert_close(field, expected, rel=1e-10, absolute=1e-300)
