"""The fused scan returns the same results and errors as the ordinary plan."""
import os
import random
import re
import subprocess

import psycopg
import pytest

from support.database import PARALLEL_SETTINGS, Database
from support.fused_scan import (FUSED_NODE, assert_same_error, assert_same_results, get_outcomes,
                                run_with_and_without_fused_scan)
from support.generated import (create_loopback_server, create_random_table, generate_alteration,
                               generate_boundary_decimals, generate_query)
from support.modules import build_module
from support.reference import assert_close

FIT_QUERY = "SELECT linreg_stats(y, ARRAY[x, z])::text FROM t"


def generate_mixed_query(rng, numeric_columns, other_columns):
    """Returns a query of generate_query with up to three other aggregates."""
    calls = [
        rng.choice([
            "count({x})", "avg({x}::float8)", "sum({x}::numeric)::text", "avg({x}::numeric)::text",
            "max({x})::text", "min({label}::text)", "bool_or({x} > 60)", "var_pop(k::int8)::text",
            "regr_count({x}, k)"
        ]).format(x=rng.choice(numeric_columns), label=rng.choice(other_columns or ["k"]))
        for _ in range(rng.randint(0, 3))]
    calls = [re.sub(r"(::text)?$", rng.choice(["", "", " FILTER (WHERE k < 3)"]) + r"\1", call, 1)
             for call in calls]
    query = generate_query(rng, numeric_columns, other_columns)
    if rng.random() < 0.3:
        y, x = rng.sample(numeric_columns, 2)
        row = "s.*" if "s.*" in query else "r.*"
        fit = f"""linreg_fit('{y} ~ {x}', {row}, '{{"vcov": "HC1"}}') FILTER (WHERE k <> 1)"""
        calls += [f"({fit}).{field}" for field in ["n", "n_skipped", "coef"]]
    return query.replace("count(*)", ", ".join(["count(*)", *calls]), 1)


def prepare_both_plans(db, query):
    """Caches the plans of the statements fit_on and fit_off."""
    db.execute("DEALLOCATE ALL")
    for setting in "off", "on":
        db.execute(f"""SET linreg.enable_fused_scan = {setting}; PREPARE fit_{setting} AS {query};
            EXECUTE fit_{setting}""")


def try_alter_type(db, statement):
    """Returns False if the server refuses because a view uses the type, as PostgreSQL 19 does."""
    try:
        db.execute(statement)
    except psycopg.errors.FeatureNotSupported:
        return False
    return True


@pytest.fixture
def table_db(db):
    db.execute("""DROP TABLE IF EXISTS t CASCADE;
        CREATE TABLE t AS SELECT i AS id, i % 7 AS g, (i * 37 % 101)::float8 AS x,
            (i * 53 % 89)::float8 AS z, (i * 71 % 97)::float8 / 7 AS y
        FROM generate_series(1, 5000) i; ANALYZE t""")
    return db


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUSED_SEEDS", 30))))
def test_generated_queries(db, seed):
    rng = random.Random(seed)
    numeric_columns, other_columns = create_random_table(db, rng)
    if seed % 3 == 0:
        db.execute(PARALLEL_SETTINGS)
    db.execute("SET random_page_cost = 1")
    fused_count = 0
    for _ in range(10):
        query = generate_mixed_query(rng, numeric_columns, other_columns)
        db.execute("SET linreg.enable_fused_scan = on")
        fused = FUSED_NODE in db.explain(query)
        fused_count += fused
        on, off = run_with_and_without_fused_scan(db, query, fused)
        if on != off:
            assert_close(on, off, rel=1e-13, where=query)
        if fused and "GROUP BY" in query:
            # The cached plan was chosen for a larger work_mem, so it can spill.
            db.execute(f"""DEALLOCATE ALL; PREPARE fit AS {query}; EXECUTE fit;
                SET work_mem = '64kB'; SET hash_mem_multiplier = 1""")
            assert_close(db.fetch_rows("EXECUTE fit"), off, rel=1e-13, where=query)
            db.execute("RESET work_mem; RESET hash_mem_multiplier")
    # The planner omits the fused scan if an index is selective or it estimates one group per row.
    assert fused_count >= 3


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUSED_SEEDS", 30))))
def test_generated_ddl_between_planning_and_execution(db, seed):
    rng = random.Random(seed)
    numeric_columns, other_columns = create_random_table(db, rng)
    query = generate_query(rng, numeric_columns, other_columns)
    while seed % 3 != 0 and "::fields" not in query:
        query = generate_query(rng, numeric_columns, other_columns)
    db.execute(f"CREATE VIEW generated AS SELECT * FROM ({query}) q")
    prepare_both_plans(db, query)
    statements = ["EXECUTE fit_{setting}", "TABLE generated"]
    alteration = generate_alteration(rng, numeric_columns)
    if not try_alter_type(db, alteration):
        db.execute(f"DROP VIEW generated; {alteration}")
        statements.pop()
    for statement in statements:
        fused, ordinary = get_outcomes(db, statement)
        if fused != ordinary:
            assert_close(fused, ordinary, rel=1e-13, where=query)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUSED_SEEDS", 8))))
def test_generated_privileges_and_row_security(db, seed):
    rng = random.Random(seed)
    numeric_columns, other_columns = create_random_table(db, rng)
    role = f"{db.name}_reader{seed}"
    hidden_column = rng.choice(numeric_columns)
    granted = ", ".join(["k", *other_columns, *set(numeric_columns) - {hidden_column}])
    if db.fetch_value("SELECT to_regclass('remote') IS NOT NULL"):
        db.execute("DROP FOREIGN TABLE r1")  # The role has no user mapping.
    db.execute(f"""CREATE ROLE {role}; GRANT SELECT {f"({granted})" * (seed % 2)} ON r TO {role};
        ALTER TABLE r ENABLE ROW LEVEL SECURITY;
        CREATE POLICY visible ON r USING (k <> 7 AND {hidden_column} > 0); SET ROLE {role}""")
    for _ in range(10):
        query = generate_mixed_query(rng, numeric_columns, other_columns)
        fused, ordinary = get_outcomes(db, query)
        assert isinstance(fused, list) or (seed % 2 == 1 and fused[0] == "42501")
        if fused != ordinary:
            assert_close(fused, ordinary, rel=1e-13, where=query)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUSED_SEEDS", 8))))
def test_generated_grouping_sets(db, seed):
    rng = random.Random(seed)
    numeric_columns, other_columns = create_random_table(db, rng)
    db.execute(f"{PARALLEL_SETTINGS * (seed % 3 == 0)}; SET enable_hashagg = {seed % 4 > 0}")
    for _ in range(8):
        query = generate_mixed_query(rng, numeric_columns, other_columns)
        query = re.sub(r"GROUP BY (.*) ORDER BY",
                       rf"GROUP BY {rng.choice(['ROLLUP', 'CUBE'])} (\1) ORDER BY grouping(\1),",
                       query)
        fused, ordinary = get_outcomes(db, query)
        assert isinstance(fused, list)
        if fused != ordinary:
            assert_close(fused, ordinary, rel=1e-13, where=query)


@pytest.mark.parametrize("new_type", ["int8", "numeric"])
@pytest.mark.parametrize("formula", ["y ~ log(x)", "y ~ 1"])
def test_row_constructor_of_an_altered_type(table_db, formula, new_type):
    query = f"SELECT linreg_coef('{formula}', ROW(y, x)::pair) FROM t"
    table_db.execute(f"""DROP TYPE IF EXISTS pair; CREATE TYPE pair AS (y float8, x float8);
        CREATE VIEW fitted AS {query}""")
    prepare_both_plans(table_db, query)
    assert FUSED_NODE in table_db.explain("EXECUTE fit_on")
    if not try_alter_type(table_db, f"ALTER TYPE pair ALTER ATTRIBUTE x TYPE {new_type}"):
        pytest.skip("this server does not alter a type that a view uses")
    assert_same_error(table_db, "TABLE fitted", "42804")
    assert_same_error(table_db, "EXECUTE fit_{setting}", "42804")


def test_row_type_altered_under_an_open_cursor(table_db):
    table_db.execute("""DROP TYPE IF EXISTS pair; CREATE TYPE pair AS (y float8, x float8); BEGIN;
        DECLARE c CURSOR FOR SELECT linreg_coef('y ~ log(x)', ROW(y, x)::pair) FROM t;
        ALTER TYPE pair ALTER ATTRIBUTE x TYPE numeric""")
    assert table_db.expect_error("FETCH c").sqlstate == "42804"


@pytest.mark.parametrize("alteration", ["ALTER x TYPE numeric", "ALTER z TYPE text",
                                        "RENAME x TO w", "ADD w float8"])
def test_conversion_to_an_altered_row_type(table_db, alteration):
    table_db.execute("""DROP TABLE IF EXISTS base; CREATE TABLE base (y float8, x float8, z float8);
        ALTER TABLE t INHERIT base;
        CREATE VIEW fitted AS SELECT linreg_coef('y ~ log(x + 1)', t::base) FROM t""")
    assert_same_results(table_db, "TABLE fitted")
    if not try_alter_type(table_db,
                          f"ALTER TABLE t NO INHERIT base; ALTER TABLE base {alteration}"):
        pytest.skip("this server does not alter a type that a view uses")
    assert_same_error(table_db, "TABLE fitted", "42804")


@pytest.mark.parametrize("arguments", [
    "y, x::positive", "y, ARRAY[x::positive]", "y, ARRAY[x]::positive[]",
    "'y ~ z', ROW(y, z, x::positive)::triple"])
def test_domain_constraints_are_checked(table_db, arguments):
    table_db.execute("""DROP DOMAIN IF EXISTS positive CASCADE; DROP TYPE IF EXISTS triple;
        CREATE DOMAIN positive AS float8 CHECK (VALUE > 0);
        CREATE TYPE triple AS (y float8, z float8, x positive)""")
    assert_same_error(table_db, f"SELECT linreg_coef({arguments}) FROM t", "23514")


@pytest.mark.parametrize("suffix", ["FROM t", "OVER () FROM t LIMIT 1"])
@pytest.mark.parametrize("function, arguments", [
    ("float8(int4)", "id, x"), ("float8(int4)", "y, x, id"), ("float8(int4)", "y, ARRAY[id, g]"),
    ("float8(int4)", "y, ARRAY[x, g]"), ("int8(int4)", "y, ARRAY[id::int8, g]"),
    ("float8(numeric)", "y, round(id, 1)"), ("float8(numeric)", "y, ARRAY[id * 0.5]"),
    ("sin(float8)", "'y ~ z', ROW(y, z, sin(x))::three_numbers")])
def test_execute_privilege_on_functions_in_arguments(table_db, function, arguments, suffix):
    role = f"{table_db.name}_caller"
    table_db.execute(f"""DROP TYPE IF EXISTS three_numbers; DROP ROLE IF EXISTS {role};
        CREATE ROLE {role};
        CREATE TYPE three_numbers AS (y float8, z float8, x float8); GRANT SELECT ON t TO {role}""")
    prepare_both_plans(table_db, f"SELECT linreg_coef({arguments}) {suffix}")
    table_db.execute(f"REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC; SET ROLE {role}")
    try:
        assert_same_error(table_db, "EXECUTE fit_{setting}", "42501")
    finally:
        table_db.execute(f"RESET ROLE; GRANT EXECUTE ON FUNCTION {function} TO PUBLIC")


def test_execute_privilege_on_the_transition_function(table_db):
    role = f"{table_db.name}_owner"
    transition = "linreg_step(linreg_stats, float8, float8)"
    table_db.execute(f"""CREATE ROLE {role};
        CREATE AGGREGATE own_stats(float8, float8) (
            SFUNC = linreg_step, STYPE = linreg_stats, COMBINEFUNC = linreg_combine);
        ALTER AGGREGATE own_stats(float8, float8) OWNER TO {role}""")
    query = "SELECT own_stats(y, x)::text FROM t"
    assert_same_results(table_db, query)
    table_db.execute(f"REVOKE EXECUTE ON FUNCTION {transition} FROM PUBLIC")
    assert_same_error(table_db, query, "42501")
    table_db.execute(f"GRANT EXECUTE ON FUNCTION {transition} TO PUBLIC")


@pytest.fixture(scope="module")
def inheritance_tree(db):
    create_loopback_server(db)
    db.execute("""CREATE TABLE root (g int, x float8, y float8, label text);
        CREATE TABLE middle (extra int) INHERITS (root); CREATE TABLE leaf () INHERITS (middle);
        INSERT INTO leaf SELECT i % 4, i, sin(i), i % 3 FROM generate_series(1, 20000) i;
        INSERT INTO middle SELECT * FROM leaf WHERE x < 400; CREATE INDEX ON leaf (x);
        CREATE TABLE exported AS SELECT * FROM root WHERE x < 50;
        CREATE TABLE foreign_root (LIKE root); ALTER TABLE root INHERIT foreign_root;
        CREATE FOREIGN TABLE imported () INHERITS (foreign_root) SERVER loopback
            OPTIONS (table_name 'exported')""")
    db.execute("ANALYZE foreign_root, root, middle, leaf, imported")
    return db


@pytest.mark.parametrize("keys", ["g", "g % 2", "label, g", "lower(label) || g, x > 50"])
@pytest.mark.parametrize("arguments", ["y, x", "'y ~ x', r.*"])
@pytest.mark.parametrize("table, settings, node", [("root", "", "Index"),
                                                   ("root", PARALLEL_SETTINGS, "Gather"),
                                                   ("foreign_root", "", "Foreign Scan")],
                         ids=["indexed", "parallel", "foreign"])
def test_inheritance_with_a_child_that_is_not_fused(inheritance_tree, table, settings, node,
                                                    arguments, keys):
    db = inheritance_tree
    db.execute(f"{settings}; SET cpu_tuple_cost = 0.1")
    query = f"""SELECT {keys}, count(*), linreg_coef({arguments}) FROM {table} r WHERE x < 300
        GROUP BY {keys} ORDER BY {keys}"""
    plan = db.explain(query)
    assert node in plan and "Partial HashAggregate" in plan, plan
    assert_close(*run_with_and_without_fused_scan(db, query), rel=1e-13)


def test_first_query_of_a_connection(table_db):
    session = Database(table_db.name)
    assert FUSED_NODE in session.explain(FIT_QUERY)
    session.connection.close()


@pytest.mark.parametrize("query", [
    FIT_QUERY + " WHERE id + 0 < 0",
    "SELECT g, linreg(y, x)::text FROM t WHERE id + 0 < 0 GROUP BY g",
    "SELECT g FROM t GROUP BY g HAVING (linreg(y, x)).r2 > 1e-5 ORDER BY g",
    "SELECT linreg_coef(y, x), linreg(y, x)::text, linreg(x, y)::text, count(*) FROM t",
    "SELECT linreg_multi(ARRAY[y, z], ARRAY[x, id])::text, linreg(y, '{}')::text FROM t",
    "SELECT linreg(y, x)::text FROM t WHERE x > (SELECT avg(x) FROM t)",
    "SELECT linreg(y, x)::text FROM t WHERE id NOT IN (SELECT id * 2 FROM t)",
    "SELECT linreg(y, x)::text FROM t WHERE now() > '2000-01-01'",
    "SELECT linreg(y, x)::text FROM t WHERE now() < '2000-01-01'",
    "SELECT g, rank() OVER (ORDER BY (linreg(y, x)).r2) FROM t GROUP BY g ORDER BY g",
    "SELECT k, (SELECT linreg_coef(y, x * k) FROM t WHERE g <> k) FROM generate_series(1, 3) k",
    """SELECT k, c FROM generate_series(1, 3) k,
       LATERAL (SELECT g, linreg_coef(y * k, x) c FROM t GROUP BY g) f ORDER BY k, g""",
    "SELECT (SELECT linreg_coef(f, t.*) FROM t) FROM unnest('{y ~ x, y ~ z + g, x ~ y}'::text[]) f",
    "SELECT (g / 2)::numeric(3, 1) * 1.0 ^ g, (linreg(y, x)).n FROM t GROUP BY 1 ORDER BY 1",
])
def test_query_shapes(table_db, query):
    assert_same_results(table_db, query)


@pytest.mark.parametrize("query", [
    "SELECT linreg_coef(DISTINCT y, x) FROM t",
    "SELECT linreg_coef(y, x), count(DISTINCT g) FROM t",
    "SELECT linreg_coef(y, x), json_agg(g)::text FROM t",
    "SELECT linreg_coef(y, x), mode() WITHIN GROUP (ORDER BY g) FROM t",
    "SELECT linreg_coef(y, x), count(t) FROM t",
    "SELECT avg(g), count(*) FROM t",
    "SELECT linreg_coef(y, x ORDER BY z) FROM t",
    "SELECT g, (linreg_fit('y ~ x', t.*)).coef FROM t GROUP BY ROLLUP (g) ORDER BY g",
    "SELECT linreg_coef(y, x) FROM t GROUP BY GROUPING SETS ((), ())",
    "SELECT linreg_coef(y, x) FROM t TABLESAMPLE BERNOULLI (50) REPEATABLE (1)",
    "SELECT linreg_coef(y, x) FROM t WHERE t::text > '(3'",
    "SELECT linreg_coef(y, x + 0 * random()) FROM t",
    "SELECT linreg_coef(a.y, b.x) FROM t a JOIN t b USING (id)",
    "SELECT linreg_coef(y, x) FROM t GROUP BY tableoid",
])
def test_unsupported_queries_use_the_ordinary_plan(table_db, query):
    assert_same_results(table_db, query, fused=False)


def test_a_selective_index_and_another_access_method_keep_the_ordinary_plan(table_db):
    table_db.execute("""CREATE INDEX ON t (id);
        CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
        CREATE TABLE elsewhere USING other AS TABLE t""")
    assert_same_results(table_db, FIT_QUERY + " WHERE id < 20", fused=False)
    assert_same_results(table_db, FIT_QUERY + " WHERE id > 20")
    assert_same_results(table_db, "SELECT linreg_coef(y, x) FROM elsewhere", fused=False)


def test_partitions_with_an_index_and_pruning(table_db):
    table_db.execute("""CREATE TABLE parts (LIKE t) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (2500);
        CREATE TABLE high PARTITION OF parts DEFAULT PARTITION BY HASH (g);
        CREATE TABLE high0 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE high1 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO parts TABLE t; CREATE INDEX ON low (id); ANALYZE parts""")
    mixed = """SELECT g, linreg_coef('y ~ x', parts.*) FROM parts
        WHERE id > 2490 GROUP BY g ORDER BY g"""
    assert "Index" in table_db.explain(mixed)
    assert_close(*run_with_and_without_fused_scan(table_db, mixed), rel=1e-14)
    pruned = "SELECT linreg_coef(y, x) FROM parts WHERE id > (SELECT 3000)"
    assert "never executed" in table_db.explain(pruned, "ANALYZE")
    assert_close(*run_with_and_without_fused_scan(table_db, pruned), rel=1e-14)
    table_db.execute("SET enable_partitionwise_aggregate = on")
    by_key = "SELECT g, linreg_coef(y, x) FROM high GROUP BY g ORDER BY g"
    assert_close(*run_with_and_without_fused_scan(table_db, by_key), rel=1e-14)
    assert_close(*run_with_and_without_fused_scan(table_db, mixed), rel=1e-14)


def test_numerics_become_the_same_float8_as_in_a_cast(db):
    db.create_table("decimals", "id int, v numeric",
                    enumerate(generate_boundary_decimals(random.Random(1))))
    mismatches = db.fetch_column("""SELECT v FROM (SELECT v,
        linreg_coef('v ~ 1', decimals.*) AS direct,
        linreg_coef(v, '{}') AS fused FROM decimals GROUP BY id, v) t
        WHERE (direct, fused) IS DISTINCT FROM (ARRAY[v::float8], ARRAY[v::float8])
        AND v NOT IN ('NaN', 'Infinity')""")
    assert mismatches == []
    assert_same_results(
        db, "SELECT id % 50, linreg_stats(v, id)::text FROM decimals GROUP BY 1 ORDER BY 1")


def test_a_temporary_table_larger_than_its_buffers(table_db):
    session = Database(table_db.name)
    session.execute("""SET temp_buffers = 100;
        CREATE TEMP TABLE wide AS SELECT t.* FROM t, generate_series(1, 12); ANALYZE wide""")
    assert session.fetch_value("SELECT pg_relation_size('wide') / 8192") > 300
    assert_same_results(session, "SELECT linreg_stats(y, ARRAY[x, z])::text FROM wide")
    session.connection.close()


def test_more_groups_than_the_cache_holds(db):
    db.execute("""CREATE TABLE firms AS SELECT i * 7 % 5000 AS g, 'f' || i * 7 % 5000 AS name,
        sin(i) AS x, cos(3 * i) AS y FROM generate_series(1, 40000) i; ANALYZE firms;
        SET work_mem = '64MB'""")
    for key in "g", "name":
        assert_same_results(db, f"""SELECT {key}, count(*), linreg_coef(y, x)
            FILTER (WHERE x > -0.9)
            FROM firms WHERE y < 0.9 GROUP BY 1 ORDER BY 1""")


def test_errors_are_the_same(table_db):
    table_db.execute("ALTER TABLE t ADD huge numeric; UPDATE t SET huge = 1e400 WHERE id = 4000")
    for query in ["SELECT linreg(y, x, 4000 - id) FROM t",
                  "SELECT linreg(y, 1 / (id - 4000)) FROM t",
                  "SELECT linreg(y, huge) FROM t", "SELECT linreg('y ~ q', t.*) FROM t",
                  "SELECT linreg(NULL, t.*) FROM t", "SELECT linreg('y ~ factor(id)', t.*) FROM t"]:
        table_db.execute("SET linreg.enable_fused_scan = on")
        assert FUSED_NODE in table_db.explain(query)
        on = table_db.expect_error(query)
        on = on.sqlstate, on.message_primary
        table_db.execute("SET linreg.enable_fused_scan = off")
        off = table_db.expect_error(query)
        assert on == (off.sqlstate, off.message_primary)


def test_prepared_statements_and_cursors(table_db):
    table_db.execute("""SET plan_cache_mode = force_generic_plan; DEALLOCATE ALL;
        PREPARE fit (text, int) AS SELECT (linreg($1, t.*)).terms, count(*) FROM t WHERE g < $2""")
    assert FUSED_NODE in table_db.explain("EXECUTE fit ('y ~ x', 1)")
    assert table_db.fetch_row("EXECUTE fit ('y ~ x', 1)") == (["(intercept)", "x"], 714)
    table_db.execute("ALTER TABLE t DROP id, DROP z, ADD w int DEFAULT 1")
    assert table_db.fetch_row("EXECUTE fit ('y ~ .', 7)") == (["(intercept)", "g", "x", "w"], 5000)
    table_db.execute("""BEGIN; DECLARE c SCROLL CURSOR FOR SELECT (linreg(y, x)).n FROM t
        GROUP BY g;
        DELETE FROM t""")
    assert sum(table_db.fetch_column("FETCH ALL c")) == sum(
        table_db.fetch_column("FETCH BACKWARD ALL c")) == 5000


def test_snapshots(table_db):
    other = Database(table_db.name)
    table_db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    before = assert_same_results(table_db, FIT_QUERY)
    other.execute("DELETE FROM t WHERE g = 1; UPDATE t SET y = 0 WHERE g = 2")
    other.execute("BEGIN; INSERT INTO t SELECT * FROM t")
    assert assert_same_results(table_db, FIT_QUERY) == before
    table_db.execute("SAVEPOINT s; UPDATE t SET y = 1 WHERE g = 3")
    assert assert_same_results(table_db, FIT_QUERY) != before
    table_db.execute("ROLLBACK TO s")
    assert assert_same_results(table_db, FIT_QUERY) == before
    table_db.execute("COMMIT")
    assert assert_same_results(table_db, "SELECT (linreg(y, x)).n FROM t") == [(5000 - 715,)]
    other.connection.close()


def test_serializable_write_skew_is_detected(table_db):
    other = Database(table_db.name)
    for session in table_db, other:
        session.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
        assert FUSED_NODE in session.explain(FIT_QUERY)
        session.execute(FIT_QUERY)
    for session in table_db, other:
        session.execute("INSERT INTO t VALUES (0, 0, 1, 1, 1)")
    table_db.execute("COMMIT")
    with pytest.raises(psycopg.errors.SerializationFailure):
        other.execute("COMMIT")
    other.connection.close()


def test_privileges_and_row_security(table_db):
    role = f"{table_db.name}_reader"
    table_db.execute(f"""CREATE ROLE {role}; GRANT SELECT (x, y, g) ON t TO {role};
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (g = 3);
        CREATE FUNCTION is_visible(g int) RETURNS bool LANGUAGE plpgsql STABLE COST 0.0001
            AS 'BEGIN ASSERT g = 3; RETURN true; END';
        SET ROLE {role}""")
    assert assert_same_results(table_db,
                               "SELECT (linreg(y, x)).n FROM t WHERE is_visible(g)") == [(714,)]
    for query in FIT_QUERY, "SELECT linreg('y ~ x', t.*) FROM t":
        assert table_db.expect_error(query).sqlstate == "42501"


def test_statistics_count_the_rows_read(table_db):
    counter = "SELECT pg_stat_get_xact_tuples_returned('t'::regclass)"
    table_db.execute("BEGIN")
    before = table_db.fetch_value(counter)
    table_db.execute(FIT_QUERY)
    assert table_db.fetch_value(counter) - before == 5000


@pytest.mark.parametrize("settings", ["", PARALLEL_SETTINGS], ids=["serial", "parallel"])
@pytest.mark.parametrize("suffix", ["", "WHERE id % 5 = 0 GROUP BY g"])
def test_explain_shows_the_rows_read(table_db, settings, suffix):
    table_db.execute(f"{settings}; SET parallel_leader_participation = off")
    plan = table_db.explain(f"{FIT_QUERY} {suffix}", "ANALYZE")
    assert "Rows Read: 5000\n" in plan and ("Gather" in plan) == bool(settings)


@pytest.mark.parametrize("condition", [
    "3 > g AND x >= 50", "label LIKE 'b%' AND id < 4000", "label > 'B' COLLATE \"C\"",
    "g = (SELECT NULL::int)", "g < 0 AND id > (SELECT 1 / min(g) FROM t)", "document @@ '$.a > 2'",
    "long_text < repeat('k', 20000 + (now() IS NULL)::int)", "g IS DISTINCT FROM 2 AND x > 9"])
def test_comparisons_of_a_column(table_db, condition):
    table_db.execute("""DROP TABLE IF EXISTS compared; CREATE TABLE compared AS
        SELECT *, (ARRAY['a', 'bc', 'B'])[g]::varchar AS label,
            CASE WHEN g > 1 THEN jsonb_build_object('a', nullif(g, 3))
                ELSE '{"a": ""}' END AS document,
            repeat(chr(100 + id % 20), CASE WHEN id % 9 = 0 THEN 30000 END) AS long_text
        FROM t WHERE id % 10 = 0""")
    fit = "linreg_stats(y, z)"
    assert_same_results(table_db, f"SELECT count(*), {fit}::text FROM compared WHERE {condition}")
    assert_same_results(table_db, f"SELECT ({fit} FILTER (WHERE {condition}))::text FROM compared")


def test_groups_of_an_expression_without_statistics(table_db):
    assert_same_results(table_db, """SELECT linreg_coef(y, x) FROM t
        GROUP BY date_trunc('day', timestamp '2020-01-01' + id * interval '1 minute') ORDER BY 1""")


@pytest.mark.parametrize("key", [
    "substring(md5(g::text) for id % 11)", "nullif(id % 3, 0)::int8", "md5(g::text)::uuid",
    "nullif(g, 0), nullif(id % 2, 0)", "repeat('a', g), repeat('a', id % 3)", "g::text::name",
    "repeat(md5(g::text), 3000), repeat('b', 40000 + id % 2)"])
def test_key_types_and_lengths(table_db, key):
    """The keys are read from stored columns, and computed."""
    names = ["a", "b"][:1 + ("), " in key)]
    table_db.execute(f"""DROP TABLE IF EXISTS keyed;
        CREATE TABLE keyed ({', '.join(names)}) AS SELECT {key}, * FROM t WHERE id < 400;
        ALTER TABLE keyed ALTER a SET (n_distinct = 2), ALTER {names[-1]} SET (n_distinct = 2);
        ANALYZE keyed""")
    for keys in ", ".join(names), key:
        assert_same_results(table_db, f"""SELECT count(*), sum(id), linreg_coef(y, x) FROM keyed
            GROUP BY {keys} ORDER BY 2""")


@pytest.mark.parametrize("period", [2, 17, 1000])
def test_columns_after_text_of_one_usual_length(db, period):
    """Every `period` rows, each text column has another length, a long header or a NULL."""
    texts = ", ".join(
        f"""CASE WHEN i % {period} <> {n % period} THEN 'code' WHEN i % 7 > 0
            THEN repeat('x', i % 7 * i % 7 * 40 + i % 5) END AS text{n}, i::int2 AS small{n}"""
        for n in range(3))
    db.execute(f"""DROP TABLE IF EXISTS coded; CREATE TABLE coded AS
        SELECT {texts}, sin(i) AS x, cos(i) AS y, nullif(i % 3, 0) AS unused
        FROM generate_series(1, 3000) i""")
    assert_same_results(db, "SELECT linreg_stats(y, ARRAY[x, small1, small2])::text FROM coded")


def test_another_extensions_hook_still_runs(table_db):
    library = build_module("planner_probe")
    for order in (f"LOAD '{library}'; LOAD 'linreg'", f"LOAD 'linreg'; LOAD '{library}'"):
        result = subprocess.run(["psql", table_db.name, "-c", order, "-c", f"EXPLAIN {FIT_QUERY}"],
                                text=True, capture_output=True)
        assert FUSED_NODE in result.stdout and "the probe saw the grouping" in result.stderr
        assert "the probe saw the plan" in result.stderr
