"""A backend's memory does not grow with the number of calls."""
import pytest

from support import FULL_LENGTH
from support.calls import CALLS, FITS_QUERY, ROWS, build_standalone_query
from support.memory import MB, read_process_memory

# Allows for catalog cache changes, which autovacuum can cause at any time.
TOLERANCE_BYTES = 8192

# Each covariance and estimator of linreg_fit that CALLS lacks.
FIT_CALLS = [f"SELECT linreg_fit('{formula}', t.*, '{{{options}}}') AS v FROM t"
             for formula, options in [
                 ("y ~ a + c", '"vcov": "HC3", "weights": "w"'),
                 ("y ~ i | c + w", '"cluster": ["g", "a^w"]'),
                 ("y ~ i | c", '"vcov": "CR3", "cluster": "c"'),
                 ("y ~ ns(i, df = 2)", '"vcov": "newey_west", "time": "i", "unit": "c"'),
                 ("y ~ 1 | w | a ~ i", '"vcov": "driscoll_kraay", "time": "g"'),
                 ("I(i %% 5 > 2) ~ y | c", '"family": "binomial"'),
                 ("I(i > 6) ~ i + y", '"family": "binomial", "link": "probit"')]]

FAILING_CALLS = [
    "SELECT linreg(y, x[:1 + i / 12]) FROM t",
    "SELECT linreg('y ~ a + c', t.*, 11 - i) FROM t",
    "SELECT linreg('y ~ a + unknown', t.*) FROM t",
    "SELECT linreg_quantile(y, x, 0.5, 11 - i) FROM t",
    "SELECT linreg_newey_west(m, y, x[:2 - i / 12], i, 2) FROM f, t",
    "SELECT linreg_coef(y, x, 11 - i) OVER (ROWS 3 PRECEDING) FROM t",
    "SELECT part - s FROM f",
    "SELECT linreg_stepwise(s, keep => 'unknown') FROM f",
    "SELECT linreg_path(s, lambdas => '{1, -1}') FROM f",
    "SELECT left(s::text, 100)::linreg_stats FROM f",
    """SELECT linreg_fit('y ~ a | c', t.*, '{"weights": "v"}')
       FROM (SELECT *, 11 - i AS v FROM t) t""",
    """SELECT linreg_fit('y ~ a | c', t.*, '{"vcov": "CR3", "cluster": "w"}') FROM t""",
    "SELECT linreg_ewm(y, x, i, 1 + i / 12) FROM t",
    "SELECT linreg_classification_score(i / 11.0, 0.5, 11 - i) FROM t",
    "SELECT linreg_constrained(s, ARRAY['x1 = 1', 'x1 = 2']) FROM f",
    "SELECT linreg_table(ARRAY[m, fm, NULL]) FROM f",
    """SELECT linreg_predict(fm, '{"a": 1, "c": []}'::jsonb) FROM f""",
]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(f"CREATE TABLE t AS {ROWS.format(shift=0)}; CREATE TABLE f AS {FITS_QUERY}")
    # sum_memory excludes the memory of its own query, which has one row per memory context and
    # therefore per cache entry.
    db.execute("""CREATE FUNCTION sum_memory(cached boolean) RETURNS bigint VOLATILE RETURN (
            SELECT coalesce(sum(used_bytes), 0) FROM pg_backend_memory_contexts
            WHERE name LIKE 'linreg cache%' = cached AND name <> 'pg_get_backend_memory_contexts'
                AND NOT (name ~ '^(ExecutorState|ExprContext|tuplestore)' AND level > 1 + (
                    SELECT min(level) FROM pg_backend_memory_contexts
                    WHERE name = 'ExecutorState')));
        CREATE FUNCTION repeat_calls(calls text[], times int) RETURNS int LANGUAGE plpgsql AS $$
        DECLARE call text; failures int := 0;
        BEGIN
            FOR i IN 1..times LOOP
                FOREACH call IN ARRAY calls LOOP
                    BEGIN EXECUTE call;
                    EXCEPTION WHEN OTHERS THEN failures := failures + 1; END;
                END LOOP;
            END LOOP;
            RETURN failures;
        END $$""")


def test_repeated_statements_do_not_leak(db):
    """With LINREG_FULL=1, executes a million calls."""
    calls = CALLS + FIT_CALLS + FAILING_CALLS

    def run_batch(iteration_count=20):
        assert db.fetch_value("SELECT repeat_calls(%s, %s)",
                              [calls, iteration_count]) == iteration_count * len(FAILING_CALLS)
        return db.fetch_value("SELECT sum_memory(false) + sum_memory(true)"), read_process_memory(
            db, "RssAnon")

    run_batch()
    first_allocated, first_resident = run_batch()
    for _ in range(1_000_000 // (20 * len(calls)) + 1 if FULL_LENGTH else 10):
        allocated, resident = run_batch()
    print(f"growth: {allocated - first_allocated} bytes, {resident - first_resident} resident")
    assert allocated - first_allocated < TOLERANCE_BYTES
    assert resident - first_resident < MB


def assert_constant_memory(db, expression, iteration_count):
    """Evaluates expression for k = 1..iteration_count in one statement, sampling memory use."""
    db.execute("SET jit = off")
    _, early, late = db.fetch_rows(f"""
        SELECT sum_memory(false) AS plain, sum_memory(true) AS cached
        FROM (SELECT k, {expression} AS v FROM (SELECT generate_series(1, {iteration_count}) k) s
            OFFSET 0) q
        WHERE num_nulls(v) + k IN (1, {iteration_count // 5}, {iteration_count})""")
    assert late.plain - early.plain < TOLERANCE_BYTES
    assert late.cached < db.fetch_value(
        """SELECT pg_size_bytes(current_setting('work_mem'))
        * current_setting('hash_mem_multiplier')::float8""") + MB // 4


@pytest.mark.parametrize("call", CALLS + FIT_CALLS,
                         ids=lambda call: call[7:call.index(" AS v")])
def test_many_calls_in_one_statement(db, call):
    """Each evaluation of call has distinct rows, statistics and models."""
    assert_constant_memory(db, f"({build_standalone_query(call, shift='k / 8.0')})",
                           5000 if FULL_LENGTH else 400)


@pytest.mark.parametrize("expression", [
    "linreg_predict(linreg(k, ARRAY[k % 7]) OVER (ROWS 9 PRECEDING), 1)",
    "linreg_predict(linreg('k ~ factor(k / 1e9 * 0)', s.*) OVER (ROWS 3 PRECEDING), s.*)",
    "linreg_predict((SELECT m FROM f), format('{%s, 1}', k))",
    "(SELECT linreg_coef(format('y ~ I(a + %s)', k), t.*) FROM t)",
    """(SELECT linreg_fit(format('y ~ I(a + %s)', k), t.*, '{"vcov": "HC1"}') FROM t)""",
    "linreg_contrast((SELECT m FROM f), format('x1 + %s', k))",
    "linreg_predict((SELECT fm FROM f), jsonb_build_object('a', k, 'c', 'c1'))",
], ids=["model", "formula model", "literal", "formula", "fit formula", "contrast", "json"])
def test_distinct_argument_on_every_row(db, expression):
    assert_constant_memory(db, expression, 1_000_000 if FULL_LENGTH else 10_000)
