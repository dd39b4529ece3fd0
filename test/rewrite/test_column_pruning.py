"""A formula reads only its own columns, and gives the results and errors of the ordinary plan."""
import contextlib
import random
import re

import psycopg
import pytest

from support.database import PARALLEL_SETTINGS, Database
from support.reference import assert_close

WITHOUT_REWRITES = "SET linreg.enable_column_pruning = off; SET linreg.enable_fused_scan = off"
COMPARED_FIELDS = "terms, coef, n, n_skipped, status, formula"
# PostgreSQL 18 raises this for the whole row of an aliased join under an outer join, even in
# count(q), so such a query has no reference result there.
JOIN_ALIAS_ERROR = ["XX000", "unsupported join alias expression", None]


@pytest.fixture(scope="module", autouse=True)
def tables(db):
    """Creates relations of every kind, with the same rows. The column `unused` is in no formula."""
    db.execute(f"""CREATE TABLE t AS SELECT i AS id, 0 AS dropped, i % 4 AS k,
            '{{}}'::json AS unused, nullif(i * 71 % 97, 5)::float8 AS y,
            (i * 37 % 101)::numeric AS x,
            (i * 13 % 29)::real AS "Z z", 'g' || i % 3 AS g, 1 + i % 3 AS w
            FROM generate_series(1, 120) i;
        ALTER TABLE t DROP dropped; CREATE INDEX ON t (k);
        CREATE TABLE dim AS SELECT i AS key, i % 2 AS size FROM generate_series(1, 5) i;
        CREATE VIEW plain_view AS SELECT * FROM t;
        CREATE VIEW barrier_view WITH (security_barrier) AS SELECT * FROM t WHERE id > 0;
        CREATE FUNCTION get_rows() RETURNS SETOF t LANGUAGE sql AS 'TABLE t';
        CREATE TABLE parent (LIKE t); CREATE TABLE child (extra int, LIKE t);
        ALTER TABLE child INHERIT parent; INSERT INTO parent SELECT * FROM t WHERE id < 50;
        INSERT INTO child SELECT 0, * FROM t WHERE id >= 50;
        CREATE TABLE low AS SELECT * FROM t WHERE k < 2;
        CREATE TABLE high AS SELECT * FROM t WHERE k >= 2;
        CREATE TABLE reordered AS SELECT w, g, "Z z", x, y, unused, k, id FROM low;
        CREATE TABLE partitioned (LIKE t) PARTITION BY LIST (k);
        ALTER TABLE partitioned ATTACH PARTITION reordered FOR VALUES IN (0, 1);
        ALTER TABLE partitioned ATTACH PARTITION high FOR VALUES IN (2, 3);
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw OPTIONS (extensions 'linreg',
            host '{db.connection.info.host}', port '{db.connection.info.port}', dbname '{db.name}');
        CREATE USER MAPPING FOR CURRENT_USER SERVER self;
        CREATE SCHEMA remote""")
    db.execute("""IMPORT FOREIGN SCHEMA public LIMIT TO (t, low, high) FROM SERVER self INTO remote;
        CREATE TABLE sharded (LIKE t) PARTITION BY LIST (k);
        ALTER TABLE sharded ATTACH PARTITION remote.low FOR VALUES IN (0, 1);
        CREATE TABLE local_shard PARTITION OF sharded FOR VALUES IN (2, 3);
        INSERT INTO local_shard TABLE high; ANALYZE t, dim, partitioned, parent, child""")


@contextlib.contextmanager
def connect(db, settings="SELECT"):
    """Yields a new connection to `db`, which has not loaded the library."""
    connection = Database(db.name)
    with connection.connection:
        connection.execute(settings)
        yield connection


def get_outcome(db, query):
    """Returns the rows of `query`, or the fields of its error."""
    try:
        return [tuple(row) for row in db.fetch_rows(query)]
    except psycopg.Error as error:
        assert error.sqlstate, "the connection was lost"
        return [error.sqlstate, error.diag.message_primary, error.diag.message_hint]


RELATIONS = [
    "t", "plain_view", "barrier_view", "get_rows()", "parent", "partitioned", "remote.t", "sharded",
    "(SELECT * FROM t)", "(SELECT * FROM t OFFSET 0)", "(SELECT * FROM low UNION ALL TABLE high)",
    '(SELECT id, k, unused, x AS y, y AS x, "Z z" + 1 AS "Z z", g, w FROM partitioned)',
    "(t JOIN dim d ON k = d.key)", "(SELECT * FROM dim LEFT JOIN t ON k = key)", "cte"]
JOINS = [
    "{} q", "{} q", "{} q JOIN dim ON q.k = dim.key", "{} q LEFT JOIN dim ON q.k = dim.key",
    "dim LEFT JOIN {} q ON q.k = dim.key", "{} q RIGHT JOIN dim ON q.k = dim.key AND q.id > 9",
    "dim FULL JOIN {} q ON q.k = dim.key", "dim LEFT JOIN {} q ON coalesce(q.k, 0) = dim.key",
    "{} q JOIN partitioned p ON q.k = p.k AND q.id = p.id",
    "{} q WHERE q.k IN (SELECT key FROM dim)", "{} q WHERE q::text <> ''"]
FORMULAS = [
    "y ~ x", 'Y ~ X + "Z z"', "y ~ log(x + 1) * g", "y ~ factor(g, ref = ''g1'') + k", "y ~ 1",
    "y ~ . - unused"]
INVALID_FORMULAS = ["y ~ x + idd", "y ~ x + temperature", "y ~ unused", 'y ~ "x', "y ~ x +"]
CALLS = ["linreg('{}', q.*)", "linreg('{}', q.*, q.w)", "linreg('{}', q) FILTER (WHERE q.id > 7)"]
QUERIES = [
    "SELECT 0, {call} FROM {source}",
    "SELECT q.k, {call} FROM {source} GROUP BY 1",
    "SELECT q.k, {call} FROM {source} GROUP BY 1 HAVING ({call}).n >= 0 ORDER BY ({call}).n",
    "SELECT (q.k, q.g, grouping(q.k, q.g))::text, {call} FROM {source} GROUP BY ROLLUP (q.k, q.g)",
    "SELECT (q.g, max(length(q::text)), avg(q.x))::text, {call} FROM {source} GROUP BY q.g",
    "SELECT DISTINCT ON (q.k) q.k, {call} OVER (PARTITION BY q.k) FROM {source}"]
PLANNER_SETTINGS = [
    "SELECT", PARALLEL_SETTINGS, "SET enable_hashjoin = off; SET enable_hashagg = off",
    "SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_seqscan = off",
    "SET enable_partitionwise_aggregate = on; SET enable_partitionwise_join = on"]


def generate_query(generator, formula):
    query = generator.choice(QUERIES).format(
        call=generator.choice(CALLS).format(formula),
        source=generator.choice(JOINS).format(generator.choice(RELATIONS)))
    return f"""WITH cte AS MATERIALIZED (TABLE t) SELECT key, {COMPARED_FIELDS}
        FROM ({query} OFFSET 0) result (key, m), LATERAL (SELECT (m).*) fields ORDER BY key"""


@pytest.mark.parametrize("seed", range(len(PLANNER_SETTINGS)))
def test_generated_queries_agree_with_and_without_rewrites(db, seed):
    generator = random.Random(seed)
    settings = PLANNER_SETTINGS[seed]
    db.execute(settings)
    with connect(db, WITHOUT_REWRITES) as ordinary:
        for _ in range(24):
            formula = generator.choice(5 * FORMULAS + INVALID_FORMULAS)
            query = generate_query(generator, formula)
            expected = get_outcome(ordinary, query)
            if expected == JOIN_ALIAS_ERROR:
                actual = get_outcome(db, query)
                assert actual == expected or isinstance(actual[0], tuple), (query, actual)
                continue
            assert isinstance(expected[0], tuple) == (formula in FORMULAS), (query, expected)
            assert_close(get_outcome(db, query), expected, absolute=1e-9, where=query)
            with connect(db, settings) as first:
                assert_close(get_outcome(first, query), expected, absolute=1e-9, where=query)


def assert_is_pruned(plan):
    # A scan can return its tuples without a projection, and then lists every column.
    plan = re.sub(r"(Seq|Foreign) Scan.*\n.*Output: .*unused.*", "", plan)
    outputs = [line for line in plan.splitlines() if "Output:" in line or "Remote SQL:" in line]
    assert outputs and not any(re.search(r"unused|\.\*", line) for line in outputs), plan


@pytest.mark.parametrize("is_first_query", [False, True])
@pytest.mark.parametrize("source", [
    "t q GROUP BY ROLLUP (k, g)", "partitioned q GROUP BY ROLLUP (k, g)",
    "t q JOIN dim ON k = key", "(t JOIN dim ON k = key) q", "remote.t q",
    "(SELECT * FROM t JOIN dim ON k = key) q"])
def test_aggregates_read_only_their_columns(db, source, is_first_query):
    query = f"SELECT linreg('y ~ x', q.*) FROM {source}"
    with connect(db, "SELECT" if is_first_query else "LOAD 'linreg'") as connection:
        assert_is_pruned(connection.explain(query, "VERBOSE, COSTS OFF"))


@pytest.mark.parametrize("query", [
    "SELECT linreg_coef('y ~ x', t.*) OVER (ORDER BY id) FROM t",
    "SELECT linreg_coef(data => t.*, formula => 'y ~ ' || 'x') OVER (ORDER BY id) FROM t",
    "SELECT linreg_quantile('y ~ x', q.*, 0.5) FROM barrier_view q",
    "SELECT linreg('y ~ x', r.*) FROM dim LEFT JOIN remote.t r ON k = key",
    """SELECT linreg_fit('y ~ I(g == "g1") | k', q.*, '{"cluster": ["W"], "vcov": "cluster"}')
        FROM barrier_view q""",
    "EXECUTE fit('y ~ x')"])
def test_other_plans_read_only_the_columns_of_the_formula(db, query):
    db.execute("""LOAD 'linreg'; DEALLOCATE ALL;
        PREPARE fit AS SELECT linreg_coef($1, t.*) OVER (ORDER BY id) FROM t""")
    assert_is_pruned(db.explain(query, "VERBOSE, COSTS OFF"))
    db.execute("SET linreg.enable_column_pruning = off")
    assert re.search(r"unused|\.\*", db.explain(query, "VERBOSE, COSTS OFF"))


def test_a_generic_plan_serves_every_formula(db):
    db.execute("""SET plan_cache_mode = force_generic_plan; DEALLOCATE ALL;
        PREPARE fit AS SELECT linreg_coef($1, t.*) FROM t JOIN dim ON k = key""")
    for formula in "y ~ x", "y ~ w + g":
        assert db.fetch_value(f"EXECUTE fit('{formula}')") == db.fetch_value(
            f"SELECT linreg_coef('{formula}', t.*) FROM t JOIN dim ON k = key")


@pytest.mark.parametrize("query", [
    "SELECT linreg_coef(DISTINCT 'y ~ x', q.*) FROM (SELECT y, x, w FROM t, dim WHERE w <= key) q",
    "SELECT linreg_coef('y ~ x', d.*) OVER () FROM (SELECT y, x, w FROM t) d GROUP BY d.*",
    "SELECT linreg_coef('y ~ x', q.*) FROM t q (a, b, c, x, y) GROUP BY ROLLUP (b) ORDER BY b",
    "SELECT linreg_coef('y ~ x', q.*) FROM (TABLE t) q (a, b, c, x, y) JOIN dim ON b = key",
    "SELECT linreg_coef('y ~ x', q.*) FROM (SELECT y, x, w AS \"X\" FROM t) q JOIN dim ON true",
    "SELECT linreg_coef('y ~ x', q.*) FROM (SELECT y, x, w AS x FROM t) q JOIN dim ON true",
    "SELECT linreg_coef('y ~ \"x', t.*) FROM t JOIN dim ON k = -key",
    *(f"SELECT (linreg_fit('y ~ x | g', t.*, '{options}')).std_err FROM t JOIN dim ON k = key"
      for options in ['{"cluster": ["K", "Z z"], "weights": "w"}', '{"cluster": "idd"}']),
    "SELECT linreg_coef('y ~ Q(''idd'')', t.*) FROM t JOIN dim ON k = key",
    "SELECT (SELECT linreg_coef('y ~ x', t.*)) FROM t",
    """SELECT (linreg('y ~ x', t.*)).terms FROM dim LEFT JOIN t ON k = key
        GROUP BY key ORDER BY key"""])
def test_special_cases_agree_with_the_ordinary_plan(db, query):
    db.execute("LOAD 'linreg'")
    actual = get_outcome(db, query)
    db.execute(WITHOUT_REWRITES)
    assert actual == get_outcome(db, query)


@pytest.fixture
def role(db):
    name = f"{db.name}_reader"
    db.execute(f"CREATE ROLE {name}; GRANT SELECT ON dim TO {name}")
    yield name
    db.execute(f"RESET ROLE; DROP OWNED BY {name}; DROP ROLE {name}")


SECURED_QUERIES = [
    "SELECT (linreg('y ~ x', t.*)).n FROM t GROUP BY GROUPING SETS ((), ()) LIMIT 1",
    "SELECT (linreg('y ~ x', t.*)).n FROM t JOIN dim ON key = 1",
    "SELECT (linreg('y ~ x', t.*) OVER ()).n FROM t LIMIT 1"]


@pytest.mark.parametrize("query", SECURED_QUERIES)
def test_a_row_requires_the_privilege_on_every_column(db, role, query):
    db.execute(f"GRANT SELECT (y, x) ON t TO {role}")
    for load in "", "LOAD 'linreg';":
        with connect(db, f"{load} SET ROLE {role}") as connection:
            assert connection.expect_error(query).sqlstate == "42501"
    db.execute(f'GRANT SELECT (id, k, unused, "Z z", g, w) ON t TO {role}; SET ROLE {role}')
    assert db.fetch_value(query) == db.fetch_value("SELECT count(y) FROM t")


@pytest.mark.parametrize("query", SECURED_QUERIES)
def test_row_security_applies_to_a_column_outside_the_formula(db, role, query):
    expected = db.fetch_value("SELECT count(y) FROM t WHERE w = 1")
    db.execute(f"""GRANT SELECT ON t TO {role}; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY light ON t TO {role} USING (w = 1)""")
    for load in "", "LOAD 'linreg';":
        with connect(db, f"{load} SET ROLE {role}") as connection:
            assert connection.fetch_value(query) == expected
    db.execute("ALTER TABLE t DISABLE ROW LEVEL SECURITY")


def test_linreg_row_equals_a_row_expression(db):
    db.execute("CREATE TABLE long_text AS SELECT string_agg(md5(i::text), '') AS s "
               "FROM generate_series(1, 400) i")
    for fields in "k::int2, y, k > 1, id::int8", 'x, g, "Z z", s':
        assert db.fetch_value(f"""SELECT bool_and(
            linreg_row('{{a,b,c,d}}', {fields})::text = ROW({fields})::text) FROM t, long_text""")
    assert db.fetch_value("""SELECT to_json(linreg_row('{a,"b, c"}', 1, true))""") == {
        "a": 1, "b, c": True}


@pytest.mark.parametrize("names, sqlstate", [
    ("'{a}'", "22023"), ("'{a,NULL}'", "22004"), ("'a,b'", "22P02"), ("NULL", "22023"),
    (f"'{{a,{'b' * 64}}}'", "42622"), ("(SELECT '{a,b}'::linreg_column_names)", "22023")])
def test_linreg_row_rejects_invalid_names(db, names, sqlstate):
    assert db.expect_error(f"SELECT linreg_row({names}, y, x) FROM t").sqlstate == sqlstate
