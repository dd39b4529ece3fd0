"""Distributed aggregation: Citus's requirements, and shard servers behind postgres_fdw."""
import contextlib
import os
import re
import shutil
import socket
import subprocess

import pytest

from support.database import Database, create_database
from support.modules import build_module
from support.reference import assert_close

ROWS = """SELECT i % 2 AS shard, 'r' || i % (3 + i % 2) AS region, (i * 37 % 101)::float8 AS x,
    1.7e9::float8 + i AS t, (i * 71 % 97)::float8 / 7 AS y, 1 + i % 3 AS w,
    to_timestamp(i * 5000) AS moment
    FROM generate_series(1, 900) i"""
COMPARED_FIELDS = ("terms", "coef", "std_err", "r2", "log_lik", "n", "status")


def get_compared_fields(model):
    return {field: getattr(model, field) for field in COMPARED_FIELDS}


def test_scan_aggregates_meet_the_conditions_of_citus(db):
    aggregates = db.fetch_rows("""SELECT aggtranstype::regtype::text AS state,
        aggcombinefn::oid AS combine,
            ARRAY(SELECT format_type(t, NULL) FROM unnest(proargtypes) t) AS arguments
        FROM pg_aggregate JOIN pg_proc p ON p.oid = aggfnoid
        WHERE proname IN ('linreg', 'linreg_stats', 'linreg_coef', 'linreg_multi',
            'linreg_merge')""")
    assert len(aggregates) == 31
    for aggregate in aggregates:
        assert aggregate.state == "linreg_stats" and aggregate.combine != 0
        assert not any(argument.startswith("any") for argument in aggregate.arguments)


@pytest.mark.parametrize("types, arguments", [("float8, float8[]", "y, ARRAY[x, t]"),
                                              ("float8, float8, float8", "y, x, w"),
                                              ("text, record", "'y ~ x + t', d.*"),
                                              ("text, record, float8", "'y ~ x * region', d.*, w")])
@pytest.mark.parametrize("rows_per_shard", [20, 450])
def test_support_functions_called_as_citus_calls_them(db, types, arguments, rows_per_shard):
    library = build_module("citus_mock")
    for signature in types, "linreg_stats":
        db.execute(f"""CREATE OR REPLACE FUNCTION relay(linreg_stats, oid, {signature})
                RETURNS linreg_stats AS '{library}' LANGUAGE c;
            CREATE OR REPLACE AGGREGATE relayed(oid, {signature})
                (SFUNC = relay, STYPE = linreg_stats)""")
    db.execute(f"DROP TABLE IF EXISTS d; CREATE TABLE d AS {ROWS} LIMIT {2 * rows_per_shard}")
    states = db.fetch_column(f"""SELECT relayed('linreg_step(linreg_stats, {types})'::regprocedure,
        {arguments})::text FROM d GROUP BY shard""")
    model = db.fetch_model("""SELECT linreg_final_model(relayed('linreg_combine'::regproc,
        s::linreg_stats))
        FROM unnest(%s::text[]) s""", [[None, *states]])
    assert_close(model, get_compared_fields(db.fetch_model(f"SELECT linreg({arguments}) FROM d")),
                 rel=1e-13)


@contextlib.contextmanager
def start_shard_server(name):
    server_directory = os.environ["LINREG_SERVER"]
    data_directory = f"{server_directory}/{name}"
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        port = port_socket.getsockname()[1]

    def run_as_owner(*command):
        subprocess.run([f"{server_directory}/as-owner", *command], check=True,
                       stdout=subprocess.DEVNULL)

    password = f"{server_directory}/{name}.password"
    with open(password, "w") as file:
        file.write(secret := os.urandom(12).hex())
    run_as_owner("initdb", "-D", data_directory, "-U", "postgres", "-A", "scram-sha-256",
                 "--pwfile", password, "--no-sync", "--no-locale", "-E", "UTF8")
    run_as_owner("sh", "-c",
                 f"cat {server_directory}/common.conf >> {data_directory}/postgresql.conf")
    run_as_owner("pg_ctl", "start", "-D", data_directory, "-l", f"{data_directory}.log",
                 "-o", f"-p {port} -k {server_directory} -c listen_addresses=127.0.0.1")
    try:
        yield port, secret
    finally:
        run_as_owner("pg_ctl", "stop", "-D", data_directory, "-m", "immediate")
        shutil.rmtree(data_directory)


@pytest.fixture(scope="module")
def shards(db):
    """Creates `whole`, and `sharded` with the same rows on two other servers."""
    db.execute(f"""CREATE EXTENSION postgres_fdw; CREATE TABLE whole AS {ROWS};
        CREATE TABLE sharded (LIKE whole) PARTITION BY LIST (shard)""")
    with start_shard_server("shard0") as first, start_shard_server("shard1") as second:
        for shard_index, (port, secret) in enumerate([first, second]):
            shard = Database("postgres", host="127.0.0.1", port=port, password=secret)
            shard.execute(f"""CREATE EXTENSION linreg;
                CREATE TABLE part AS {ROWS} WHERE i % 2 = {shard_index}""")
            shard.connection.close()
            db.execute(
                f"""CREATE SERVER s{shard_index} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host
                    '127.0.0.1', port '{port}', extensions 'linreg', async_capable 'true');
                CREATE USER MAPPING FOR PUBLIC SERVER s{shard_index} OPTIONS (password '{secret}');
                CREATE FOREIGN TABLE part{shard_index} PARTITION OF sharded
                    FOR VALUES IN ({shard_index})
                    SERVER s{shard_index} OPTIONS (table_name 'part')""")
        db.execute("ANALYZE sharded")
        yield


def assert_same_models(db, query, table):
    """Compares the models of `query` when its {} is `table`, and when it is `whole`."""
    expected = [get_compared_fields(model) for model in db.fetch_models(query.format("whole"))]
    assert_close(db.fetch_models(query.format(table)), expected, rel=1e-12)


@pytest.mark.parametrize("query, row_count", [
    ("SELECT linreg(y, ARRAY[x, t], w) FROM {}", 1),
    ("SELECT linreg('y ~ x * region', d.*, w) FROM {} d", 1),
    ("SELECT linreg('y ~ .', q.*) FROM (SELECT x AS y, y AS x FROM {}) q", 1),
    ("SELECT linreg('y ~ . - t - moment', d.*) FILTER (WHERE w > 1) FROM {} d", 1),
    ("SELECT linreg('y ~ x', d.*) FROM {} d GROUP BY w HAVING count(*) > 1 ORDER BY w", 3),
    ("""SELECT linreg_ols(linreg_merge(s))
        FROM (SELECT linreg_stats('y ~ x + region', d.*) s FROM {} d GROUP BY shard) q""", 1)])
@pytest.mark.parametrize("is_partitionwise", [False, True])
def test_shards_return_only_statistics(db, shards, query, row_count, is_partitionwise):
    db.execute(f"SET enable_partitionwise_aggregate = {is_partitionwise}")
    plan = db.explain(query.format("sharded"), "ANALYZE, VERBOSE, COSTS OFF, TIMING OFF")
    remote = [line for line in plan.splitlines() if "Remote SQL" in line]
    scans = [line for line in plan.splitlines() if "Foreign Scan" in line]
    assert len(remote) == 2 and all("linreg_stats(" in line for line in remote), plan
    assert len(scans) == 2, plan
    assert all(re.search(rf"Async .*actual rows={row_count}(\.00)? ", line) for line in scans), plan
    assert_same_models(db, query, "sharded")


def test_a_formula_is_sent_to_a_shard_by_the_first_query(db, shards):
    with Database(db.name).connection as connection:
        plan = str(connection.execute(
            "EXPLAIN VERBOSE SELECT linreg('y ~ x', p.*) FROM part0 p").fetchall())
    assert re.search(r"Remote SQL: SELECT public.linreg\(.*linreg_row\('{y,x}'", plan), plan


def test_a_shard_reads_columns_as_the_foreign_table_declares_them(db, shards):
    db.execute("""CREATE FOREIGN TABLE retyped (y float8, w text) SERVER s0
        OPTIONS (table_name 'part')""")
    query = "SELECT (linreg('y ~ w', r.*)).terms FROM retyped r"
    assert "Aggregate on" in db.explain(query)
    assert db.fetch_value(query) == ["(intercept)", "w=2", "w=3"]


@pytest.mark.parametrize("formula", ["y ~ hour(moment)", "y ~ hour(moment) + I(region == '@')"])
def test_shards_use_the_time_zone_of_each_execution(db, shards, formula):
    query = f"SELECT linreg_coef($${formula}$$, d.*) FROM {{}} d"
    db.execute(f"DEALLOCATE ALL; PREPARE fit AS {query.format('sharded')}")
    assert "linreg_stats(" in db.explain("EXECUTE fit", "VERBOSE")
    results = []
    for zone in "Asia/Tokyo", "America/Lima":
        db.execute(f"SET TimeZone = '{zone}'")
        results.append(db.fetch_value("EXECUTE fit"))
        assert_close(results[-1], db.fetch_value(query.format("whole")))
    assert results[0] != results[1]


@pytest.fixture(scope="module")
def citus():
    """A database with Citus's catalog of tables, which lists `orders`, and its worker aggregate."""
    with create_database() as database:
        database.execute(f"""SET allow_system_table_mods = on;
            CREATE TABLE orders AS {ROWS}; CREATE TABLE whole AS TABLE orders;
            CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'orders'::regclass AS logicalrelid;
            CREATE INDEX pg_dist_partition_logical_relid_index ON pg_dist_partition (logicalrelid);
            CREATE FUNCTION reject_row(int, oid, anyelement) RETURNS int LANGUAGE plpgsql
                AS 'BEGIN RAISE internal_error; END';
            CREATE FUNCTION finish_state(int) RETURNS cstring LANGUAGE internal STRICT AS 'int4out';
            CREATE AGGREGATE pg_catalog.worker_partial_agg(oid, anyelement)
                (SFUNC = reject_row, STYPE = int, FINALFUNC = finish_state);
            CREATE TABLE models AS SELECT linreg('y ~ x + region', w.*) AS m FROM whole w""")
        yield database


@pytest.mark.parametrize("is_first_query", [False, True])
@pytest.mark.parametrize("call, source, names", [
    ("linreg('y ~ x', q.*)", "orders q", "y,x"),
    ("linreg('f1 ~ f2', q.*)", "(SELECT x AS f2, y AS f1 FROM orders) q", "f1,f2"),
    ("linreg('y ~ .', q.*)", "(SELECT x, y FROM orders) q", "x,y"),
    ("avg(linreg_predict(m, q.*))", "(SELECT region, x FROM orders) q, models", "region,x")])
def test_rows_of_distributed_tables_carry_their_names(citus, call, source, names, is_first_query):
    """Citus sends the query as text, and the text of a ROW(…) has no column names."""
    database = Database(citus.name) if is_first_query else citus
    plan = database.explain(f"SELECT {call} FROM {source}", "VERBOSE")
    if is_first_query:
        database.connection.close()
    assert f"('{{{names}}}'::linreg_column_names, " in plan, plan


def test_a_record_is_read_by_the_names_in_its_first_field(citus):
    """As on the coordinator, when Citus pulls the rows of an aggregate."""
    rows = "(SELECT ROW('{{f2,f1}}'::linreg_column_names, x, y) AS r FROM {} OFFSET 0) q"
    assert_close(citus.fetch_value(f"SELECT linreg_coef('f1 ~ .', r) FROM {rows.format('whole')}"),
                 citus.fetch_value("SELECT linreg_coef(y, x) FROM whole"))


LABELED_ROW = "ROW('{region,x,y}'::linreg_column_names, region, x, y)"


@pytest.mark.parametrize("aggregate, arguments, state_call", [
    ("linreg(text, record)", f"'y ~ x + region'::text, {LABELED_ROW}",
     "linreg_stats('y ~ x + region', w.*)"),
    ("linreg_coef(float8, float8[])", "y, ARRAY[x]", "linreg_stats(y, ARRAY[x])"),
    # The state records the precision of a real.
    ("linreg_coef(float8, float8[])", "y, (ARRAY[x::real])::float8[]",
     "linreg_stats(y, ARRAY[x::real])"),
    ("linreg_check(linreg_model, record)", f"m, {LABELED_ROW}", "linreg_check_state(m, w.*)")])
def test_workers_return_the_state_of_a_partial_aggregate(citus, aggregate, arguments, state_call):
    source = "whole w, models" if "m," in arguments else "whole w"
    query = f"""SELECT worker_partial_agg('{aggregate}'::regprocedure, ROW({arguments}))
        FROM {source}"""
    with Database(citus.name).connection as connection:
        # Parsing the column names loads the library. Without them, it must be preloaded.
        if LABELED_ROW not in arguments:
            connection.execute("LOAD 'linreg'")
        [[state]] = connection.execute(query)
    assert state == citus.fetch_value(f"SELECT {state_call}::text FROM {source}")
    assert ("Custom Scan" in citus.explain(query)) == ("models" not in source)


@pytest.mark.parametrize("query", [
    "SELECT linreg('y ~ hour(moment)', o.*) FROM orders o",
    "SELECT linreg('y ~ x', o.*), worker_partial_agg(0, x) FROM orders o"])
def test_an_error_of_the_first_query_names_the_missing_setting(citus, query):
    database = Database(citus.name)
    with database.connection:
        assert "shared_preload_libraries" in database.expect_error(query).message_hint
        assert database.expect_error("SELECT reject_row(0, 0, 0)").message_hint is None
