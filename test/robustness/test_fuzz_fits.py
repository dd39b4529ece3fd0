"""Calls whose arguments are valid together, on degenerate rows and on forged values.

A formula, its options and its rows depend on each other, as a model and the names of its terms do.
Each test requires that enough calls succeed, since an error exercises only the argument checks.
"""
import collections
import json
import random
import struct

import pytest

from support.database import PARALLEL_SETTINGS
from support.fuzzing import (BOUNDARY_NUMBERS, CALL_COUNT, SEED, build_forged_model,
                             encode_base64, execute_without_fault, generate_forged_literals,
                             recompute_checksum)

ROW_COUNT = 60
COLUMNS = {
    "i": "i", "y": "2 + sin(i * i)", "p": "(sin(5 * i * i) > 0)::int::float8", "a": "2 + sin(i)",
    "b": "2 + cos(3 * i)", "z": "sin(i) + cos(7 * i)", "w": "(1 + i % 3)::float8",
    "g": "chr(97 + i % 3)", "h": "i % 5", "k": "(i / 8)::float8", "flag": "i % 7 > 3",
    "d": "date '2020-01-01' + 9 * i", "at": "to_timestamp(40000 * i)",
    "v": "ARRAY[sin(2 * i), cos(5 * i)]"}

NUMBERS = [f"'{sign}{number}'::float8" for number in BOUNDARY_NUMBERS for sign in ["", "-"]]
BOUNDARY_CELLS = {
    **dict.fromkeys("ypabzwk", NUMBERS), "i": ["0", "2147483647"], "h": ["-2147483648", "i"],
    "g": ["''", "'é<&\"^'", "i::text", "repeat('x', 3000)"], "flag": ["true"],
    "d": ["'infinity'::date", "'4713-01-01 BC'::date", "'5874897-12-31'::date"],
    "at": ["'-infinity'::timestamptz", "'294276-12-31Z'::timestamptz"],
    "v": ["'{}'::float8[]", "'{1,NULL}'::float8[]", "'{NaN,1e308}'::float8[]",
          "'{{1,2}}'::float8[]", "'[-5:-4]={1,2}'::float8[]"]}

TERMS = ["a", "a", "g", "a * flag", "poly(a, 3)", "a + I(2 * a)", "offset(log(w))", "v", "v[2]",
         "ns(a, df = 3)", "bs(k, 4)", "scale(a)", "cut(a, c(1, 2, 2.5))", "i(h, a, ref = 0)",
         "factor(month(d))", "fourier(at, '1 week', 2)", "hour(at)", "pmax(a, k)", "0", "1", "k",
         "ns(d, df = 2)", "I(g == 'a' & a > 2)", "p"]
EFFECTS = ["", "", "| g", "| h + k", "| g^flag", "| g + h + k", "| i", "| d + at", "| v"]
INSTRUMENTS = ["", "", "", "| b ~ z", "| b ~ factor(w)", "| b + b:flag ~ z + z:flag"]
COVARIANCES = [
    {}, {}, *({"vcov": f"HC{i}"} for i in range(4)), {"cluster": "g"}, {"cluster": "i"},
    {"cluster": ["g", "h^flag", "k"]}, {"vcov": "CR3", "cluster": "g"},
    {"vcov": "newey_west", "time": "at"}, {"vcov": "driscoll_kraay", "time": "k", "lags": 0},
    {"vcov": "newey_west", "time": "k", "unit": "g", "lags": 1000}]
FAMILIES = [("y", {}), ("y", {}), ("scale(y)", {}), ("p", {"family": "binomial"}),
            ("I(a > 2)", {"family": "binomial", "link": "probit"}),
            ("I(p * y)", {"family": "poisson"})]
OTHER_OPTIONS = [{}, {}, {"weights": "w"}, {"weights": "w", "weight_type": "frequency"},
                 {"keep_singletons": True}, {"max_iterations": 1}]
JSON_VALUES = [None, True, 0, -1, 0.5, 2**31 - 1, 2**31, 1e308, "", " ", "é", "NaN", "1e999", "a",
               "g", "v", "a + b", "g^", "~g", "x" * 300, [], ["g", None], [["g"]], {}, {"a": 1}]
OPTION_KEYS = ["weights", "weight_type", "vcov", "cluster", "time", "unit", "lags",
               "keep_singletons", "family", "link", "max_iterations", "", "VCOV"]
PLANS = ["RESET ALL", "SET linreg.enable_fused_scan = off", "SET work_mem = '64kB'"]

FITS = [f"linreg_fit('{formula}', t.*, '{json.dumps(options)}')" for formula, options in [
    ("y ~ a + g", {"weights": "w", "vcov": "HC3"}),
    ("y ~ poly(a, 2) + offset(b) | g^flag + h", {"cluster": ["g", "k"]}),
    ("y ~ a + k | k + d", {"keep_singletons": True}),
    ("y ~ i(h, a, ref = 0) | g", {"vcov": "CR3", "cluster": "g"}),
    ("y ~ a | g | b ~ z + w", {"vcov": "driscoll_kraay", "time": "k"}),
    ("y ~ flag | b ~ z + w", {}),
    ("scale(y) ~ ns(a, df = 3) + bs(b, 4) + cut(z, c(-2, 0, 2))", {}),
    ("y ~ factor(quarter(d)) + fourier(at, ''1 week'', 1) + v", {}),
    ("p ~ a + I(p * flag)", {"family": "binomial"}),
    ("p ~ a | g", {"family": "binomial", "link": "probit", "cluster": "h"}),
    ("h ~ a * flag", {"family": "poisson", "weights": "w", "weight_type": "frequency"})]] + [
    "linreg_ewm('y ~ poly(a, 2) + g', t.*, at, '1 week')",
    "linreg_iv(linreg_stats('y ~ a + b + z', t.*), 'b', 'z')",
    "linreg_constrained(linreg_stats('y ~ a * b + g', t.*), 'a + b = 1')",
    "linreg_constrained(linreg_stats('y ~ a + b', t.*), 'a = b', lower => '{0}')",
    "linreg_lasso(linreg_stats('y ~ a * g', t.*), 0.01)",
    "linreg_quantile('y ~ a + g', t.*, 0.5)"]

# Each reads the model m, the row t, and the name of a coefficient of m.
READERS = [
    "linreg_coefficients(m)", "linreg_summary(m)", "linreg_vcov(m)", "linreg_metrics(m)",
    "linreg_fixed_effects(m)", "linreg_anova(m, 1)", "linreg_anova(m, 2)", "linreg_test(m, name)",
    "linreg_contrast(m, format('2 * `%%s` - 1', name))", "linreg_compare(m, m)",
    "linreg_compare(linreg_ols(linreg_subset(m, name)), m)", "linreg_to_json(m)",
    "linreg_to_sql(m, 't')", "linreg_plot_coefficients(m)", "linreg_plot_coefficients(m, name)",
    "linreg_table(ARRAY[m, m], format => (ARRAY['text', 'markdown', 'html', 'latex'])[i %% 4 + 1])",
    "linreg_predict(m, t.*)", "linreg_predict(m, to_jsonb(t))", "linreg_interval(m, t.*)",
    "linreg_interval(m, to_jsonb(t))", "linreg_influence(m, t.*)", "linreg_vif(m)",
    "linreg_condition_number(m)", "linreg_robust(m, t.*, 'HC3')", "linreg_check(m, t.*)",
    "linreg_plot(m, t.*)", "linreg_newey_west(m, t.*, i, 2)", "linreg_ols(m)"]


def build_rows(expressions):
    columns = ", ".join(f"{expression} AS {name}" for name, expression in expressions.items())
    return f"SELECT {columns} FROM generate_series(1, {ROW_COUNT}) i"


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(f"""CREATE TABLE clean AS {build_rows(COLUMNS)}; CREATE TABLE t (LIKE clean);
        CREATE TABLE model (m linreg_model, name text)""")


def load_degenerate_rows(db, rng):
    """Fills the table t with rows in which some columns have boundary values or extreme units."""
    expressions = dict(COLUMNS)
    for name in rng.sample(list(COLUMNS), rng.randrange(4)):
        condition = rng.choice(["i = 1", "i = 9", "i % 2 = 0", "i % 3 = 0", "i > 3", "true"])
        value = rng.choice([*BOUNDARY_CELLS[name], "NULL"])
        if BOUNDARY_CELLS[name] is NUMBERS and rng.randrange(2):
            value = f"{COLUMNS[name]} {rng.choice('*+')} 1e{rng.choice([-150, -20, 15, 150])}"
        expressions[name] = f"CASE WHEN {condition} THEN {value} ELSE {COLUMNS[name]} END"
    limit = rng.choice([1, 2, 7, *[ROW_COUNT] * 7])
    db.execute(f"DELETE FROM t; INSERT INTO t {build_rows(expressions)} LIMIT {limit}")


def draw_terms(rng):
    return rng.choice([" + ", " + ", " + ", " * ", ":"]).join(rng.sample(TERMS, rng.randint(1, 2)))


def draw_fit(rng):
    """Returns a call of linreg_fit. One in ten has an arbitrary value for an option."""
    response, family = rng.choice(FAMILIES)
    instruments = "" if family else rng.choice(INSTRUMENTS)
    formula = f"{response} ~ {draw_terms(rng)} {rng.choice(EFFECTS)} {instruments}"
    options = family | rng.choice(COVARIANCES) | rng.choice(OTHER_OPTIONS)
    if rng.randrange(10) == 0:
        options[rng.choice(OPTION_KEYS)] = rng.choice(JSON_VALUES)
    return f"linreg_fit($${formula}$$, t.*, '{json.dumps(options)}')"


def draw_decayed_fit(rng):
    data = rng.choice(["y, ARRAY[a, b]", "y, v", "y, a", "'y ~ poly(a, 2) * g', t.*",
                       f"$$y ~ {draw_terms(rng)}$$, t.*"])
    half_life = rng.choice(["1e-300", "0.01", "3", "1e300", "'1 microsecond'", "'1 week'"])
    time = "at" if "'" in half_life else rng.choice(["k", "-k", "z", "i"])
    return f"linreg_ewm({data}, {time}, {half_life})"


def run_readers(db, rng, model_query, readers):
    """Applies readers to the first model of model_query. Returns those that raised no error."""
    if not execute_without_fault(db, f"""WITH old AS (DELETE FROM model)
            INSERT INTO model SELECT * FROM ({model_query}) q LIMIT 1 RETURNING 1"""):
        return None
    execute_without_fault(db, """UPDATE model SET name = (
        SELECT term FROM linreg_coefficients(m) ORDER BY md5(term || %s) LIMIT 1) RETURNING 1""",
                          [str(rng.random())])
    return [reader for reader in readers if execute_without_fault(
        db, f"SELECT ({reader})::text FROM model, t WHERE i <= %s",
        [ROW_COUNT if "t.*" in reader else rng.randint(1, 4)]) is not None]


@pytest.mark.parametrize("draw_call", [draw_fit, draw_decayed_fit])
def test_fits_of_degenerate_rows(db, draw_call):
    rng = random.Random(f"{SEED} {draw_call.__name__}")
    statuses = collections.Counter()
    for _ in range(2 * CALL_COUNT):
        load_degenerate_rows(db, rng)
        db.execute(f"""RESET ALL; SET statement_timeout = '20s';
            {PARALLEL_SETTINGS if rng.randrange(20) == 0 else rng.choice(PLANS)}""")
        suffix = rng.choice([*["FROM t"] * 4, "FROM t GROUP BY ROLLUP (flag)",
                             "OVER (ORDER BY i ROWS 19 PRECEDING) FROM t WHERE i < 30"])
        query = f"SELECT {draw_call(rng)} {suffix}"
        models = execute_without_fault(
            db, f"SELECT (m).status, (m).detail FROM ({query} OFFSET 0) q (m)")
        if models:
            statuses[models[-1].status] += 1
            model = build_forged_model(f"'{models[-1].detail}'::linreg_detail")
            readers = rng.sample(READERS, 4)
            assert run_readers(db, rng, f"SELECT {model}", readers) is not None, query
    assert statuses["ok"] > CALL_COUNT / 4 and len(statuses) > 3, statuses


def test_readers_of_forged_models(db):
    rng = random.Random(SEED)
    db.execute("SET statement_timeout = '20s'; DELETE FROM t; INSERT INTO t TABLE clean")
    details = [db.fetch_value(f"SELECT linreg_detail_send(({fit}).detail) FROM t") for fit in FITS]
    for queries in [[f"SELECT {fit} FROM t" for fit in FITS],
                    [f"SELECT {build_forged_model(detail)}" for detail in generate_forged_literals(
                        db, rng, details, "linreg_detail", CALL_COUNT // 2)]]:
        assert {reader for query in queries
                for reader in run_readers(db, rng, query, READERS)} == set(READERS)


def test_fits_of_forged_statistics(db):
    rng = random.Random(SEED)
    db.execute("SET statement_timeout = '20s'")
    values = [db.fetch_value(f"SELECT linreg_stats_send({call}) FROM clean t") for call in [
        "linreg_stats('y ~ a * b + z + g', t.*, w)",
        "linreg_within(linreg_stats('y ~ a + b + z', t.*))",
        "linreg_named(linreg_stats(y, ARRAY[a, b, z, a - b]), 'a', 'b', 'z', 'c')"]]
    success_counts = collections.Counter()
    for stats in generate_forged_literals(db, rng, values, "linreg_stats", 2 * CALL_COUNT):
        first, second = rng.choices([1, 0, -3, *BOUNDARY_NUMBERS[:-2]], k=2)
        lower, upper = rng.choices(NUMBERS, k=2)
        for index, arguments in enumerate([
                "iv(s, 'b', 'z')", "iv(s, 'b', '{a,z}'::text[], false)",
                f"constrained(s, ARRAY['{first} * a + b = {second}', 'z = {second} * b'])",
                f"constrained(s, 'a + {first} * b = {second}', lower => ARRAY[{lower}])",
                f"constrained(s, '{{}}'::text[], '{{-1}}', ARRAY[{upper}], false)"]):
            success_counts[index] += execute_without_fault(
                db, f"""SELECT linreg_summary(linreg_{arguments}::text::linreg_model)
                        FROM (SELECT {stats} AS s) q""") is not None
    assert min(success_counts.values()) > CALL_COUNT / 4, success_counts


@pytest.mark.parametrize("test_df, is_defined", [(1e-310, False), (1e200, True)])
def test_extreme_degrees_of_freedom(db, test_df, is_defined):
    """The first field of the supplement is the number of periods less 1."""
    detail = db.fetch_value("""SELECT linreg_detail_send((linreg_fit('y ~ factor(h)', t.*,
        '{"vcov": "newey_west", "time": "i"}')).detail) FROM clean t""")
    forged = recompute_checksum(
        detail.replace(struct.pack(">d", ROW_COUNT - 1), struct.pack(">d", test_df), 1))
    model = build_forged_model(f"'{encode_base64(forged)}'::linreg_detail")
    assert db.fetch_row(f"""SELECT bool_and(t.p_value IS NOT NULL) AS has_test,
            bool_and(conf_low IS NOT NULL) AS has_interval
        FROM linreg_test({model}, 'factor(h)') t, linreg_coefficients({model})""") == (
            is_defined, is_defined)
