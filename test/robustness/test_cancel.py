"""Every long computation can be canceled, at the limit of 2,000 terms.

With LINREG_FULL=1, each computation also runs for up to 30 s under test/modules/cancel_probe.c, and
its cancel latency in CPU time must not exceed MAX_CANCEL_LATENCY_MS. pytest -s prints the
latencies.
"""
import contextlib
import json
import threading

import psycopg
import pytest

from support import FULL_LENGTH
from support.database import PARALLEL_SETTINGS, list_temporary_files
from support.modules import build_module

MAX_CANCEL_LATENCY_MS = 1000

ROWS = "FROM wide, fitted"
MANY_ROWS = "FROM wide, generate_series(1, 10)"
FUSED = "FROM narrow t"
WIDE_GROUPS = "FROM (SELECT *, i % 3 AS g, i % 7 AS h, x[2:] AS z FROM wide) t"
# Ten million levels, which is the limit: in f alone, or in the chain of g and h.
TALL = """FROM (SELECT i::float8 AS y, i % 7 AS a, i % 3 = 0 AS p, i / 2 AS f, i / 4 AS g,
    (i + 2) / 4 AS h, i::bigint * i % 999983 AS c
    FROM (SELECT generate_series(0, 19999990) i) s) t"""
# A graph of levels that is neither a chain nor well connected.
GRID = """FROM (SELECT random() AS y, random() AS a, random() < 0.5 AS p, i / 6 AS g,
    i / 6 + (ARRAY[0, 0, 1, 1, 700, 700])[i % 6 + 1] AS h, i % 1009 AS c
    FROM (SELECT generate_series(0, 2999999) i) s) t"""


def build_fit(formula, source, **options):
    return f"linreg_fit('{formula}', t.*, '{json.dumps(options)}')", source


# Maps a name to (expression, FROM clause).
COMPUTATIONS = {
    "scan": ("linreg_stats(y, x)", MANY_ROWS),
    "weighted scan": ("linreg_stats(y, x, 1 + i % 3)", MANY_ROWS),
    "fused scan": ("linreg_stats('y ~ poly(a, 40):poly(b, 50)', t.*)", FUSED),
    "fused groups": ("linreg_stats('y ~ poly(a, 40):poly(b, 50)', t.*)", f"{FUSED} GROUP BY h"),
    "levels": ("linreg('y ~ a + factor(g)', t.*)", FUSED),
    "window": ("linreg_coef(y, x) OVER (ORDER BY i ROWS BETWEEN 2 PRECEDING AND 500 FOLLOWING)",
               "FROM wide"),
    "multi": ("linreg_multi(x[:15], x)", "FROM wide"),
    "many responses": ("linreg_multi(x[:1000], x[1001:1250])", "FROM wide"),
    "merge": ("linreg_merge(s)", "FROM fitted, generate_series(1, 50)"),
    "ols": ("linreg_ols(s)", "FROM fitted"),
    "renamed model": ("linreg_named(m, VARIADIC names)", "FROM fitted"),
    "forward": ("linreg_stepwise(s, 'forward')", "FROM fitted"),
    "backward": ("linreg_stepwise(s, 'backward')", "FROM fitted"),
    "mixed": ("linreg_stepwise(s, 'mixed', 'p', 0.5, 0.6)", "FROM fitted"),
    "trace": ("linreg_stepwise_trace(s, 'backward', 'bic')", "FROM fitted"),
    "best pairs": ("linreg_best_subsets(s, max_terms => 2)", "FROM fitted"),
    "best subsets": ("linreg_best_subsets(s, keep => names[51:])", "FROM fitted"),
    "ridge": ("linreg_ridge(s, 0.1)", "FROM fitted"),
    "lasso": ("linreg_lasso(s, 1e-5)", "FROM fitted"),
    "elastic net": ("linreg_elastic_net(s, 1e-5, 0.5, lower => array_fill(0, '{2000}'))",
                    "FROM fitted"),
    "path": ("linreg_path(s, lambdas => '{1e-3, 1e-4, 1e-5}')", "FROM fitted"),
    "ridge path": ("linreg_path(s, 0, n_lambdas => 3)", "FROM fitted"),
    "cv": ("linreg_cv(ARRAY[s, s, s], n_lambdas => 3)", "FROM fitted"),
    "sequential cv": ("linreg_cv(ARRAY[s, s], lambdas => '{0}', fold_order => '{1, 2}')",
                      "FROM fitted"),
    "coefficients": ("linreg_coefficients(m)", "FROM fitted"),
    "vcov": ("linreg_vcov(m)", "FROM fitted"),
    "summary": ("linreg_summary(m)", "FROM fitted"),
    "test of terms": ("linreg_test(m, names)", "FROM fitted"),
    "test of a matrix": ("linreg_test(m, ARRAY(SELECT y || x FROM wide LIMIT 2000))",
                         "FROM fitted"),
    "anova": ("linreg_anova(m)", "FROM fitted"),
    "constrained": ("linreg_constrained(s, names[1] || ' = 1', upper => '{9}')", "FROM fitted"),
    "vif": ("linreg_vif(m)", "FROM fitted"),
    "condition number": ("linreg_condition_number(m)", "FROM fitted"),
    "interval": ("linreg_interval(m, x)", ROWS),
    "influence": ("linreg_influence(m, y, x)", ROWS),
    "robust": ("linreg_robust(m, y, x, 'HC3')", ROWS),
    "newey-west": ("linreg_newey_west(m, y, x, i, 100)", ROWS),
    "check": ("linreg_check(m, y, x)", ROWS),
    "plot": ("linreg_plot(m, y, x)", ROWS),
    "clustered": ("linreg_clustered(s)", "FROM fitted, generate_series(1, 3)"),
    "quantile": ("linreg_quantile(y, x, 0.5)", "FROM wide"),
    "minimax": ("linreg_minimax(y, x)", "FROM wide"),
    "quantile of levels": ("linreg_quantile('y ~ a + factor(g)', t.*, 0.5)", FUSED),
    "fit statistics": build_fit("y ~ x", WIDE_GROUPS),
    "fit HC3": build_fit("y ~ x | g", WIDE_GROUPS, vcov="HC3"),
    "fit clusters": build_fit("y ~ x | g + h", WIDE_GROUPS, cluster=["g", "h", "i"]),
    "fit jackknife": build_fit("y ~ x", WIDE_GROUPS, vcov="CR3", cluster="g"),
    "fit newey-west": build_fit("y ~ x", WIDE_GROUPS, vcov="newey_west", time="i", unit="g"),
    "fit driscoll-kraay": build_fit("y ~ x", WIDE_GROUPS, vcov="driscoll_kraay", time="h"),
    "fit lags": build_fit("y ~ a", FUSED, vcov="newey_west", time="b", unit="h", lags=8_000_000),
    "fit instruments": build_fit(
        "y ~ 1 | g | {} ~ {}".format(*(" + ".join(f"x[{j}]" for j in range(first, first + 1000))
                                       for first in [1, 1001])), WIDE_GROUPS, vcov="HC1"),
    "fit logit": build_fit("I(y > 0.5) ~ x", WIDE_GROUPS, family="binomial"),
    "fit probit": build_fit("I(y > 0.9) ~ factor(g)", FUSED, family="binomial", link="probit"),
    "fit poisson": build_fit("y ~ x | g", WIDE_GROUPS, family="poisson"),
    "fit knots": build_fit("y ~ ns(a, df = 200):bs(b, df = 10)", FUSED),
    "iv": ("linreg_iv(s, names[:1000], names[1001:])", "FROM fitted"),
    "ewm": ("linreg_ewm(y, x, i, 5000)", "FROM wide"),
    "ewm window": ("linreg_ewm_coef(y, x, i, 50) OVER ()", "FROM wide"),
    "sequential anova": ("linreg_anova(m, 1)", "FROM fitted"),
    "compare": ("linreg_compare(linreg_ols(linreg_subset(s, names[2:])), m)", "FROM fitted"),
    "contrast": ("linreg_contrast(m, array_to_string(names, ' + '))", "FROM fitted"),
    "equalities": ("linreg_constrained(s, ARRAY(SELECT format('x%s + x%s = x1', i, i + 1) "
                   "FROM generate_series(2, 1900) i))", "FROM fitted"),
    "table": ("linreg_table(ARRAY[m, m])", "FROM fitted"),
    "coefficient plot": ("linreg_plot_coefficients(m)", "FROM fitted"),
    "json": ("linreg_to_json(m)", "FROM fitted"),
}

# These finish too quickly for a reliable statement_timeout test, or have an expensive setup.
LATENCY_ONLY_COMPUTATIONS = {
    "text of statistics": ("s::text::linreg_stats", "FROM fitted"),
    # Not the whole model: PostgreSQL's record_out and record_in check no interrupts.
    "text of a detail": ("(m).detail::text::linreg_detail", "FROM fitted"),
    "storing": ("store(s)", "FROM levels"),
    "binary output": ("record_send(m)", "FROM fitted"),
    "operators": ("linreg_within(linreg_subset(s + s - s, names))", "FROM fitted"),
    "correlation": ("linreg_correlation(s)", "FROM fitted"),
    "long formula": ("linreg_stats('y ~ a' || repeat(' + a * b', 12000), t.*)", FUSED),
    "long arithmetic": ("linreg_stats('y ~ I(a' || repeat('+log(a)^999', 9000) || ')', t.*)",
                        FUSED),
    "durbin-watson": ("linreg_durbin_watson(y, a)", f"{FUSED}, generate_series(1, 100)"),
    "robust vcov": ("linreg_vcov(m)", "FROM robust"),
    "robust summary": ("linreg_summary(m)", "FROM robust"),
    "robust test": ("linreg_test(m, (m).terms)", "FROM robust"),
    "robust text": ("(m).detail::text::linreg_detail", "FROM robust"),
    "robust anova": ("linreg_anova(m)", "FROM robust"),
    "metrics": ("linreg_metrics(m)", "FROM fitted"),
    "classification score": ("linreg_classification_score(p, c / 1e6::float8)", TALL),
    "long option": ("linreg_fit('y ~ a', t.*, jsonb_build_object('cluster', "
                    "repeat('g + ', 25000) || 'g'))", FUSED),
    "levels of one effect": build_fit("y ~ a | f", TALL, cluster="f"),
    "levels of a chain": build_fit("y ~ a | g + h", TALL),
    "levels of a combination": build_fit("y ~ a | g^h", TALL),
    "levels of a grid": build_fit("y ~ a | g + h + c", GRID, cluster=["g", "c"]),
    "levels of a logit": build_fit("p ~ a | g + h", GRID, family="binomial"),
    "singletons": build_fit("y ~ a | f + g", "FROM (SELECT i AS y, i % 7 AS a, i / 2 AS f, "
                            "(i + 1) / 2 AS g FROM generate_series(1, 9999990) i) t"),
    "sorted rows": build_fit("y ~ ns(c, df = 9)", GRID, vcov="driscoll_kraay", time="h"),
    "effects as rows": ("linreg_fixed_effects(m)", "FROM absorbed"),
    "effects in predict": ("""linreg_predict(m, '{"a": 1, "f": 1}'::jsonb)""", "FROM absorbed"),
    "effects as text": ("(m).detail::text::linreg_detail", "FROM absorbed"),
    "exported effects": ("linreg_to_sql(linreg_fit('y ~ a | g', t.*))", f"{GRID} WHERE g < 100000"),
}


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute("""SELECT setseed(0.5); CREATE SEQUENCE finished;
        CREATE TABLE wide AS SELECT i, random() AS y,
            ARRAY(SELECT random() FROM generate_series(i, i + 1999)) AS x
        FROM generate_series(1, 2100) i;
        CREATE TABLE narrow AS SELECT random() AS y, 1 + random() / 9 AS a, 1 + random() / 9 AS b,
            i % 1999 AS g, i % 4 AS h FROM generate_series(1, 20000) i;
        CREATE TABLE fitted (s linreg_stats, m linreg_model, names text[]);
        ALTER TABLE fitted ALTER s SET STORAGE external, ALTER m SET STORAGE external;
        INSERT INTO fitted SELECT m, m, (m).terms[2:] FROM (SELECT linreg(y, x) m FROM wide) q;
        ANALYZE""")


@pytest.fixture(autouse=True)
def disable_parallel_plans(db):
    db.execute("SET max_parallel_workers_per_gather = 0; SET jit = off; SET enable_sort = off")


def build_statement(expression, source):
    """The executor checks no interrupts between expression and nextval, so linreg must."""
    return f"SELECT num_nulls({expression}) + nextval('finished') {source}"


@pytest.mark.parametrize("name", COMPUTATIONS)
def test_statement_timeout(db, name):
    start_value = db.fetch_value("SELECT nextval('finished')")
    if name.startswith("fused"):
        assert "Custom Scan" in db.explain(build_statement(*COMPUTATIONS[name]))
    db.execute("SET statement_timeout = '120ms'")
    assert db.expect_error(build_statement(*COMPUTATIONS[name])).sqlstate == "57014"
    db.execute("RESET statement_timeout")
    assert db.fetch_value("SELECT nextval('finished')") == start_value + 1
    assert list_temporary_files() == []


@pytest.mark.parametrize("settings", ["SET linreg.enable_fused_scan = off", PARALLEL_SETTINGS])
@pytest.mark.parametrize("formula, options", [
    ("y ~ ns(a, df = 3) | g + h", {"cluster": ["g", "b"]}),
    ("I(y > 0.5) ~ a | g^h", {"family": "binomial", "vcov": "driscoll_kraay", "time": "b"})])
def test_timeout_in_any_phase_leaves_no_temporary_file(db, settings, formula, options):
    """The statement repeats the fit, so each timeout interrupts it at an arbitrary point."""
    expression, source = build_fit(formula, FUSED, **options)
    db.execute(f"{settings}; SET work_mem = '64kB'")
    for timeout_ms in range(5, 400 if FULL_LENGTH else 100, 23):
        db.execute(f"SET statement_timeout = {timeout_ms}")
        assert db.expect_error(f"""DO $$ BEGIN LOOP
            PERFORM {expression} {source}; END LOOP; END $$""").sqlstate == "57014"
        assert list_temporary_files() == []


def test_cancel_request(db):
    timer = threading.Timer(0.3, db.connection.cancel)
    timer.start()
    error = db.expect_error(build_statement(*COMPUTATIONS["quantile"]))
    timer.join()
    assert (error.sqlstate, "user request" in error.message_primary) == ("57014", True)
    assert db.fetch_value("SELECT (linreg_quantile(i, i, 0.5)).coef[2] FROM wide") == 1


if FULL_LENGTH:
    @pytest.fixture(scope="module")
    def probe(db):
        library = build_module("cancel_probe")
        db.execute(f"""CREATE FUNCTION probe_start(int) RETURNS void AS '{library}' LANGUAGE c;
            CREATE FUNCTION probe_stop() RETURNS int AS '{library}' LANGUAGE c;
            CREATE TABLE robust AS SELECT linreg_robust(m, y, x, 'HC1') m {ROWS};
            CREATE TABLE levels (s linreg_stats);
            ALTER TABLE levels ALTER s SET STORAGE external;
            INSERT INTO levels SELECT linreg_stats('y ~ a + factor(g)', t.*) {FUSED};
            CREATE TABLE absorbed (m linreg_model);
            ALTER TABLE absorbed ALTER m SET STORAGE external;
            INSERT INTO absorbed SELECT linreg_fit('y ~ a | f', t.*) {TALL};
            CREATE TABLE compressed (s linreg_stats);
            CREATE FUNCTION store(s linreg_stats) RETURNS int LANGUAGE sql
                AS 'INSERT INTO compressed VALUES (s) RETURNING 1'""")

    def measure_cancel_latency_ms(db, sql):
        """Executes sql for at most 30 s of CPU time, and returns its maximum cancel latency."""
        db.execute("SELECT probe_start(30000)")
        try:
            with contextlib.suppress(psycopg.errors.QueryCanceled):
                db.execute(sql)
        finally:
            latency_ms = db.fetch_value("SELECT probe_stop()")
        return latency_ms

    def test_probe_detects_an_uninterruptible_function(db, probe):
        """md5 does not check for interrupts."""
        assert measure_cancel_latency_ms(db, "SELECT md5(repeat(repeat('x', 1000), 200000))") >= 100

    @pytest.mark.parametrize("name", COMPUTATIONS | LATENCY_ONLY_COMPUTATIONS)
    def test_cancel_latency_is_bounded(db, probe, name):
        sql = build_statement(*(COMPUTATIONS | LATENCY_ONLY_COMPUTATIONS)[name])
        latency_ms = measure_cancel_latency_ms(db, sql)
        print(f"\n{name}: {latency_ms} ms", flush=True)
        assert 0 < latency_ms <= MAX_CANCEL_LATENCY_MS
        assert list_temporary_files() == []
