"""Aggregates that spool records give the same results on disk, and delete their files."""
import os
import pathlib
import shutil

import pytest

from support.reference import assert_close

AGGREGATES = {"ordered": "linreg_durbin_watson(e, -i)", "clusters": "linreg_clustered(s)"}
TEMP_FILE_COUNT = "SELECT count(*) FROM pg_ls_tmpdir()"
SMALL_WORK_MEM = "SET work_mem = '64kB'"


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute("""CREATE TABLE t AS
        SELECT i, i % 3 AS g, sin(i * i) e, linreg_stats(sin(i * i + j), cos(i * j)) s
        FROM generate_series(1, 9000) i, generate_series(1, 2) j GROUP BY i ORDER BY i;
        ANALYZE t""")


@pytest.fixture(params=AGGREGATES.values(), ids=AGGREGATES)
def aggregate(request, db):
    notices = []

    def record_notice(notice):
        notices.append(notice.message_primary)

    db.execute("SET jit = off")
    db.connection.add_notice_handler(record_notice)
    yield request.param
    db.connection.remove_notice_handler(record_notice)
    assert (notices, db.fetch_value(TEMP_FILE_COUNT)) == ([], 0)


@pytest.mark.parametrize("query, settings, node", [
    ("SELECT {} FROM t", "", "Aggregate"),
    ("SELECT {} FROM t GROUP BY g", "SET enable_sort = off", "HashAggregate"),
    ("SELECT {} FROM t GROUP BY g", "SET enable_hashagg = off", "GroupAggregate"),
    ("SELECT {} FROM t GROUP BY GROUPING SETS (g, i > 4000, ())", "SET enable_sort = off", "Mixed"),
    ("SELECT {} FROM t GROUP BY ROLLUP (g)", "SET enable_hashagg = off", "GroupAggregate"),
    ("SELECT (SELECT {} FROM t WHERE g = k) FROM generate_series(0, 2) k", "", "SubPlan"),
    ("SELECT DISTINCT {} OVER (PARTITION BY g) FROM t", "", "WindowAgg"),
    ("SELECT DISTINCT {} OVER (ORDER BY g) FROM t", "", "WindowAgg"),
    ("SELECT DISTINCT {} OVER (ORDER BY g GROUPS 1 PRECEDING) FROM t", "", "WindowAgg"),
])
def test_spilling_does_not_change_results(db, aggregate, query, settings, node):
    if "GROUPS" in query:
        query = query.replace("DISTINCT", "") + " OFFSET 5999 LIMIT 2"
    query = query.format(aggregate)
    measure = "(v).std_err[2]" if "clustered" in aggregate else "v"
    values = f"SELECT {measure} FROM ({query}) q (v) ORDER BY 1"
    db.execute(f"SET work_mem = '64MB'; {settings}")
    expected = db.fetch_column(values)
    db.execute(f"{SMALL_WORK_MEM}; SET hash_mem_multiplier = 100")
    assert node in db.explain(values) and None not in expected
    assert_close(db.fetch_column(values), expected, rel=1e-12)


def test_records_spill_only_above_work_mem(db, aggregate):
    query = f"SELECT {aggregate} FROM t"
    db.execute("SET temp_file_limit = 0")
    db.execute(query)
    db.execute(SMALL_WORK_MEM)
    assert db.expect_error(query).sqlstate == "53400"


@pytest.mark.parametrize("window", ["", "OVER ()"])
def test_errors_release_files_and_memory(db, aggregate, window):
    failing = f"SELECT {aggregate} FILTER (WHERE 1 / (i - 8900) < 9) {window} FROM t"
    db.execute("SET work_mem = '300kB'")
    assert db.expect_error(failing).sqlstate == "22012"
    db.execute(f"""DO $$ BEGIN FOR k IN 1..5 LOOP
        BEGIN EXECUTE '{failing}'; EXCEPTION WHEN division_by_zero THEN END; END LOOP; END $$""")
    assert db.fetch_value(TEMP_FILE_COUNT) == 0
    db.execute("SET work_mem = '3MB'; SET temp_file_limit = 0")
    db.execute(f"SELECT {aggregate} FROM t")


@pytest.fixture(scope="module")
def tablespace(db):
    server_directory = pathlib.Path(os.environ["LINREG_SERVER"])
    directory = server_directory / "spool_tablespace"
    directory.mkdir()
    shutil.chown(directory, server_directory.stat().st_uid)
    db.execute(f"CREATE TABLESPACE spools LOCATION '{directory}'")
    yield db.fetch_value("SELECT oid FROM pg_tablespace WHERE spcname = 'spools'")
    db.execute("DROP TABLESPACE spools")


@pytest.mark.parametrize("end_command", ["COMMIT", "ROLLBACK", "error"])
@pytest.mark.parametrize("window", ["", "OVER ()"])
def test_files_are_in_temp_tablespaces(db, aggregate, tablespace, window, end_command):
    tablespace_files = f"SELECT count(*) FROM pg_ls_tmpdir({tablespace})"
    db.execute(f"""{SMALL_WORK_MEM}; SET temp_tablespaces = spools; BEGIN;
        DECLARE c CURSOR FOR SELECT {aggregate} {window} IS NULL FROM t; FETCH 1 FROM c""")
    assert db.fetch_value(TEMP_FILE_COUNT) == 0 and db.fetch_value(tablespace_files) > 0
    if end_command == "error":
        assert db.expect_error("SELECT 1 / 0").sqlstate == "22012"
    db.execute("COMMIT" if end_command == "COMMIT" else "ROLLBACK")
    assert db.fetch_value(tablespace_files) == 0


def test_temp_file_limit_in_a_window(db):
    """The rows fit in the window's tuplestore, but the spooled keys exceed temp_file_limit."""
    db.execute(f"{SMALL_WORK_MEM}; SET temp_file_limit = '100kB'")
    assert db.expect_error("""SELECT linreg_durbin_watson(i, repeat('x', 1000) || i) OVER ()
        FROM generate_series(1, 500) i""").sqlstate == "53400"
    assert db.fetch_value(TEMP_FILE_COUNT) == 0


@pytest.mark.parametrize("end_command", ["CLOSE c; COMMIT", "COMMIT", "ROLLBACK"])
@pytest.mark.parametrize("hold", ["", "WITH HOLD"])
@pytest.mark.parametrize("query_suffix",
                         ["FROM t GROUP BY g", "OVER (PARTITION BY g) IS NULL FROM t"])
def test_partially_fetched_cursors(db, aggregate, query_suffix, hold, end_command):
    db.execute(f"""{SMALL_WORK_MEM}; SET hash_mem_multiplier = 100; SET enable_sort = off;
        BEGIN; DECLARE c CURSOR {hold} FOR SELECT {aggregate} {query_suffix};
        SAVEPOINT a; FETCH 1 FROM c; ROLLBACK TO a; FETCH 1 FROM c""")
    assert db.fetch_value(TEMP_FILE_COUNT) > 0
    db.execute(f"{end_command}; CLOSE ALL")
