"""Replacing array constructors and numeric casts with linreg's conversions changes no result."""
import random

import pytest

from support.database import PARALLEL_SETTINGS, Database, create_database
from support.generated import create_random_table, generate_arguments, generate_boundary_decimals

JOIN_QUERY = "SELECT linreg_coef(y, ARRAY[x, n]) FROM t JOIN (SELECT id FROM t) u USING (id)"
SETUP = """CREATE TABLE t AS SELECT i AS id, i % 3 AS g, (i * 37 % 101)::real AS x,
    i * 53 % 89 / 7.0 AS n, nullif(i * 71 % 97, 5) / 3.0 AS y, ARRAY[i / 7.0, i % 5] AS stored
    FROM generate_series(1, 300) i; ANALYZE t; LOAD 'linreg'"""


def get_conversion_functions(db, query):
    plan = db.explain(query, "VERBOSE, COSTS OFF")
    return {name for name in ("array", "float8") if f"linreg_{name}(" in plan}


def run_with_and_without_fused_scan(db, action):
    db.execute("SET linreg.enable_fused_scan = off")
    off = action()
    db.execute("SET linreg.enable_fused_scan = on")
    return action(), off


def assert_same_results(db, query):
    """Checks query with conversions on and off, and returns the conversion functions used."""
    on, off = run_with_and_without_fused_scan(
        db, lambda: (db.fetch_rows(query), get_conversion_functions(db, query)))
    assert on[0] == off[0] != [], query
    assert off[1] == set()
    return on[1]


@pytest.fixture(scope="module")
def table_db(db):
    db.execute(SETUP)
    return db


@pytest.mark.parametrize("seed", range(10))
def test_generated_joins_and_windows(table_db, seed):
    rng = random.Random(seed)
    numeric_columns, other_columns = create_random_table(table_db, rng)
    used = set()
    for _ in range(12):
        arguments = generate_arguments(rng, numeric_columns, other_columns).replace("s.*", "r.*")
        used |= assert_same_results(table_db, rng.choice([
            f"""SELECT linreg_stats({arguments})::text FROM r JOIN generate_series(0, 8) j ON j = k
                GROUP BY j % 2 ORDER BY j % 2""",
            f"""SELECT md5(linreg_stats({arguments}) OVER (PARTITION BY k ROWS 9 PRECEDING)::text)
                FROM r"""]))
    assert "array" in used


@pytest.mark.parametrize("query, expected", [
    (JOIN_QUERY, {"array", "float8"}),
    ("SELECT linreg_coef(id, ARRAY[x, n]::float8[] ORDER BY n) FROM t", {"array"}),
    ("SELECT linreg_coef(id, ARRAY[g, NULL, n]), max(ctid) FROM t", {"array"}),
    ("SELECT linreg_coef(id, ARRAY[g, 'NaN'::numeric]), max(ctid) FROM t", {"array"}),
    ("SELECT linreg_coef(id, stored), max(ctid) FROM t", set()),
    ("SELECT linreg_coef(id, sin(n)), max(ctid) FROM t", {"float8"}),
    ("SELECT linreg_multi(ARRAY[y, n], ARRAY[x, g])::text, max(ctid) FROM t", {"array"}),
    ("SELECT linreg_quantile(id, ARRAY[n, g], 0.5)::text FROM t", {"array"}),
    ("SELECT linreg_coef(id, ARRAY[n, g]), max(ctid) FROM t GROUP BY ROLLUP (g) ORDER BY 1",
     {"array"}),
    ("SELECT g, max(ctid) FROM t GROUP BY g HAVING (linreg(id, ARRAY[n])).r2 < 2 ORDER BY g",
     {"array"}),
    ("SELECT linreg_coef(sum(id), ARRAY[avg(n)]) OVER (ORDER BY g) FROM t GROUP BY g", {"array"}),
    (f"SELECT ({JOIN_QUERY}), ARRAY[n, g]::float8[] FROM t", {"array", "float8"}),
    (f"WITH c AS MATERIALIZED ({JOIN_QUERY}) TABLE c UNION ALL {JOIN_QUERY}", {"array", "float8"}),
    ("""SELECT linreg_predict(m, ARRAY[n, g]) FROM t, (SELECT linreg(id, ARRAY[n, g]) m FROM t) f
        WHERE linreg_predict(m, ARRAY[g, n]) > 0""", {"array"}),
    ("SELECT sum(n::float8), max(ARRAY[n, x]::float8[]) FROM t", set()),
    (f"SELECT linreg_coef(id, ARRAY[{'x, ' * 99} g]), max(ctid) FROM t", {"array"}),
    (f"SELECT linreg_coef(id, ARRAY[{'x, ' * 100} g]), max(ctid) FROM t", set()),
])
def test_query_shapes(table_db, query, expected):
    assert assert_same_results(table_db, query) == expected


def test_an_array_that_is_a_sort_key(table_db):
    """From PostgreSQL 16 on, a node below the aggregate builds it, outside linreg's call."""
    used = assert_same_results(table_db,
                               "SELECT linreg_coef(DISTINCT g, ARRAY[id % 7, round(n)]) FROM t")
    assert used == ({"array"} if table_db.connection.info.server_version < 160000 else set())


def test_parallel_workers(table_db):
    table_db.execute(PARALLEL_SETTINGS)
    query = "SELECT (linreg(y, ARRAY[x, n])).n, max(ctid) FROM t"
    assert "Gather" in table_db.explain(query) and assert_same_results(
        table_db, query) == {"array", "float8"}


def test_conversion_functions_match_casts(db):
    db.create_table("decimals", "v numeric",
                    ([text] for text in generate_boundary_decimals(random.Random(2))))
    assert db.fetch_column("""SELECT v FROM decimals,
        LATERAL (SELECT nullif(length(v::text), 30)) n (i)
        WHERE (linreg_float8(v), linreg_array(v, i, i::int2, i * 1e17::int8 / 7, i / 3::real))::text
            <> (v::float8, ARRAY[v, i, i::int2, i * 1e17::int8 / 7, i / 3::real]::float8[])::text
        AND length(v::text) < 90""") == []


@pytest.mark.parametrize("call, sqlstate", [
    ("linreg_coef(n * 1e400, x)", "22003"), ("linreg_coef(x, ARRAY[n / 1e400])", "22003"),
    ("linreg_coef(x, ARRAY[n / (id - 9)])", "22012"), ("linreg_coef(x, ARRAY[[n], [n]])", "2202E")])
def test_errors_are_the_same(table_db, call, sqlstate):
    def get_error():
        error = table_db.expect_error(f"SELECT {call} OVER () FROM t")
        return error.sqlstate, error.message_primary

    on, off = run_with_and_without_fused_scan(table_db, get_error)
    assert on == off and on[0] == sqlstate


@pytest.mark.parametrize("argument", ["1, 'a'::text", "'1'", "now()", "VARIADIC ARRAY[1, 2]"])
def test_linreg_array_rejects_non_numeric_arguments(db, argument):
    assert db.expect_error(f"SELECT linreg_array({argument})").sqlstate == "42804"


def test_conversion_functions_require_no_privilege():
    with create_database() as db:
        role = f"{db.name}_reader"
        db.execute(f"{SETUP}; CREATE ROLE {role}; GRANT SELECT ON t TO {role}")
        reader = Database(db.name)
        reader.execute(f"LOAD 'linreg'; SET ROLE {role}; PREPARE fit AS {JOIN_QUERY}")
        before = reader.fetch_value("EXECUTE fit")
        assert get_conversion_functions(reader, "EXECUTE fit") == {"array", "float8"}
        db.execute("REVOKE EXECUTE ON FUNCTION linreg_array, linreg_float8 FROM PUBLIC")
        assert reader.fetch_value("EXECUTE fit") == before
        reader.connection.close()


def test_functions_of_the_same_names_are_not_called(table_db):
    table_db.execute("""CREATE SCHEMA decoy;
        CREATE FUNCTION decoy.linreg_float8(numeric) RETURNS float8 RETURN -1;
        CREATE FUNCTION decoy.linreg_echo(v float8) RETURNS float8 LANGUAGE plpgsql
            AS 'BEGIN RETURN v; END';
        SET search_path = decoy, public""")
    assert table_db.fetch_value("SELECT bool_and(linreg_echo(n) = n::float8) FROM t")
    assert_same_results(table_db, JOIN_QUERY)
